/* Files from debuginfod servers. The library is loaded on demand: with libcurl and its TLS, linking
 * it would slow the start of every command. */
#include "symbolizer/search/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define LIBRARY "libdebuginfod.so.1"
#define TASK    "downloading debug information"

typedef int find_function(void *client, const uint8_t *id, int id_bytes, char **path);
typedef int progress_function(void *client, long done, long total);

struct debuginfod {
    struct notifier *notifier;
    void *client;
    find_function *find[2]; /* by enum debuginfod_kind */
    void (*end)(void *client);
    bool warned, unreachable;
};

/* The library calls back on the thread that asked. */
static __thread struct notifier *progress_notifier;

static int show_progress(void *client, long done, long total)
{
    (void)client;
    if (done >= 0 && done < total)
        notify_progress(progress_notifier, TASK, (size_t)done, (size_t)total);
    return 0;
}

struct debuginfod *debuginfod_new(struct notifier *notifier)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || !urls[strspn(urls, " ")])
        return NULL;
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);
    void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
    void *client = begin ? begin() : NULL;
    if (!client) {
        notify(notifier, "DEBUGINFOD_URLS is set, but " LIBRARY " cannot be loaded\n"
                         "  try: apt install libdebuginfod1");
        return NULL;
    }
    void (*set_progress)(void *, progress_function *) = dlsym(library, "debuginfod_set_progressfn");
    set_progress(client, show_progress);

    struct debuginfod *debuginfod = ALLOC(struct debuginfod);
    debuginfod->notifier = notifier;
    debuginfod->client = client;
    debuginfod->find[DEBUGINFOD_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
    debuginfod->find[DEBUGINFOD_BINARY] = dlsym(library, "debuginfod_find_executable");
    debuginfod->end = dlsym(library, "debuginfod_end");
    return debuginfod;
}

void debuginfod_free(struct debuginfod *debuginfod)
{
    if (debuginfod)
        debuginfod->end(debuginfod->client);
    free(debuginfod);
}

struct elf_file *debuginfod_fetch(struct debuginfod *debuginfod, const struct build_id *id,
                                  enum debuginfod_kind kind)
{
    if (!debuginfod || debuginfod->unreachable || !id->size)
        return NULL;
    AUTO_FREE char *path = NULL;
    progress_notifier = debuginfod->notifier;
    int fd = debuginfod->find[kind](debuginfod->client, id->bytes, id->size, &path);
    notify_progress(debuginfod->notifier, TASK, 1, 1);

    struct elf_file *file = NULL;
    if (fd >= 0) {
        error_free(elf_file_open_fd(fd, path, ELF_MAP, &file));
    } else if (fd != -ENOENT) {
        /* A server that does not answer would cost its time limit again for every module. */
        debuginfod->unreachable = fd == -ETIME || fd == -EHOSTUNREACH;
        if (!debuginfod->warned)
            notify(debuginfod->notifier,
                   "cannot fetch from debuginfod: %s\n"
                   "  check DEBUGINFOD_URLS, or unset it",
                   strerror(-fd));
        debuginfod->warned = true;
    }
    return file;
}
