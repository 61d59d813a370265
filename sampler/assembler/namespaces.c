/* Gives the threads of other PID namespaces the numbers that they have in ours. */
#include "sampler/assembler/namespaces.h"

/* An entry's value is our number for the thread, with this bit while it is in use. */
#define WAS_USED ((uint64_t)1 << 32)

static uint64_t *number_of(struct namespaces *namespaces, const struct source_task *task,
                           pid_t inner_tid)
{
    uint64_t key = (uint64_t)task->serial << 32 | (uint32_t)inner_tid;
    uint64_t *number = &map_insert(&namespaces->numbers, key)->value;
    *number |= WAS_USED;
    return number;
}

static pid_t translate_process(struct namespaces *namespaces, const struct target *target,
                               const struct source_task *task, uint64_t time_ns)
{
    uint64_t *number = number_of(namespaces, task, task->pid);
    if (*number == WAS_USED) {
        pid_t found = target->find_process
                          ? target->find_process(task->pid_namespace, task->pid, time_ns)
                          : 0;
        *number |= found ? (uint32_t)found : FIRST_STAND_IN_PID + task->serial % FIRST_STAND_IN_PID;
    }
    return (pid_t)(uint32_t)*number;
}

void namespaces_translate(struct namespaces *namespaces, const struct target *target,
                          struct source_task *task, uint64_t time_ns)
{
    if (!task->pid_namespace)
        return;
    pid_t pid = translate_process(namespaces, target, task, time_ns);
    uint64_t *number = number_of(namespaces, task, task->tid);
    if (*number == WAS_USED) {
        pid_t found = target->find_thread ? target->find_thread(pid, task->tid) : 0;
        *number |= found ? (uint32_t)found : FIRST_STAND_IN_PID + (uint32_t)task->tid;
    }
    task->pid = pid;
    task->tid = (pid_t)(uint32_t)*number;
    task->pid_namespace = 0;
}

void namespaces_forget_ended(struct namespaces *namespaces, const struct target *target)
{
    AUTO_VEC VEC(uint64_t) ended = {0};
    for (struct map_entry *entry = NULL; (entry = map_next(&namespaces->numbers, entry));) {
        if (entry->value & WAS_USED)
            entry->value &= ~WAS_USED;
        else if (!target->is_alive || !target->is_alive((pid_t)entry->value))
            VEC_PUSH(&ended, entry->key);
    }
    VEC_FOREACH(key, &ended)
        map_remove(&namespaces->numbers, *key);
}

void namespaces_deinit(struct namespaces *namespaces)
{
    map_deinit(&namespaces->numbers);
}
