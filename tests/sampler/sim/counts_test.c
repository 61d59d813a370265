/* What the simulator counts, against a program that can be counted by hand and against cachegrind.
 */
#include "tests/sampler/sim/support.h"

TestSuite(sim_counts, .init = require_simulator);

#define ALL_EVENTS "$(microshot list sim --json | jq -r 'map(.name) | join(\",\")')"

static double count_of(const char *event)
{
    return shell_number("jq '.[\"%s\"]' counts.json", event);
}

/* The stack's few words lie in one line or in two, as the environment's size has it. */
Test(sim_counts, of_all_events_at_once_are_those_that_the_source_shows)
{
    shell_ok(BUILD_KNOWN " && microshot stat --via sim --json -o counts.json -e " ALL_EVENTS
                         " ./known");
    const struct {
        const char *event;
        double least, most;
    } expected[] = {
        {"instructions", 1206, 1206},     {"branches", 300, 300},
        {"branch-misses", 2, 30},         {"L1-dcache-loads", 600, 600},
        {"L1-dcache-stores", 400, 400},   {"L1-dcache-load-misses", 100, 100},
        {"L1-dcache-store-misses", 1, 2}, {"LLC-loads", 100, 100},
        {"LLC-load-misses", 100, 100},    {"LLC-stores", 1, 2},
        {"LLC-store-misses", 1, 2},       {"cache-references", 101, 102},
        {"cache-misses", 101, 102},       {"L1-icache-load-misses", 2, 2},
        {"dTLB-load-misses", 100, 100},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        double count = count_of(expected[i].event);
        cr_expect(count >= expected[i].least && count <= expected[i].most, "%s: %.0f",
                  expected[i].event, count);
    }
}

Test(sim_counts, a_period_of_1_gives_each_event_its_instruction_and_a_whole_stack)
{
    shell_ok(BUILD_KNOWN " && " RECORD "-c 1 -e " ALL_EVENTS " ./known");
    shell_ok("microshot info --json | jq -e '.route == \"sim\" and .truncated == 0 and "
             "(.events | length == 15 and all(.simulated and .samples == .count))'");
    cr_assert_str_eq(shell_ok("microshot fold -e instructions"),
                     "known;_start 406\nknown;_start;step 800\n");
    cr_assert_str_eq(shell_ok("microshot fold -e L1-dcache-stores"),
                     "known;_start 100\nknown;_start;step 300\n");
    cr_assert_str_eq(shell_ok("microshot fold -e branches"),
                     "known;_start 200\nknown;_start;step 100\n");
    shell_ok("microshot annotate -e LLC-load-misses step | grep -E '100.00%%.* addq? "
             "+8\\(%%rbx\\), ?%%r14'");
    shell_ok("microshot report -e LLC-load-misses --by data | grep -E '100.00%%.* pages$'");
}

Test(sim_counts, are_within_2_percent_of_cachegrinds_with_the_same_caches)
{
    shell_ok(BUILD_STEADY " && microshot stat --via sim --json -o counts.json "
                          "--sim-cache L1d=12K:3,L1i=1K:2,LL=256K:4 "
                          "-e instructions,cache-references,cache-misses ./steady && "
                          "valgrind --tool=cachegrind --cache-sim=yes --cachegrind-out-file=theirs "
                          "--D1=12288,3,64 --I1=1024,2,64 --LL=262144,4,64 ./steady");
    const char *const events[][2] = {
        {"instructions", "$2"}, {"cache-references", "$6 + $9"}, {"cache-misses", "$7 + $10"}};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        double theirs = shell_number("awk '/^summary:/ { print %s }' theirs", events[i][1]);
        cr_expect_float_eq(count_of(events[i][0]) / theirs, 1, 0.02, "%s: %.0f and %.0f",
                           events[i][0], count_of(events[i][0]), theirs);
    }
}

Test(sim_counts, a_deterministic_program_gives_the_same_samples_whichever_events_run_beside)
{
    shell_ok(BUILD_STEADY " && " RECORD "-o one -e cache-misses env ./steady && " RECORD
                          "-o two -e branch-misses,cache-misses env ./steady");
    const char *one = shell_ok("microshot fold one --weight events");
    cr_assert_gt(folded_count(one, ";main"), 10000);
    cr_assert_str_eq(one, shell_ok("microshot fold two -e cache-misses --weight events"));
}

/* The same samples twice would narrow the stated errors, and tell no more than once. */
Test(sim_counts, each_run_is_sampled_at_other_places_and_each_recording_at_the_same)
{
    shell_ok(BUILD_KNOWN " && for name in one two; do " RECORD
                         "-r 2 -e instructions -c 1000 -o $name ./known; done");
    const char *line = "microshot annotate --no-source --all %s --run %d _start";
    cr_assert_str_neq(shell_ok(line, "one", 1), shell_ok(line, "one", 2));
    cr_assert_str_eq(shell_ok(line, "one", 2), shell_ok(line, "two", 2));
}

Test(sim_counts, diff_warns_when_the_caches_differ)
{
    shell_ok(BUILD_KNOWN " && " RECORD "-c 1 -o one ./known && " RECORD
                         "-c 1 --sim-cache LL=1M:8 -o two ./known");
    assert_contains(shell("microshot diff one two").err, "different caches");
    assert_lacks(shell("microshot diff one one").err, "different caches");
}

Test(sim_counts, diff_judges_by_them_and_so_sees_a_planted_2_percent)
{
    shell_ok(BUILD_STEADY " && " RECORD "-e instructions -o before ./steady && "
                          "PADDING=of-another-job " RECORD
                          "-e instructions -o same ./steady && " BUILD_STEADY
                          " -DEXTRA=2 && " RECORD "-e instructions -o after ./steady");
    assert_contains(shell_ok("microshot diff --fail-above 0.1 before same"), "by exact counts");
    struct ran planted = shell("microshot diff --fail-above 1 --json before after >verdict.json");
    cr_assert_eq(planted.status, 1);
    assert_contains(planted.err, "the total grew by 1.");
    shell_ok("jq -e --argjson count $(microshot info --json after | jq .events[0].count) "
             "'.exact and .total.after == $count' verdict.json");
    shell_ok("microshot diff --fail-above 3 before after");
    /* A count is of the whole run, and says nothing of a part. */
    shell_ok("microshot diff --focus qsort --json before after | jq -e '.exact | not'");
}

Test(sim_counts, no_sample_is_lost_while_the_recorder_stands_still)
{
    shell_ok(RECORD "-e instructions -c 1 -- sh -c 'kill -STOP $PPID; "
                    "i=0; while [ $i -lt 20 ]; do i=$((i + 1)); done' & "
                    "until grep -qs stopped /proc/$!/status; do sleep 0.05; done; "
                    "sleep 0.5; kill -CONT $!; wait $!");
    shell_ok("microshot info --json | jq -e '.lost == 0 and .samples == .events[0].count and "
             ".samples > 200000'");
}
