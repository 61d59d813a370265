/* Short forms of demangled names. Each appends a name whole if its brackets do not match. */
#ifndef SYMBOLIZER_NAMES_SHORTEN_H
#define SYMBOLIZER_NAMES_SHORTEN_H

#include "base/buffer.h"

/* Without template arguments, parameters and ABI tags. `name` has no return type. */
void shorten_cpp(struct buffer *out, const char *name);

/* Without the arguments of generic functions. Those of types tell implementations apart. */
void shorten_rust(struct buffer *out, const char *name);

#endif
