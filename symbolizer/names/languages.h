/* The manglings of OCaml, D and Ada. Each function appends the name as people know it, or returns
 * false and appends nothing. */
#ifndef SYMBOLIZER_NAMES_LANGUAGES_H
#define SYMBOLIZER_NAMES_LANGUAGES_H

#include <stdbool.h>

#include "base/buffer.h"

bool name_demangle_ocaml(struct buffer *out, const char *name, bool full);
bool name_demangle_d(struct buffer *out, const char *name, bool full);

/* Only for the names of an Ada program, since a C function's can look the same. */
bool name_demangle_ada(struct buffer *out, const char *name);

#endif
