/* The functions that come after ours: libc's, or those of whoever is interposed after us. Only the
 * shared library can ask for them. */
#ifndef SAMPLER_LIBRARY_INTERPOSE_NEXT_H
#define SAMPLER_LIBRARY_INTERPOSE_NEXT_H

#include <dlfcn.h>

/* Defines next_NAME(), which returns the function. It is looked up as the library is loaded, since
 * dlsym() takes a lock that a signal handler or the child of a fork may never get; and sooner if
 * another library's constructor calls us. As a dependency of a library, we may come after libc. */
#define DEFINE_NEXT(name)                                                                          \
    static __typeof__(name) *next_##name(void)                                                     \
    {                                                                                              \
        static __typeof__(name) *found;                                                            \
        if (!found)                                                                                \
            found = dlsym(RTLD_NEXT, #name);                                                       \
        if (!found)                                                                                \
            found = dlsym(RTLD_DEFAULT, #name);                                                    \
        return found;                                                                              \
    }                                                                                              \
    __attribute__((constructor)) static void find_next_##name(void)                                \
    {                                                                                              \
        next_##name();                                                                             \
    }

#endif
