/* Chooses which threads to read in each round. */
#include <unistd.h>

#include "base/units.h"
#include "sampler/live/procfs.h"
#include "sampler/wall/watched.h"

/* A thread that has not run for so long is read only in sweeps. */
#define LIVELY_NS (500 * NS_PER_MS)

/* Of a CPU, for reading all of a process's threads: when some that is not lively has run, and in
 * case that a busy one hides it. */
#define SWEEP_ONE_IN       50
#define SPARE_SWEEP_ONE_IN 400

/* The kernel adds up a process's CPU time thread by thread, so with many that too is paced. */
#define MANY_THREADS 64
#define CLOCK_ONE_IN 200

void watch_begin(struct watch *watch, const pid_list *pids, bool are_attached)
{
    watch->reader.assembler = watch->assembler;
    watch->reader.refresh_mappings = watch_refresh_mappings;
    watch->reader.lacks_kernel_stacks =
        !task_read_kernel_stack(getpid(), getpid(), &watch->reader.kernel);
    watch_add_targets(watch, pids, are_attached);
}

static struct error *check_lively(struct watch *watch, struct watched_process *process)
{
    VEC_FOREACH(thread, &process->lively) {
        if ((*thread)->checked_ns != watch->round_ns && (*thread)->state != THREAD_GONE)
            TRY(watch_check_thread(watch, process, *thread));
    }
    return NULL;
}

static void forget_ended_and_idle(struct watch *watch, struct watched_process *process)
{
    size_t kept = 0;
    VEC_FOREACH(item, &process->lively) {
        struct watched_thread *thread = *item;
        if (thread->state == THREAD_GONE) {
            map_remove(&process->threads, (uint64_t)thread->tid);
            watch_free_thread(watch, thread);
            continue;
        }
        thread->is_lively = thread->changed_ns + LIVELY_NS > watch->round_ns;
        if (thread->is_lively)
            process->lively.items[kept++] = thread;
    }
    process->lively.count = kept;
}

static struct error *sweep(struct watch *watch, struct watched_process *process)
{
    uint64_t before_ns = units_thread_cpu_ns();
    watch->listed.count = 0;
    error_free(procfs_list_threads(process->pid, &watch->listed));
    VEC_FOREACH(tid, &watch->listed)
        watch_add_thread(watch, process, *tid);
    uint64_t cost_ns = units_thread_cpu_ns() - before_ns;
    TRY(check_lively(watch, process));

    before_ns = units_thread_cpu_ns();
    uint64_t unchanged = 0, changed = 0;
    for (struct map_entry *entry = NULL; (entry = map_next(&process->threads, entry));) {
        struct watched_thread *thread = entry->pointer;
        if (thread->is_lively)
            continue;
        TRY(watch_check_thread(watch, process, thread));
        thread->is_lively = thread->state == THREAD_GONE || thread->changed_ns == watch->round_ns;
        if (thread->is_lively)
            VEC_PUSH(&process->lively, thread);
        *(thread->is_lively ? &changed : &unchanged) += 1;
    }
    /* Looks would have been taken anyway, and each costs as much as ten readings. */
    cost_ns +=
        (units_thread_cpu_ns() - before_ns) * unchanged / MAX_OF(unchanged + 10 * changed, 1);
    process->sweep = (struct chore){watch->round_ns, cost_ns};
    process->swept_cpu_ns = process->cpu_ns;
    return NULL;
}

static bool read_clock(const struct watch *watch, struct watched_process *process)
{
    uint64_t before_ns = process->threads.count > MANY_THREADS ? units_thread_cpu_ns() : 0;
    bool is_there = units_process_cpu_ns(process->pid, &process->cpu_ns);
    process->clock =
        (struct chore){watch->round_ns, before_ns ? units_thread_cpu_ns() - before_ns : 0};
    return is_there;
}

static struct error *check_all_threads(struct watch *watch, struct watched_process *process)
{
    bool is_gone = !read_clock(watch, process);
    TRY(check_lively(watch, process));
    /* The threads were read after the process, so this is never too much. */
    bool another_ran = (int64_t)process->cpu_ns - process->threads_cpu_ns > process->other_cpu_ns;
    bool is_due = another_ran
                      ? chore_is_due(&process->sweep, watch->round_ns, SWEEP_ONE_IN)
                      : process->cpu_ns != process->swept_cpu_ns &&
                            chore_is_due(&process->sweep, watch->round_ns, SPARE_SWEEP_ONE_IN);
    if (is_due || is_gone || watch->is_last_round || !process->sweep.done_ns) {
        TRY(sweep(watch, process));
        process->other_cpu_ns =
            MAX_OF(process->other_cpu_ns, (int64_t)process->cpu_ns - process->threads_cpu_ns);
    } else if (!another_ran) {
        process->quiet_ns = watch->round_ns;
    }
    return NULL;
}

static struct error *check_process(struct watch *watch, struct watched_process *process)
{
    if (watch->is_last_round || chore_is_due(&process->clock, watch->round_ns, CLOCK_ONE_IN))
        TRY(check_all_threads(watch, process));
    else
        TRY(check_lively(watch, process));
    forget_ended_and_idle(watch, process);
    return NULL;
}

static struct error *end_threads(struct watch *watch, struct watched_process *process)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&process->threads, entry));)
        TRY(watch_end_thread(watch, process, entry->pointer));
    return NULL;
}

struct error *watch_round(struct watch *watch)
{
    uint64_t now_ns = units_now_ns();
    watch->is_first_round = !watch->round_ns;
    watch->last_round_ns = watch->is_first_round ? now_ns - watch->period_ns : watch->round_ns;
    watch->round_ns = now_ns;
    if (watch->is_first_round)
        watch->begin_ns = now_ns;
    watch_add_newcomers(watch);
    for (size_t i = 0; i < watch->order.count;) {
        struct watched_process *process = watch->order.items[i];
        bool has_left = process->listed_ns && process->listed_ns != watch->listed_ns;
        TRY(has_left ? end_threads(watch, process) : check_process(watch, process));
        watch_add_found(watch);
        if (process->threads.count && !has_left) {
            i++;
            continue;
        }
        watch->order.items[i] = watch->order.items[--watch->order.count];
        map_remove(&watch->processes, (uint64_t)process->pid);
        watch_free_process(watch, process);
    }
    return assembler_take(watch->assembler,
                          &(struct source_event){SOURCE_ROUND, .time_ns = now_ns});
}

struct error *watch_last_round(struct watch *watch)
{
    watch->is_last_round = true;
    return watch_round(watch);
}

struct error *watch_end(struct watch *watch)
{
    VEC_FOREACH(process, &watch->order)
        TRY(end_threads(watch, *process));
    return NULL;
}

void watch_deinit(struct watch *watch)
{
    VEC_FOREACH(process, &watch->order)
        watch_free_process(watch, *process);
    VEC_FREE(&watch->order);
    map_deinit(&watch->processes);
    map_deinit(&watch->strangers);
    VEC_FREE(&watch->newcomers);
    VEC_FREE(&watch->found);
    VEC_FREE(&watch->listed);
    sleeper_reader_deinit(&watch->reader);
    error_free(watch->refusal);
}
