/* Names of events, with and without how often they were sampled. */
#include "formats/profile/event_name.h"

#include <criterion/criterion.h>

static struct string_set strings;

static bool are_alike(const char *a, const char *b)
{
    struct event_identity first = event_identify(&strings, a), second = event_identify(&strings, b);
    return events_are_alike(&first, &second);
}

Test(event_name, the_base_and_the_modifiers_are_told_apart)
{
    struct event_identity event = event_identify(&strings, "cache-misses/period=7/u");
    cr_assert_str_eq(event.base, "cache-misses");
    cr_assert(event.asks_user && !event.asks_kernel);
    event = event_identify(&strings, "cpu-clock");
    cr_assert_str_eq(event.base, "cpu-clock");
    cr_assert(!event.asks_user && !event.asks_kernel);
}

Test(event_name, only_the_period_the_frequency_and_the_precision_make_no_difference)
{
    cr_assert(are_alike("cycles/period=100/", "cycles"));
    cr_assert(are_alike("cycles/freq=99/u", "cycles:u"));
    cr_assert(are_alike("cpu/event=2,period=5,umask=1/k", "cpu/event=2,umask=1/k"));
    cr_assert(are_alike("cpu-clock:ppp", "cpu-clock"));
    cr_assert(are_alike("cycles:Pu", "cycles/period=7/upp"));
    cr_assert(are_alike("cpu/event=2/pp", "cpu/event=2/"));
    cr_assert_not(are_alike("cycles:ppu", "cycles:pp"));
    cr_assert_not(are_alike("power:pstate", "power:state"));
    cr_assert_not(are_alike("cycles/period=100/u", "cycles"));
    cr_assert_not(are_alike("cpu/event=2/", "cpu/event=3/"));
    cr_assert_not(are_alike("mem:0x10/8:w", "mem:0x10/4:w"));
}
