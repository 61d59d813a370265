/* The names of functions and modules as other profilers write them. */
#ifndef FORMATS_IMPORT_NAMES_H
#define FORMATS_IMPORT_NAMES_H

#include "formats/profile/profile.h"

/* Appends the name as people know it. The symbolizer has one, which this folder cannot include. */
typedef void name_demangler(struct buffer *out, const char *name, bool full);

/* As profile_name(), but a name that is still mangled is demangled first. `demangle` may be NULL.
 */
const char *import_name(struct profile *profile, name_demangler *demangle, const char *text,
                        size_t length);

/* What a module's path says of its kind. */
enum mshot_module_kind import_module_kind(const char *path);

#endif
