/* How the tests of the signal route run their workloads, in a line for shell(). */
#ifndef TESTS_SAMPLER_SIGNAL_WORKLOADS_H
#define TESTS_SAMPLER_SIGNAL_WORKLOADS_H

#include "tests/support/shell.h"

#define RECORD  "microshot record --via signal --no-cache -e cpu-clock "
#define PRELOAD "MICROSHOT_EVENT=cpu-clock LD_PRELOAD=\"$BUILD/libmicroshot.so\" "

#define WORKLOAD(name) "\"$BUILD/workloads/signal_" name "\" "
#define HABITS         WORKLOAD("habits")
#define LIVES          WORKLOAD("lives")
#define CRASHES        WORKLOAD("crashes")
#define WAITS          WORKLOAD("waits")
#define LIMITS         WORKLOAD("limits")
#define LAUNCHES       WORKLOAD("launches")
#define WITHOUT_PERF   WORKLOAD("without_perf")

/* jq's answer about profile.mshot, without its line break. */
#define FACT(expression) shell_ok("microshot info --json | jq -j '%s'", expression)

/* Runs `program` alone and then behind `recorder`, and compares all that it prints on its standard
 * output, and its status, which must be 0. Returns what the recorder said. */
static inline const char *assert_same_output(const char *recorder, const char *program)
{
    struct ran alone = shell("%s", program), recorded = shell("%s %s", recorder, program);
    cr_assert_eq(alone.status, 0, "%s: %s", program, alone.err);
    cr_assert_eq(recorded.status, 0, "%s: %s", program, recorded.err);
    cr_assert_str_eq(recorded.out, alone.out, "%s printed\n%s\nand not\n%s", program, recorded.out,
                     alone.out);
    return recorded.err;
}

#endif
