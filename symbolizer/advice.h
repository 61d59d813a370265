/* Tells the user where a module's names came from, and how to get better ones. */
#ifndef SYMBOLIZER_ADVICE_H
#define SYMBOLIZER_ADVICE_H

#include "symbolizer/binary.h"

/* Each returns text to free, or NULL. Call them after the look-ups. */
char *advice_names_from(const struct binary *binary);
char *advice_for_binary(const struct binary *binary, const struct module_description *module);

/* For the kernel or a JIT, when some of its addresses came without a name. May be NULL. */
const char *advice_for_fileless(enum mshot_module_kind kind);

#endif
