/* AddressSanitizer's runtime refuses to start behind another library, unless an option allows it.
 * An exec through libc adds that option to the environment. This gives it to a program that was
 * started by a bare system call, as Go starts its children; a program's own function of this name
 * comes first. Only the shared library has this file. */
#include "sampler/library/interpose/interpose.h"
#include "sampler/signal/executable.h"

INTERPOSED const char *__asan_default_options(void);
INTERPOSED const char *__asan_default_options(void)
{
    return EXECUTABLE_ASAN_OPTION;
}
