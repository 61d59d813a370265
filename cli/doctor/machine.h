/* The checks of this machine. Each tries the thing itself, on our own process. */
#ifndef CLI_DOCTOR_MACHINE_H
#define CLI_DOCTOR_MACHINE_H

#include "cli/doctor/findings.h"

/* Returns whether anything can be recorded here. */
bool doctor_check_machine(struct findings *findings);

#endif
