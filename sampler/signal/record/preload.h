/* Getting libmicroshot into a command. */
#ifndef SAMPLER_SIGNAL_RECORD_PRELOAD_H
#define SAMPLER_SIGNAL_RECORD_PRELOAD_H

#include <stdbool.h>

#include "base/error.h"

/* Looks at $MICROSHOT_LIBRARY, else beside this executable and in the library folders next to its
 * own. The caller frees `path`. */
struct error *preload_find_library(char **path) MUST_USE;

/* LD_PRELOAD splits at spaces and colons. This gives the library a name without them, for the
 * caller to free. */
struct error *preload_plain_name(const char *path, char **name) MUST_USE;

/* Fails, with the reason, if the loader would not preload anything into this program or the
 * interpreter of this script. `has_asan` tells whether it will load AddressSanitizer's runtime. */
struct error *preload_check_program(const char *program, bool *has_asan) MUST_USE;

#endif
