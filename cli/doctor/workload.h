/* Work whose profile is known, for `doctor --test`. Three parts cause 60%, 30% and 10% of an event,
 * and a fourth causes none of it. They are told by their addresses, so the command may be stripped.
 */
#ifndef CLI_DOCTOR_WORKLOAD_H
#define CLI_DOCTOR_WORKLOAD_H

#include <stdint.h>

#include "base/error.h"

#define WORKLOAD_PARTS  4
#define WORKLOAD_FAULTS 1000 /* in all parts of "faults" together */

extern const double workload_shares[WORKLOAD_PARTS];

/* "compute", "memory", "branches" or "faults". */
struct error *workload_run(const char *name) MUST_USE;

/* The part whose code has this address of the command's ELF file, or -1. */
int workload_part_at(uint64_t address);

#endif
