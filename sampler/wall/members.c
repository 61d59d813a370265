/* Finds the target's processes and threads. */
#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "sampler/live/cgroups.h"
#include "sampler/live/procfs.h"
#include "sampler/wall/watched.h"

/* The child of a process that has ended is in nobody's list of children, and nothing tells of a
 * move between cgroups. */
#define LIST_INTERVAL_NS NS_PER_SECOND

/* The others are for perf events and the files of modules. */
#define DESCRIPTORS_ONE_IN 4

static struct watched_process *add_process(struct watch *watch, pid_t pid, uint64_t since_ns)
{
    struct map_entry *entry = map_insert(&watch->processes, (uint64_t)pid);
    if (!entry->pointer) {
        struct watched_process *process = entry->pointer = ALLOC(struct watched_process);
        *process = (struct watched_process){
            .pid = pid, .since_ns = since_ns, .has_faulted = true, .other_cpu_ns = -1};
        if (!watch->follower)
            procfs_thread_name(pid, pid, process->name);
        VEC_PUSH(&watch->order, process);
    }
    return entry->pointer;
}

void watch_add_thread(struct watch *watch, struct watched_process *process, pid_t tid)
{
    if (watch->tids->count && !pid_list_has(watch->tids, tid))
        return;
    struct map_entry *entry = map_insert(&process->threads, (uint64_t)tid);
    if (entry->pointer)
        return;
    struct watched_thread *thread = entry->pointer = ALLOC(struct watched_thread);
    *thread = (struct watched_thread){
        .tid = tid,
        .schedstat = watch->spare_descriptors ? task_open(process->pid, tid, "schedstat") : -1,
        .is_lively = true,
    };
    watch->spare_descriptors -= thread->schedstat >= 0;
    VEC_PUSH(&process->lively, thread);
}

void watch_free_thread(struct watch *watch, struct watched_thread *thread)
{
    watch->spare_descriptors += thread->schedstat >= 0;
    cleanup_close(&thread->schedstat);
    free(thread);
}

void watch_free_process(struct watch *watch, struct watched_process *process)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&process->threads, entry));)
        watch_free_thread(watch, entry->pointer);
    map_deinit(&process->threads);
    VEC_FREE(&process->lively);
    free(process);
}

void watch_attach(struct watch *watch, pid_t pid)
{
    if (map_find(&watch->processes, (uint64_t)pid))
        return;
    add_process(watch, pid, units_now_ns());
    AUTO_VEC pid_list children = {0};
    if (!watch->follower)
        procfs_list_all_children(pid, &children);
    VEC_FOREACH(child, &children)
        map_insert(&watch->strangers, (uint64_t)*child);
}

void watch_add_targets(struct watch *watch, const pid_list *pids, bool are_attached)
{
    watch->spare_descriptors = raise_open_file_limit() / DESCRIPTORS_ONE_IN;
    VEC_FOREACH(pid, pids) {
        if (are_attached)
            watch_attach(watch, *pid);
        else
            add_process(watch, *pid, 0);
    }
}

void watch_add_found(struct watch *watch)
{
    VEC_FOREACH(pid, &watch->found) {
        if (!map_find(&watch->strangers, (uint64_t)*pid))
            add_process(watch, *pid, 0);
    }
    watch->found.count = 0;
}

/* One that is new in it was elsewhere at the last listing, or not yet born. */
static void list_cgroup(struct watch *watch)
{
    watch->listed.count = 0;
    cgroups_list_processes(watch->cgroup, &watch->listed);
    VEC_FOREACH(pid, &watch->listed)
        add_process(watch, *pid, watch->listed_ns)->listed_ns = watch->round_ns;
}

void watch_add_newcomers(struct watch *watch)
{
    bool is_due = watch->whole_machine && watch->round_ns >= watch->listed_ns + LIST_INTERVAL_NS;
    assembler_take_newcomers(watch->assembler, &watch->newcomers);
    VEC_FOREACH(task, &watch->newcomers) {
        /* The other source may tell of processes outside the cgroup. */
        if (watch->cgroup && !map_find(&watch->processes, (uint64_t)task->pid))
            is_due = true;
        else
            watch_add_thread(watch, add_process(watch, task->pid, 0), task->tid);
    }
    if (is_due) {
        if (watch->cgroup)
            list_cgroup(watch);
        else
            error_free(procfs_list_processes(&watch->found));
        watch->listed_ns = watch->round_ns;
    }
    watch_add_found(watch);
}
