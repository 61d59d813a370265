/* What `info` gathers from a made-up profile. */
#include "viewer/info/overview.h"

#include <criterion/criterion.h>

Test(overview, a_thread_is_listed_once_when_its_command_line_changes)
{
    struct profile profile;
    profile_init(&profile);
    VEC_PUSH(&profile.sources, (struct profile_source){0});
    uint32_t event = profile_event(&profile, &(struct event_description){.name = "cpu-clock"});
    const struct profile_thread threads[] = {
        {"server", .pid = 7, .tid = 7, .command = "server: idle"},
        {"server", .pid = 7, .tid = 7, .command = "server: SELECT"},
        {"server", .pid = 8, .tid = 8, .command = "server: idle"},
    };
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        uint32_t thread = profile_thread(&profile, &threads[i]);
        VEC_PUSH(&profile.samples,
                 (struct profile_sample){.weight = 1, .thread = thread, .event = (uint16_t)event});
    }
    struct overview overview;
    overview_init(&overview, &profile, event);
    cr_assert_eq(overview.threads.count, 2);
    cr_assert_eq(overview.threads.items[0].tally.samples, 2);
    overview_deinit(&overview);
    profile_deinit(&profile);
}
