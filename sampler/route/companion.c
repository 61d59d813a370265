/* Finds a file that was built or installed with the command. */
#include "sampler/route/companion.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

char *companion_home(void)
{
    char *home = realpath("/proc/self/exe", NULL);
    if (home)
        *strrchr(home, '/') = '\0';
    return home;
}

char *companion_find(const char *name, const char *const *folders)
{
    AUTO_FREE char *home = companion_home();
    char *path = NULL;
    for (; home && !path && *folders; folders++) {
        AUTO_FREE char *candidate = alloc_format("%s/%s/%s", home, *folders, name);
        path = realpath(candidate, NULL);
    }
    return path;
}
