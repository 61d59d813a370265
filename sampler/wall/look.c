/* One look at one thread. */
#include <string.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "sampler/live/procfs.h"
#include "sampler/wall/access.h"
#include "sampler/wall/watched.h"

/* Of a CPU, for reading one process's mappings: in case they have changed, and once a walk has
 * failed. */
#define RELOAD_ONE_IN        100
#define URGENT_RELOAD_ONE_IN 10

/* The kernel gives a thread's start in hundredths of a second. */
#define BIRTH_ERROR_NS (10 * NS_PER_MS)

static uint64_t unchanged_until(const struct watched_process *process,
                                const struct watched_thread *thread)
{
    return MAX_OF(thread->checked_ns, process->quiet_ns);
}

struct error *watch_end_thread(struct watch *watch, struct watched_process *process,
                               struct watched_thread *thread)
{
    thread->state = THREAD_GONE;
    return assembler_take(watch->assembler, &(struct source_event){
                                                SOURCE_LOOKS_END, unchanged_until(process, thread),
                                                .task = {.pid = process->pid, .tid = thread->tid}});
}

static bool reload_mappings(struct watch *watch, const struct source_task *task, uint64_t one_in)
{
    struct watched_process *process = map_pointer(&watch->processes, (uint64_t)task->pid);
    /* Each new file makes a reading cost much more, but only once. */
    if (!chore_is_due(&process->reload, watch->round_ns, one_in) &&
        !(process->has_faulted && one_in == URGENT_RELOAD_ONE_IN))
        return false;
    uint64_t before_ns = units_thread_cpu_ns();
    assembler_reload_mappings(watch->assembler, task);
    process->reload = (struct chore){watch->round_ns, units_thread_cpu_ns() - before_ns};
    process->has_faulted = false;
    return true;
}

bool watch_refresh_mappings(struct sleeper_reader *reader, const struct source_task *task)
{
    struct watch *watch = CONTAINER_OF(reader, struct watch, reader);
    if (!watch->follower)
        return reload_mappings(watch, task, URGENT_RELOAD_ONE_IN);
    watch->follower->catch_up(watch->follower);
    return true;
}

static void note_refusal(struct watch *watch, struct watched_process *process)
{
    if (process->was_refused)
        return;
    process->was_refused = true;
    if (!watch->refused_processes++)
        watch->refusal = access_explain(process->pid);
}

static void read_stack(struct watch *watch, struct watched_process *process,
                       struct watched_thread *thread, struct sleeper *sleeper,
                       struct source_look *look)
{
    if (!watch->follower && process->has_faulted)
        reload_mappings(watch, &sleeper->task, RELOAD_ONE_IN);
    sleeper->copy_bytes = thread->copy_bytes;
    sleeper_read(&watch->reader, sleeper, look);
    thread->copy_bytes = sleeper->copy_bytes;
    if (sleeper->was_refused)
        note_refusal(watch, process);
}

/* Returns when its time begins to count. */
static uint64_t begin_thread(const struct watch *watch, const struct watched_process *process,
                             struct watched_thread *thread, const struct task_state *state,
                             const struct sleeper *sleeper)
{
    struct task_counters counters = sleeper->counters;
    bool has_past = watch->is_first_round || thread->has_past ||
                    state->born_ns + BIRTH_ERROR_NS < MAX_OF(watch->begin_ns, process->since_ns);
    thread->at_begin = has_past ? counters : (struct task_counters){0};
    uint64_t latest_ns =
        sleeper->read_ns - MIN_OF(sleeper->read_ns, counters.ran_ns + counters.queued_ns);
    return has_past ? sleeper->read_ns : MAX_OF(MIN_OF(state->born_ns, latest_ns), watch->begin_ns);
}

static bool may_have_slept(const struct watched_process *process, struct watched_thread *thread,
                           struct task_counters counters)
{
    uint64_t before = thread->sleeps;
    return counters.turns != thread->counters.turns &&
           (!task_read_sleeps(process->pid, thread->tid, &thread->sleeps) ||
            thread->sleeps != before);
}

static void keep_counters(struct watched_process *process, struct watched_thread *thread,
                          struct task_counters counters)
{
    process->threads_cpu_ns += (int64_t)(counters.ran_ns - thread->counters.ran_ns);
    thread->counters = counters;
}

/* The moment at which its place was read decides. Were the letter to decide, many a brief wait
 * would be over by then, and have no stack. */
