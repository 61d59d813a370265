/* The only ways to skip a test. Each asks the machine, and gives a reason. CI fails on a reason
 * that is not in .ci/allowed-skips. */
#ifndef TESTS_SUPPORT_REQUIRE_H
#define TESTS_SUPPORT_REQUIRE_H

#include "tests/support/machine.h"

void require(enum machine_feature feature);

/* The program must be on the PATH. */
void require_program(const char *name);

/* For a file of the system, such as a library. A file that the test makes is asserted instead. */
void require_file(const char *path);

/* For what one test alone needs: `line` is shell that must succeed, and may not run microshot. */
void require_that(const char *line, const char *reason);

/* The machine must allow the BPF route, and the build must have been asked to include it. */
void require_bpf_route(void);

/* Likewise for the simulated PMU. */
void require_simulator(void);

#endif
