/* Finds the processes of a name, a user or a cgroup, also those that start later. */
#include "sampler/live/finder.h"

#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "sampler/live/cgroups.h"

/* A process gets its name and its user soon after the fork, but a script may wait before its exec.
 */
#define LONGEST_PAUSE_NS (30 * NS_PER_SECOND)

enum {
    PAUSES_IN_AGE = 4,
    NAME_BYTES = 15, /* the kernel cuts a longer one */
    STAT_FLAGS = 9,
    FLAG_KERNEL_THREAD = 0x200000,
};

struct sighting {
    uint64_t first_ns, last_ns, next_look_ns;
};

static bool has_name(const struct finder *finder, pid_t pid)
{
    char name[THREAD_NAME_BYTES];
    if (!procfs_thread_name(pid, pid, name))
        return false;
    for (size_t i = 0; i < finder->name_count; i++)
        if (strlen(name) == NAME_BYTES ? strncmp(name, finder->names[i], NAME_BYTES) == 0
                                       : strcmp(name, finder->names[i]) == 0)
            return true;
    return false;
}

/* The folder belongs to the effective user, even where the files in it belong to root. */
static bool has_user(const struct finder *finder, pid_t pid)
{
    AUTO_FREE char *folder = alloc_format("/proc/%d", pid);
    struct stat status;
    uint64_t flags;
    return stat(folder, &status) == 0 && status.st_uid == finder->user &&
           procfs_stat_field(pid, STAT_FLAGS, &flags) && !(flags & FLAG_KERNEL_THREAD);
}

static bool fits(const struct finder *finder, pid_t pid)
{
    return (!finder->name_count || has_name(finder, pid)) &&
           (!finder->has_user || has_user(finder, pid));
}

static void forget_absent(struct finder *finder, uint64_t time_ns)
{
    AUTO_VEC pid_list absent = {0};
    for (struct map_entry *entry = NULL; (entry = map_next(&finder->seen, entry));) {
        if (((struct sighting *)entry->pointer)->last_ns != time_ns) {
            free(entry->pointer);
            VEC_PUSH(&absent, (pid_t)entry->key);
        }
    }
    VEC_FOREACH(pid, &absent)
        map_remove(&finder->seen, (uint64_t)*pid);
}

void finder_look(struct finder *finder, uint64_t time_ns, pid_list *found)
{
    AUTO_VEC pid_list pids = {0};
    if (finder->cgroup)
        cgroups_list_processes(finder->cgroup, &pids);
    else
        error_free(procfs_list_processes(&pids));
    pid_t self = getpid();
    VEC_FOREACH(pid, &pids) {
        struct map_entry *entry = map_insert(&finder->seen, (uint64_t)*pid);
        if (!entry->pointer)
            entry->pointer =
                alloc_copy(&(struct sighting){.first_ns = time_ns}, sizeof(struct sighting));
        struct sighting *sighting = entry->pointer;
        sighting->last_ns = time_ns;
        if (time_ns < sighting->next_look_ns || *pid == self)
            continue;
        sighting->next_look_ns =
            time_ns + MIN_OF((time_ns - sighting->first_ns) / PAUSES_IN_AGE, LONGEST_PAUSE_NS);
        if (fits(finder, *pid)) {
            sighting->next_look_ns = UINT64_MAX;
            VEC_PUSH(found, *pid);
        }
    }
    forget_absent(finder, time_ns);
}

void finder_deinit(struct finder *finder)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&finder->seen, entry));)
        free(entry->pointer);
    map_deinit(&finder->seen);
}
