/* From the name in a file to the name that people know. */
#ifndef SYMBOLIZER_NAMES_DEMANGLE_H
#define SYMBOLIZER_NAMES_DEMANGLE_H

#include <stdbool.h>

#include "base/buffer.h"

/* Whether it is a C++ or a Rust symbol. */
bool name_is_mangled(const char *name);

/* Appends the name demangled, and without what the compiler or the linker added to it: a symbol
 * version, or the suffix of a clone or a cold part. A name that cannot be demangled stays whole. */
void name_demangle(struct buffer *out, const char *name, bool full);

#endif
