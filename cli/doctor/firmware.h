/* Tells whether a firmware's ELF file is ready to give whole stacks. */
#ifndef CLI_DOCTOR_FIRMWARE_H
#define CLI_DOCTOR_FIRMWARE_H

#include "cli/doctor/findings.h"

/* Fails only if the file is no firmware at all. */
struct error *doctor_check_firmware(struct findings *findings, const char *path,
                                    bool *usable) MUST_USE;

#endif
