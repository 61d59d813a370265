/* Removes the files that runtimes wrote only because --runtimes asked them to. */
#include "cli/record/runtimes/litter.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/record/runtimes/variables.h"
#include "sampler/live/procfs.h"

enum {
    MAX_COMMAND_BYTES = 4 << 20,
    TELLING_BYTES = 4096,
    STAT_START_TIME = 22,
};

struct suspect {
    pid_t own_pid; /* in its own namespace */
    bool has_own_tmp;
    unsigned asked; /* the runtimes that its command line switched on */
    uint64_t start_ticks;
    const char *folder; /* where it began, or NULL */
};

static const char *folder_of(struct litter *litter, pid_t pid)
{
    AUTO_FREE char *link = alloc_format("/proc/%d/cwd", pid);
    AUTO_FREE char *folder = realpath(link, NULL);
    return folder ? string_set_add(&litter->folders, folder, strlen(folder)) : NULL;
}

static unsigned asked_by_command_line(pid_t pid)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/cmdline", pid);
    AUTO_BUFFER struct buffer words = {0};
    error_free(file_read(path, MAX_COMMAND_BYTES, &words));
    for (size_t i = 0; i < words.size; i++)
        if (!words.data[i])
            words.data[i] = ' ';
    return runtimes_asked_by(buffer_text(&words));
}

static void note_process(struct process_listener *listener, pid_t pid)
{
    struct litter *litter = CONTAINER_OF(listener, struct litter, listener);
    struct map_entry *entry = map_insert(&litter->processes, (uint64_t)pid);
    struct suspect *suspect = entry->pointer;
    if (!suspect) {
        suspect = entry->pointer = ALLOC(struct suspect);
        suspect->own_pid = pid;
    }
    long own_pid = procfs_status_number(pid, "NSpid");
    if (own_pid > 0)
        suspect->own_pid = (pid_t)own_pid;
    if (procfs_has_own_tmp(pid))
        suspect->has_own_tmp = true;
    suspect->asked |= asked_by_command_line(pid);
    suspect->folder = folder_of(litter, pid) ?: suspect->folder;
    procfs_stat_field(pid, STAT_START_TIME, &suspect->start_ticks);
}

static bool runs_on(pid_t pid, const struct suspect *suspect)
{
    uint64_t ticks;
    return procfs_stat_field(pid, STAT_START_TIME, &ticks) && ticks == suspect->start_ticks &&
           (procfs_status_number(pid, "VmSize") > 0 || procfs_status_number(pid, "Threads") > 1);
}

/* Where the file system keeps no time of birth, that of the last change has to do. */
static bool is_new(const struct litter *litter, int folder, const char *name)
{
    struct statx status;
    if (statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) != 0 ||
        !S_ISREG(status.stx_mode))
        return false;
    struct statx_timestamp made =
        status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_mtime;
    return made.tv_sec != litter->began.tv_sec ? made.tv_sec > litter->began.tv_sec
                                               : made.tv_nsec >= litter->began.tv_nsec;
}

/* Another JIT may write a map whatever we set, so the runtime is told by how the file begins. */
static enum runtime writer_of(const char *path)
{
    static const struct {
        const char *pattern;
        enum runtime runtime;
    } beginnings[] = {
        {"* py::*", RUNTIME_PYTHON},
        {"* Builtin:*", RUNTIME_NODE},
        {"* $global::*", RUNTIME_ERLANG},
        {"* stub *<*>", RUNTIME_DOTNET},
        {"* stub<*> *", RUNTIME_DOTNET},
        {"* \\[*\\] *::*(*", RUNTIME_DOTNET},
        {"0x???????????????? 0x???????????????? *", RUNTIME_JVM},
    };
    AUTO_CLOSE int fd = -1;
    error_free(file_open_regular(path, &fd));
    char text[TELLING_BYTES + 1] = "";
    if (fd < 0 || read(fd, text, TELLING_BYTES) < 0)
        return RUNTIME_NONE;
    *strchrnul(text, '\n') = '\0';
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (fnmatch(beginnings[i].pattern, text, 0) == 0)
            return beginnings[i].runtime;
    return RUNTIME_NONE;
}

