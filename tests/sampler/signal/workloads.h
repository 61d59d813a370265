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
#define WITHOUT_PERF   WORKLOAD("without_perf")

/* jq's answer about profile.mshot, without its line break. */
#define FACT(expression) shell_ok("microshot info --json | jq -j '%s'", expression)

#endif