static enum mshot_state state_of(const struct sleeper *sleeper, char letter)
{
    enum task_place place = sleeper->place.kind;
    struct task_state later;
    if (letter == 'R' && place != TASK_AWAKE && place != TASK_REFUSED &&
        task_read_state(sleeper->task.pid, sleeper->task.tid, &later))
        letter = later.letter;
    return place == TASK_AWAKE || letter == 'R' ? MSHOT_STATE_RUNNING
           : letter == 'D'                      ? MSHOT_STATE_DISK
                                                : MSHOT_STATE_SLEEPING;
}

static struct error *look_at(struct watch *watch, struct watched_process *process,
                             struct watched_thread *thread, struct sleeper *sleeper)
{
    struct task_state state;
    if (!task_read_state(process->pid, thread->tid, &state))
        return watch_end_thread(watch, process, thread);
    if (state.letter == 'Z' || state.letter == 'X') {
        TRY(watch_end_thread(watch, process, thread));
        keep_counters(process, thread, sleeper->counters);
        thread->state = THREAD_ZOMBIE;
        return NULL;
    }
    sleeper_locate(sleeper);
    AUTO_CLOSE int syscall __attribute__((unused)) = sleeper->syscall;
    if (!watch->follower) {
        sleeper->task.name = state.name;
        sleeper->task.process_name = process->name;
    }

    struct source_look look = {
        .state = state_of(sleeper, state.letter),
        .name = state.name,
        .since_ns = watch->last_round_ns,
        .unchanged_ns = thread->state == THREAD_NEW
                            ? begin_thread(watch, process, thread, &state, sleeper)
                            : unchanged_until(process, thread),
    };
    process->has_faulted |= state.faults != thread->faults;
    if (thread->tid == process->pid)
        memcpy(process->name, state.name, sizeof process->name);
    if (look.state == MSHOT_STATE_RUNNING)
        look.may_have_slept = may_have_slept(process, thread, sleeper->counters);
    else
        read_stack(watch, process, thread, sleeper, &look);
    look.read_ns = sleeper->read_ns;
    look.ran_ns = sleeper->counters.ran_ns - thread->at_begin.ran_ns;
    look.queued_ns = sleeper->counters.queued_ns - thread->at_begin.queued_ns;
    look.turns = sleeper->counters.turns - thread->at_begin.turns;

    keep_counters(process, thread, sleeper->counters);
    thread->faults = state.faults;
    thread->state =
        look.state == MSHOT_STATE_RUNNING || sleeper->was_missed ? THREAD_AWAKE : THREAD_ASLEEP;
    thread->changed_ns = watch->round_ns;
    if (!watch->follower && !watch->tids->count)
        procfs_list_children(thread->tid, &watch->found);
    return assembler_take(watch->assembler, &(struct source_event){SOURCE_LOOK, watch->round_ns,
                                                                   sleeper->task, .look = &look});
}

/* A thread that calls exec takes the number of its process's first, and brings its own counters. */
static bool is_another(const struct watched_thread *thread, struct task_counters counters)
{
    return thread->state == THREAD_ZOMBIE || counters.ran_ns < thread->counters.ran_ns ||
           counters.queued_ns < thread->counters.queued_ns ||
           counters.turns < thread->counters.turns;
}

struct error *watch_check_thread(struct watch *watch, struct watched_process *process,
                                 struct watched_thread *thread)
{
    AUTO_CLOSE int opened =
        thread->schedstat < 0 ? task_open(process->pid, thread->tid, "schedstat") : -1;
    struct sleeper sleeper = {.task = {.pid = process->pid, .tid = thread->tid},
                              .schedstat = MAX_OF(thread->schedstat, opened)};
    if (!task_read_counters(sleeper.schedstat, &sleeper.counters))
        return watch_end_thread(watch, process, thread);
    if (thread->state < THREAD_ASLEEP ||
        memcmp(&sleeper.counters, &thread->counters, sizeof sleeper.counters) != 0) {
        sleeper.read_ns = units_now_ns();
        if (is_another(thread, sleeper.counters)) {
            TRY(watch_end_thread(watch, process, thread));
            thread->state = THREAD_NEW;
            thread->has_past = true;
        }
        TRY(look_at(watch, process, thread, &sleeper));
    }
    thread->checked_ns = watch->round_ns;
    return NULL;
}