/* With its map, V8 always starts a log for each thread of JavaScript, in the working directory. */
static void remove_v8_logs(const struct litter *litter, const char *folder, pid_t own_pid)
{
    AUTO_FREE char *pattern = alloc_format("isolate-0x*-%d-v8.log", own_pid);
    DIR *entries = folder ? opendir(folder) : NULL;
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (fnmatch(pattern, entry->d_name, 0) == 0 &&
            is_new(litter, dirfd(entries), entry->d_name))
            unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
}

/* Older versions of .NET write these whenever they write a map. */
static void remove_dotnet_files(const struct litter *litter, pid_t own_pid)
{
    AUTO_FREE char *dump = alloc_format("/tmp/jit-%d.dump", own_pid);
    AUTO_FREE char *images = alloc_format("/tmp/perfinfo-%d.map", own_pid);
    if (is_new(litter, AT_FDCWD, dump))
        unlink(dump);
    if (is_new(litter, AT_FDCWD, images))
        unlink(images);
}

/* The runtime whose map at `path` we caused, or RUNTIME_NONE. */
static enum runtime culprit(const struct litter *litter, const struct suspect *suspect,
                            const char *path)
{
    if (suspect->has_own_tmp || !is_new(litter, AT_FDCWD, path))
        return RUNTIME_NONE;
    enum runtime runtime = writer_of(path);
    return RUNTIME_BIT(runtime) & litter->switched_on & ~suspect->asked ? runtime : RUNTIME_NONE;
}

static char *map_path(const struct suspect *suspect)
{
    return alloc_format("/tmp/perf-%d.map", suspect->own_pid);
}

static void remove_files(const struct litter *litter, const struct suspect *suspect)
{
    AUTO_FREE char *path = map_path(suspect);
    enum runtime runtime = culprit(litter, suspect, path);
    if (runtime)
        unlink(path);
    if (runtime == RUNTIME_NODE)
        remove_v8_logs(litter, suspect->folder ?: litter->own_folder, suspect->own_pid);
    if (runtime == RUNTIME_DOTNET)
        remove_dotnet_files(litter, suspect->own_pid);
}

/* At once, since the number may go to another process before a long recording ends. */
static void forget_process(struct process_listener *listener, pid_t pid)
{
    struct litter *litter = CONTAINER_OF(listener, struct litter, listener);
    struct suspect *suspect = map_pointer(&litter->processes, (uint64_t)pid);
    if (!suspect || runs_on(pid, suspect))
        return;
    remove_files(litter, suspect);
    map_remove(&litter->processes, (uint64_t)pid);
    free(suspect);
}

void litter_init(struct litter *litter, unsigned switched_on, char *const *command)
{
    *litter = (struct litter){.listener = {note_process, forget_process}};
    AUTO_BUFFER struct buffer words = {0};
    for (; *command; command++)
        buffer_format(&words, "%s ", *command);
    litter->switched_on = switched_on & ~runtimes_asked_by(buffer_text(&words));
    litter->own_folder = folder_of(litter, getpid());
    clock_gettime(CLOCK_REALTIME_COARSE, &litter->began); /* the clock of files' times */
}

void litter_finish(struct litter *litter, struct notifier *notifier)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&litter->processes, entry));) {
        AUTO_FREE struct suspect *suspect = entry->pointer;
        AUTO_FREE char *path = map_path(suspect);
        if (!runs_on((pid_t)entry->key, suspect))
            remove_files(litter, suspect);
        else if (culprit(litter, suspect, path))
            notify(notifier, "process %d runs on and still writes %s: remove that when it ends",
                   (pid_t)entry->key, path);
    }
    map_deinit(&litter->processes);
    string_set_deinit(&litter->folders);
}
