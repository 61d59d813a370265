/* Getting libmicroshot into a command. */
#include "sampler/signal/record/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "base/macros.h"
#include "sampler/route/companion.h"
#include "sampler/signal/executable.h"

struct error *preload_find_library(char **path)
{
    const char *chosen = getenv("MICROSHOT_LIBRARY");
    if (chosen && *chosen)
        return (*path = realpath(chosen, NULL))
                   ? NULL
                   : error_from_errno(errno, "cannot find %s, which MICROSHOT_LIBRARY names",
                                      chosen);

    static const char *const folders[] = {".",        "../lib", ("../lib/" LIBRARY_MULTIARCH),
                                          "../lib64", "lib",    NULL};
    *path = companion_find(LIBRARY_SONAME, folders);
    if (*path)
        return NULL;
    AUTO_FREE char *home = companion_home();
    return error_hint(error_new("cannot find %s in %s or in ../lib from there", LIBRARY_SONAME,
                                home ? home : "the folder of microshot"),
                      "put it beside microshot, or name it in MICROSHOT_LIBRARY");
}

static bool is_plain(const char *path)
{
    return !strpbrk(path, " :$");
}

/* The link stays, since a daemon that the command leaves behind still has it in its environment.
 * Its folder is ours alone, or another user could choose what we preload. */
static char *link_in(const char *parent, const char *path)
{
    if (!parent || parent[0] != '/' || !is_plain(parent))
        return NULL;
    AUTO_FREE char *folder = alloc_format("%s/microshot-%d", parent, (int)geteuid());
    mkdir(folder, 0755);
    struct stat status;
    if (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH)))
        return NULL;
    AUTO_FREE char *link = alloc_format("%s/%016" PRIx64 "-%s", folder,
                                        hash_bytes(path, strlen(path)), LIBRARY_SONAME);
    if (symlink(path, link) != 0 && errno != EEXIST)
        return NULL;
    AUTO_FREE char *target = realpath(link, NULL);
    return target && strcmp(target, path) == 0 ? TAKE(link) : NULL;
}

struct error *preload_plain_name(const char *path, char **name)
{
    *name = is_plain(path) ? alloc_string(path) : NULL;
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; !*name && i < COUNT_OF(parents); i++)
        *name = link_in(parents[i], path);
    if (*name)
        return NULL;
    return error_hint(error_new("cannot preload %s: its path has a space or a colon, and no "
                                "temporary folder takes a link to it",
                                path),
                      "set TMPDIR to a folder that you can write");
}

static const char *remedy_for(enum executable_obstacle obstacle)
{
    switch (obstacle) {
    case EXECUTABLE_STATIC:
        return "record it with --via perf, or link it with libmicroshot.a; if it only starts "
               "other programs, set " EXECUTABLE_THROUGH_STATIC;
    case EXECUTABLE_SETUID:
    case EXECUTABLE_SETGID:
    case EXECUTABLE_CAPABILITIES:
        return "record a copy without that privilege, or run microshot as its owner";
    default:
        return "record it with --via perf";
    }
}

struct error *preload_check_program(const char *program, bool *has_asan)
{
    executable_note_own_loader();
    struct executable found = executable_examine(AT_FDCWD, program);
    const char *preloaded = getenv("LD_PRELOAD");
    *has_asan = found.loads_asan || (preloaded && executable_names_asan(preloaded));
    if (!found.obstacle || executable_passes_library_on(found.obstacle, environ))
        return NULL;
    return error_hint(error_new("the signal route cannot load its library into %s: %s", program,
                                executable_obstacle_text(found.obstacle)),
                      "%s", remedy_for(found.obstacle));
}
