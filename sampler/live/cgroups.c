/* Finds a cgroup by the name that people know it by, and reads its files. */
#include "sampler/live/cgroups.h"

#include <errno.h>
#include <fts.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

enum {
    SHORT_CONTAINER_ID = 12,
    MAX_FILE_BYTES = 64 << 20,
};

/* A controller that a version 1 hierarchy has taken is not in version 2. */
struct error *cgroups_find_mount(char **mount)
{
    *mount = NULL;
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return error_from_errno(errno, "cannot read /proc/self/mounts");
    for (const struct mntent *entry; (entry = getmntent(table));) {
        if ((strcmp(entry->mnt_type, "cgroup") == 0 && hasmntopt(entry, "perf_event")) ||
            (strcmp(entry->mnt_type, "cgroup2") == 0 && !*mount)) {
            free(*mount);
            *mount = alloc_string(entry->mnt_dir);
        }
    }
    endmntent(table);
    return *mount ? NULL
                  : error_hint(error_new("no cgroups are mounted"),
                               "mount -t cgroup2 none /sys/fs/cgroup");
}

static FTS *begin_walk(const char *folder)
{
    return fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT,
                    NULL);
}

static const FTSENT *next_cgroup(FTS *walk)
{
    const FTSENT *entry = NULL;
    while (walk && (entry = fts_read(walk)) && entry->fts_info != FTS_D)
        continue;
    return entry;
}

static void end_walk(FTS **walk)
{
    if (*walk)
        fts_close(*walk);
}

static bool is_known_as(const char *last_part, const char *name)
{
    size_t length = strlen(name);
    if (text_starts_with(last_part, name) &&
        (!last_part[length] || strcmp(last_part + length, ".service") == 0))
        return true;
    /* Podman's monitor has a cgroup with the container's ID too. */
    return length >= SHORT_CONTAINER_ID && strspn(name, "0123456789abcdef") == length &&
           strstr(last_part, name) && !strstr(last_part, "conmon");
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

struct error *cgroups_find(const char *mount, const char *name, char **folder)
{
    const char *below = text_starts_with(name, mount) ? name + strlen(mount) : name;
    AUTO_FREE char *found = alloc_format("%s/%s", mount, below + strspn(below, "/"));
    for (size_t end = strlen(found); end > 1 && found[end - 1] == '/';)
        found[--end] = '\0';
    if (!is_folder(found)) {
        free(TAKE(found));
        CLEANUP(end_walk) FTS *walk = begin_walk(mount);
        for (const FTSENT *entry; (entry = next_cgroup(walk));) {
            if (!is_known_as(entry->fts_name, name))
                continue;
            if (found)
                return error_hint(error_new("several cgroups are called %s", name),
                                  "give its path, such as %s or %s", found + strlen(mount),
                                  entry->fts_path + strlen(mount));
            found = alloc_string(entry->fts_path);
        }
    }
    if (!found)
        return error_hint(
            error_new("there is no cgroup %s in %s", name, mount),
            "a service has one only while it runs; /proc/PID/cgroup names that of a process");
    *folder = TAKE(found);
    return NULL;
}

static char *read_text(const char *folder, const char *name)
{
    AUTO_FREE char *path = alloc_format("%s/%s", folder, name);
    struct buffer text = {0};
    error_free(file_read(path, MAX_FILE_BYTES, &text));
    return buffer_take(&text);
}

void cgroups_list_processes(const char *folder, pid_list *pids)
{
    CLEANUP(end_walk) FTS *walk = begin_walk(folder);
    for (const FTSENT *entry; (entry = next_cgroup(walk));) {
        AUTO_FREE char *text = read_text(entry->fts_path, "cgroup.procs");
        /* A process of another PID namespace is listed as 0. */
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
            pid_t pid = (pid_t)strtol(line, NULL, 10);
            if (pid > 0)
                VEC_PUSH(pids, pid);
        }
    }
}

uint64_t cgroups_used_ns(const char *folder)
{
    static const char label[] = "usage_usec ";
    AUTO_FREE char *text = read_text(folder, "cpu.stat");
    return text_starts_with(text, label) ? strtoull(text + strlen(label), NULL, 10) * 1000 : 0;
}
