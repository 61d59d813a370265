/* Times of day, `report --by time`, and `diff` of two spans. The recordings begin on 2026-03-01 at
 * 15:00 UTC, with a sample near the start of each step. */
#include "tests/support/shell.h"

static void write_hour(void)
{
    setenv("TZ", "UTC", 1);
    shell_ok("\"$BUILD/tests/server_ring\" profile.mshot 3600 1h 5");
}

TestSuite(times, .init = write_hour);

static double count(const char *line)
{
    return folded_count(shell_ok("%s", line), "");
}

Test(times, a_span_may_be_named_by_the_clock_in_any_zone)
{
    static const char *const ten_minutes[] = {
        "microshot fold --from 15:10 --to 15:20",
        "microshot fold --from 15:10:00.0 --to 20m",
        "microshot fold --from '2026-03-01 15:10' --to 2026-03-01T15:20:00Z",
        "microshot fold --from 20260301T161000+0100 --to 10:20-05:00",
        "TZ=CET-1 microshot fold --from 16:10 --to '2026-03-01 16:20:00 CET'",
        "TZ=XYZ-8:45 microshot fold --from 23:55 --to 0:05",
        "microshot fold --from 14:00 --to 15:10",
        "microshot fold --from 15:50 --to 17:00",
        "microshot fold --from 2026-03-01 --to 15:10",
    };
    for (size_t i = 0; i < COUNT_OF(ten_minutes); i++)
        cr_assert_eq(count(ten_minutes[i]), 600, "%s", ten_minutes[i]);
    cr_assert_eq(count("microshot fold --from 15:36 --to 15:42 --comm backup"), 180);
}

Test(times, info_tells_the_times_of_day)
{
    assert_contains(shell_ok("TZ=CET-1 microshot info --from 16:10 --to 16:20"),
                    "2026-03-01 16:10:00 CET to 2026-03-01 16:19:59 CET");
}

Test(times, a_time_of_day_is_its_latest_occurrence)
{
    shell_ok("\"$BUILD/tests/server_ring\" profile.mshot 2890 2890m 5"); /* until 15:10 */
    cr_assert_eq(count("microshot fold --from 15:05"), 5);
    cr_assert_eq(count("microshot fold --from 15:15"), 24 * 60 - 5);
    cr_assert_eq(count("microshot fold --from 15:05 --to 15:20"), 5);
}

Test(times, summer_time_repeats_one_hour_and_skips_another)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    shell_ok("START=$(date -ud '2026-10-25 00:00' +%%s) \"$BUILD/tests/server_ring\" profile.mshot "
             "120 2h");
    cr_assert_eq(count("microshot fold --from 02:30"), 30);
    cr_assert_eq(count("microshot fold --from '02:30 CEST'"), 90);
    assert_contains(shell("microshot fold --from '2026-03-29 02:30'").err, "did not show");
}

Test(times, a_wrong_time_is_refused_with_the_way_out)
{
    static const char *const cases[][2] = {
        {"fold --from 25:00", "not a time such as"},
        {"fold --from 15:1", "not a time such as"},
        {"fold --to 2026-02-30", "not a time such as"},
        {"fold --from '15:10 PDT'", "offset such as"},
        {"fold --from 15:20 --to 15:10", "later than"},
        {"fold --from 17:00", "runs from 2026-03-01 15:00:00 UTC to 2026-03-01 15:59:59 UTC"},
        {"fold --to 14:00", "runs from"},
        {"fold perf.txt --from 15:10", "times since its start"},
        {"report --by time --tree", "--from and --to"},
        {"report --by time --interval 1ms", "longer --interval"},
        {"report --interval 1s", "--by time"},
        {"report --by time folded", "has no times"},
        {"diff profile.mshot --before 0..1m", "--after FROM..TO"},
        {"diff --before 1m --after 1m..2m", "FROM..TO"},
        {"diff --before 0..1m --after 17:00..17:01", "--after 17:00..17:01: no samples"},
        {"diff - --before 0..1m --after 1m..2m", "pipe"},
    };
    write_text("perf.txt", "app 7 1.0: 9 cpu-clock: 1130 work+0x10 (/bin/app)\n");
    write_text("folded", "a;b 1\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = shell("microshot %s", cases[i][0]);
        cr_assert_neq(ran.status, 0, "%s", cases[i][0]);
        assert_contains(ran.err, cases[i][1]);
    }
}

Test(times, the_report_by_time_says_when_the_load_came_and_who_caused_it)
{
    cr_assert_str_eq(shell_ok("microshot report --by time --json | jq -r '.rows[] | "
                              "select(.functions[0].name == \"compress\") | [.name, "
                              ".costs[].self.samples, (.processes | map(.name) | sort)[]] | "
                              "join(\" \")' | sed -n '1p;$p'"),
                     "2026-03-01 15:36 60 backup server\n2026-03-01 15:41 60 backup server\n");
    const char *text = shell_ok("microshot report --by time --interval 6m | grep ^15:36");
    assert_contains(text, "backup 50.0%");
    assert_contains(text, " 1.00 ");
}

Test(times, files_are_reported_on_one_calendar_and_a_gap_is_not_called_idle)
{
    shell_ok("START=$(date -ud '2026-03-01 13:00' +%%s) \"$BUILD/tests/server_ring\" early 60 1h");
    const char *text = shell_ok("microshot report --by time --interval 1h profile.mshot early | "
                                "awk '/^1[0-9]:/ { gsub(/\\*/, \"\"); print $1, $2 }'");
    cr_assert_str_eq(text, "13:00 50.00%\n14:00 not\n15:00 50.00%\n");
}

Test(times, two_spans_of_one_recording_are_compared)
{
    struct ran ran = shell("microshot diff profile.mshot --before 15:30..15:36 --after "
                           "15:36..15:42 --fail-above 5");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.out, "360 samples  (profile.mshot, 15:30..15:36)");
    assert_contains(ran.err, "grew by");
    assert_lacks(ran.err, "equal length");
    shell_ok("microshot diff --before ..10m --after 50m.. --fail-above 5");
    assert_contains(shell("microshot diff --before ..10m --after 55m..").err, "equal length");
}
