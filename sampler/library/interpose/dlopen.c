/* Interposes dlopen(), so that the recorder can open a library that the program removes as soon as
 * it is loaded. Without root, nothing leads to that file later. Only the shared library has this.
 */
#include <dlfcn.h>
#include <sys/stat.h>

#include "sampler/library/handler/loaded.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/interpose/interpose.h"

/* A file this new may have been unpacked just to be loaded, so it is worth a short wait. */
#define FRESH_SECONDS 10
#define WAITING_NS    (50 * NS_PER_MS)

typedef void *opener(const char *, int);

/* Kept apart, so that its caller has no buffer on the stack and can end in a jump. */
__attribute__((noinline)) static void announce(const char *name)
{
    KEEP_ERRNO;
    char path[PATH_MAX];
    struct stat status;
    if (!name || !strchr(name, '/') || !process_has_recorder() || stat(name, &status) != 0)
        return;
    loaded_absolute_path(name, path);
    process_tell(QUEUE_LOADING, path);
    if (time(NULL) - status.st_ctime < FRESH_SECONDS)
        channel_flush(this_process.channel, WAITING_NS);
}

/* It must end in a jump: the loader takes $ORIGIN, the search path and the namespace from the
 * object that the return address lies in. */
INTERPOSED void *dlopen(const char *file, int mode)
{
    static opener *next;
    if (!next)
        next = dlsym(RTLD_NEXT, "dlopen");
    announce(file);
    return next(file, mode);
}
