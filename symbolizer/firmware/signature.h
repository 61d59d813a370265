/* What one fault has in common in every build and on every board. */
#ifndef SYMBOLIZER_FIRMWARE_SIGNATURE_H
#define SYMBOLIZER_FIRMWARE_SIGNATURE_H

#include "symbolizer/symbolizer.h"

/* For a crash of a profile that has been unwound and named. `is_in_handler` says that its stack was
 * taken wherever the processor had got to afterwards. The caller frees the result. */
char *firmware_signature(struct symbolizer *symbolizer, struct profile *profile,
                         const struct profile_moment *crash, bool is_in_handler);

#endif
