/* Debian keeps libiberty's headers in a folder of their own, and Fedora does not. */
#ifndef SYMBOLIZER_NAMES_LIBIBERTY_H
#define SYMBOLIZER_NAMES_LIBIBERTY_H

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#endif
