/* What the tests of the perf route share. */
#ifndef TESTS_CLI_RECORD_STAGE_H
#define TESTS_CLI_RECORD_STAGE_H

#include "tests/support/shell.h"

#define RECORD     "microshot record --via perf "
#define RECORD_CPU RECORD "-e cpu-clock "

/* Samples each write to the variable `watched` of ./scenes. */
#define RECORD_HITS RECORD "-e mem:0x$(nm scenes | awk '$3 == \"watched\" { print $1 }'):w:u "

/* After starting a scene that waits, in the background. $target is its number. */
#define UNTIL_READY " & target=$!; until [ -e ready ]; do sleep 0.01; done; "

/* A command for -p that lets the scene go on, and lasts until it has ended. */
#define GO                                                                                         \
    " -- sh -c \"touch go; while grep -qs '^State:.[^Z]' /proc/$target/task/*/status; do sleep "   \
    "0.02; done\""

/* A suite's .init: skips where perf events are forbidden, and puts ./scenes in scratch(). */
void stage_init(void);

/* Builds FILE from plugin.c, with a function of that name. */
void build_plugin(const char *file, const char *function);

/* Of profile.mshot: its folded stacks, and jq's answer about `info --json`. */
const char *folded(const char *options);
double fact(const char *expression);

#define assert_sampled(folded, part)                                                               \
    cr_assert_geq(folded_count(folded, part), 5, "too few of '%s' in:\n%s", part, folded)

#endif
