/* Joins a sample's precise PC to its stack, which was unwound from registers taken a little later.
 */
#ifndef FORMATS_PROFILE_PRECISE_H
#define FORMATS_PROFILE_PRECISE_H

#include "formats/profile/profile.h"

/* The profile must be named. A precise PC in the innermost function, or in its caller, takes that
 * frame's place. Any other follows the stack behind [skid], since its own callers are not known. */
void profile_apply_precise_pcs(struct profile *profile);

#endif
