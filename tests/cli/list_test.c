/* microshot list. */
#include "tests/support/shell.h"

Test(list, what_is_listed_can_be_counted)
{
    require(HAS_PERF_EVENTS);
    const char *names = shell_ok("microshot list --json hardware software | jq -j 'map(.name) | "
                                 "join(\",\")'");
    assert_contains(names, "page-faults");
    shell_ok("microshot stat -e %s true", names);
}

Test(list, json_has_a_name_a_numeric_code_and_a_description)
{
    shell_ok("microshot list --all --json | jq -e 'all(.name != \"\" and (.code | type) == "
             "\"number\" and (.description | type) == \"string\") and "
             "any(.name == \"LLC-load-misses\" and .code == 65538)'");
}

Test(list, every_driver_lists_its_events)
{
    shell_ok("for driver in $(microshot list --drivers | cut -d' ' -f1); do\n"
             "microshot list --driver $driver --json | jq -e 'length > 0' || exit; done");
    shell_ok("microshot list --driver armv8 --json | jq -e 'any(.code == 17)'");
    struct ran ran = shell("microshot list --driver z80");
    cr_assert_eq(ran.status, 2);
    assert_contains(ran.err, "armv8");
}

Test(list, a_pattern_narrows_the_list_and_one_that_matches_nothing_fails)
{
    const char *text = shell_ok("microshot list --all '*-faults'");
    assert_contains(text, "major-faults");
    assert_lacks(text, "cpu-clock");
    cr_assert_eq(shell("microshot list zzzz").status, 1);
}

Test(list, a_drivers_descriptions_line_up_however_long_its_codes)
{
    cr_assert_eq(shell_number("microshot list --driver p4 | "
                              "awk 'NR > 1 { print length($2) }' | sort -u | wc -l"),
                 1);
}

Test(list, a_closed_pipe_ends_it_quietly)
{
    struct ran ran = shell("trap '' PIPE; exec 3> >(true); wait $!; microshot list >&3");
    cr_assert_eq(ran.status, 0);
    cr_assert_str_empty(ran.err);
}
