/* `doctor --test`: records workloads with known answers, on each route and event that there is. */
#ifndef CLI_DOCTOR_SELF_TEST_H
#define CLI_DOCTOR_SELF_TEST_H

#include "cli/doctor/findings.h"

/* `*all_held` is false if any answer was wrong, or if nothing could be recorded. */
struct error *doctor_test_recording(struct findings *findings, bool *all_held) MUST_USE;

#endif
