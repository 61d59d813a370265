/* Finishes on the host what firmware could not: checks each stack against the code, unwinds the
 * crash and the tasks with DWARF, and puts the fault into words. */
#ifndef SYMBOLIZER_FIRMWARE_REPAIR_H
#define SYMBOLIZER_FIRMWARE_REPAIR_H

#include "base/notifier.h"
#include "formats/profile/profile.h"
#include "unwind/firmware/image.h"

/* For one source, before its locations are named. `image` is NULL if it was not found; those of
 * the source's other images are linked to it. A second call changes nothing. */
void firmware_repair_profile(struct profile *profile, uint32_t source,
                             const struct firmware_image *image, struct notifier *notifier);

#endif
