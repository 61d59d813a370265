/* A recording that is long enough to be merged, and to stay in its file. */
#include "tests/support/shell.h"

static void assert_same(const char *line, const char *other)
{
    cr_assert_str_eq(shell_ok("%s", line), shell_ok("%s", other));
}

Test(long_recording, adds_up_to_what_its_short_spans_do)
{
    setenv("TZ", "UTC", 1);
    shell_ok("\"$BUILD/tests/server_ring\" profile.mshot 900000 1h");
    cr_assert_gt(shell_number("stat -c %%s profile.mshot"), 4 << 20);
    assert_same("microshot fold --weight events",
                "for span in '--to 15:20' '--from 15:20 --to 40m' '--from 40m'; do "
                "microshot fold --weight events $span; done | microshot fold -");
    cr_assert_str_eq(shell_ok("microshot report --by time --interval 20m --json | "
                              "jq -c '[.rows[].costs[].self.samples]'"),
                     "[300000,300000,300000]\n");
    assert_same("microshot info --json | jq '.last_sample, (.hottest_at_end | map(.share)), "
                ".last_sample_time'",
                "microshot info --json --last 10s | "
                "jq '.last_sample, (.hottest_at_end | map(.share)), .last_sample_time'");
    cr_assert_str_eq(shell_ok("microshot report --by process --json | "
                              "jq -c '[.rows[] | .pid, .costs[].self.samples]'"),
                     "[100,855000,200,45000]\n");
}
