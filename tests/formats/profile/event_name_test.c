/* Names of events, with and without their pace. */
#include "formats/profile/event_name.h"

#include <criterion/criterion.h>

Test(event_name, only_the_period_and_the_frequency_make_no_difference)
{
    cr_assert(event_names_are_alike("cycles/period=100/", "cycles"));
    cr_assert(event_names_are_alike("cycles/freq=99/u", "cycles:u"));
    cr_assert(event_names_are_alike("cpu/event=2,period=5,umask=1/k", "cpu/event=2,umask=1/k"));
    cr_assert_not(event_names_are_alike("cycles/period=100/u", "cycles"));
    cr_assert_not(event_names_are_alike("cpu/event=2/", "cpu/event=3/"));
    cr_assert_not(event_names_are_alike("mem:0x10/8:w", "mem:0x10/4:w"));
}
