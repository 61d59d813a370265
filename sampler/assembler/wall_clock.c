/* Takes looks and a clock's samples to each thread's timesheet, and stores what it is due. */
#include "sampler/assembler/wall_clock.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/units.h"
#include "sampler/assembler/state.h"
#include "sampler/assembler/timesheet.h"
#include "sampler/assembler/waits.h"

/* Well within the 100 ms that a recording may lack when we are killed. */
#define PROLONG_INTERVAL_NS (50 * NS_PER_MS)

/* Waits that do not all fit in one block push each other out of it. They are then stored again only
 * after this long for each. */
#define CROWDED_NS_PER_WAIT NS_PER_MS

/* A thread that has had more turns on a CPU since the last look is likely to wake again before the
 * next, and a finished row is smaller than one that must be ended. */
#define MOST_TURNS_BEFORE_LONG_WAIT 2

struct timed_thread {
    struct timesheet sheet;
    struct wait wait;
    uint64_t turns;
    int64_t entered_end; /* how far the timesheet has the wait */
};

struct wall_clock {
    struct wall_clock_options options;
    struct wait_store store;
    struct map threads; /* by tid */
    task_list newcomers;
    VEC(uint64_t) walked;

    bool has_waits_without_rows, filled_last_block;
    struct ring_slot kept_in; /* the block in which all that go on last had their rows */
    uint64_t prolonged_ns, crowded_until_ns;
};

void assembler_begin_wall_clock(struct assembler *assembler,
                                const struct wall_clock_options *options)
{
    struct wall_clock *wall = assembler->wall_clock = ALLOC(struct wall_clock);
    wall->options = *options;
    wall->store =
        (struct wait_store){assembler, options->event,
                            .period_ns = assembler->options.ring.events[options->event].period};
}

void assembler_take_newcomers(struct assembler *assembler, task_list *tasks)
{
    task_list spare = *tasks;
    *tasks = assembler->wall_clock->newcomers;
    spare.count = 0;
    assembler->wall_clock->newcomers = spare;
}

struct source_stack assembler_walk_copy(struct assembler *assembler, const struct source_task *task,
                                        const struct stack_copy *copy, uint64_t time_ns)
{
    struct wall_clock *wall = assembler->wall_clock;
    uint32_t flags =
        assemble_stack(assembler, assembler_thread(assembler, task)->process,
                       &(struct source_stack){.form = STACK_COPIED, .copy = copy}, time_ns);
    wall->walked.count = 0;
    for (size_t i = 0; i < assembler->frames.count; i++)
        VEC_PUSH(&wall->walked, assembler->user_frames.items[i].address);
    return (struct source_stack){.form = STACK_WALKED,
                                 .frames = wall->walked.items,
                                 .depth = wall->walked.count,
                                 .flags = flags};
}

void assembler_reload_mappings(struct assembler *assembler, const struct source_task *task)
{
    struct process *process = assembler_thread(assembler, task)->process;
    error_free(address_space_load(&process->space, process->pid, false));
}

void wall_clock_note_task(struct wall_clock *wall, pid_t pid, pid_t tid)
{
    if (wall && pid > 0)
        VEC_PUSH(&wall->newcomers, (struct source_task){.pid = pid, .tid = tid});
}

static struct timed_thread *timed_thread_of(struct wall_clock *wall, pid_t pid, pid_t tid)
{
    struct map_entry *entry = map_insert(&wall->threads, (uint64_t)tid);
    if (entry->pointer)
        return entry->pointer;
    struct timed_thread *thread = entry->pointer = ALLOC(struct timed_thread);
    uint64_t period_ns = wall->store.period_ns;
    thread->sheet = (struct timesheet){
        .period_ns = (int64_t)period_ns,
        .phase_ns = (int64_t)(hash_u64((uint64_t)tid) % period_ns),
        .clock = wall->options.clock_event == WALL_CLOCK_NO_EVENT ? RUNNING_NOT_SAMPLED
                 : wall->options.clock_is_by_cpu                  ? RUNNING_SAMPLED_BY_CPU
                                                                  : RUNNING_SAMPLED_BY_THREAD,
    };
    thread->wait = (struct wait){.pid = pid, .tid = tid};
    wall_clock_note_task(wall, pid, tid);
    return thread;
}

struct error *wall_clock_take_sample(struct wall_clock *wall, struct ring_sample *sample)
{
    struct assembler *assembler = wall->store.assembler;
    if (sample->event != wall->options.event)
        TRY(assemble_row(assembler, sample));
    /* An idle CPU is sampled as process 0, and is nobody's time. */
    if (sample->event != wall->options.clock_event || (pid_t)sample->thread->pid <= 0 ||
        (pid_t)sample->thread->tid <= 0)
        return NULL;
    struct timed_thread *thread =
        timed_thread_of(wall, (pid_t)sample->thread->pid, (pid_t)sample->thread->tid);
    uint64_t period_ns = wall->store.period_ns;
    uint64_t periods = (uint64_t)timesheet_take_running(
        &thread->sheet,
        sample->weight ? sample->weight : assembler->options.ring.events[sample->event].period);
    if (!periods)
        return NULL;
    sample->event = wall->options.event;
    sample->weight = periods * period_ns;
    sample->time_ns -= MIN_OF(sample->time_ns, sample->weight - period_ns);
    return assemble_row(assembler, sample);
}

/* The number of the period after the one that holds that time. */
static int64_t end_at(const struct wall_clock *wall, uint64_t time_ns)
{
    uint64_t zero_ns = wall->store.assembler->options.zero_ns;
    return time_ns < zero_ns ? 0 : (int64_t)((time_ns - zero_ns) / wall->store.period_ns) + 1;
}

static struct error *end_wait(struct wall_clock *wall, struct timed_thread *thread, int64_t end)
{
    if (!thread->wait.goes_on)
        return NULL;
    TRY(wait_end(&wall->store, &thread->wait, end));
    thread->sheet.waiting += thread->wait.unstored - thread->entered_end;
    return NULL;
}

static struct error *begin_wait(struct wall_clock *wall, struct timed_thread *thread,
                                const struct source_look *look, int64_t end, int64_t periods)
{
    struct wait *wait = &thread->wait;
    wait_set_stack(&wall->store, wait, look);
    wait->goes_on = wall->has_waits_without_rows = true;
    wait->unstored = end;
    if (look->turns - thread->turns > MOST_TURNS_BEFORE_LONG_WAIT)
        return wait_store_periods(&wall->store, wait, look->state, true, end, periods);
    wait->unstored = MAX_OF(end - periods, 0);
    return wait_keep_stored(&wall->store, wait, end);
}

static struct error *take_look(struct wall_clock *wall, const struct source_event *event)
{
    const struct source_look *look = event->look;
    struct wait_store *store = &wall->store;
    struct timed_thread *thread = timed_thread_of(wall, event->task.pid, event->task.tid);
    struct timesheet *sheet = &thread->sheet;
    struct wait *wait = &thread->wait;
    identity_review(assembler_thread(store->assembler, &event->task)->process, event->time_ns);

    int64_t end = end_at(wall, event->time_ns), periods = end - end_at(wall, look->since_ns);
    int64_t unchanged_end = end_at(wall, look->unchanged_ns);
    /* Below 0, it had been woken when we still saw no change, and was waiting for a CPU. By however
     * little, that round was then counted wrongly. */
    int64_t idle_ns =
        (int64_t)(look->read_ns - look->unchanged_ns - look->ran_ns - look->queued_ns) +
        sheet->ran_ns + sheet->queued_ns;
    int64_t idle =
        (idle_ns + (idle_ns < 0 ? 1 - sheet->period_ns : sheet->period_ns / 2)) / sheet->period_ns;
    /* The rounds that passed it over go to the wait that it is in now, or else to its last. */
    int64_t overlooked = MAX_OF(MIN_OF(end - periods - unchanged_end, idle), 0);
    bool is_asleep = look->state != MSHOT_STATE_RUNNING;
    bool queued_in_wait = wait->goes_on && look->turns == thread->turns + 1;
    TRY(end_wait(wall, thread, unchanged_end + MIN_OF(idle, 0) + (is_asleep ? 0 : overlooked)));

    if (look->name)
        process_table_rename(&store->assembler->processes, wait->pid, wait->tid, look->name);
    timesheet_enter_look(sheet, look);
    TRY(wait_store_periods(store, wait, MSHOT_STATE_RUNNABLE, queued_in_wait, end,
                           timesheet_take_runnable(sheet)));
    TRY(wait_store_periods(store, wait, MSHOT_STATE_RUNNING, false, end,
                           timesheet_take_unsampled_running(sheet)));
    if (is_asleep) {
        /* A look that reads new files ends long after its round, and the wait will cover that. */
        int64_t ahead = MAX_OF(end_at(wall, look->read_ns) - end, 0);
        sheet->waiting += ahead;
        thread->entered_end = end + ahead;
        TRY(begin_wait(wall, thread, look, end,
                       timesheet_take_waiting(sheet, periods + overlooked)));
    }
    thread->turns = look->turns;
    return wait_store_periods(store, wait, MSHOT_STATE_SLEEPING, false, end,
                              timesheet_take_unseen_waiting(sheet, periods));
}

/* A row has its thread's name, so the rest of the wait needs another. */
struct error *wall_clock_note_rename(struct wall_clock *wall, pid_t tid, uint64_t time_ns)
{
    struct timed_thread *thread = wall ? map_pointer(&wall->threads, (uint64_t)tid) : NULL;
    if (!thread || !thread->wait.has_row)
        return NULL;
    TRY(wait_end(&wall->store, &thread->wait, end_at(wall, time_ns) - 1));
    thread->wait.goes_on = wall->has_waits_without_rows = true;
    return NULL;
}

static void timed_thread_free(struct timed_thread *thread)
{
    wait_deinit(&thread->wait);
    free(thread);
}

static struct error *end_thread(struct wall_clock *wall, const struct source_event *event)
{
    struct timed_thread *thread = map_pointer(&wall->threads, (uint64_t)event->task.tid);
    if (!thread)
        return NULL;
    struct wait *wait = &thread->wait;
    int64_t end = end_at(wall, event->time_ns);
    TRY(end_wait(wall, thread, end));
    struct timesheet_rest rest = timesheet_take_rest(&thread->sheet, event->time_ns);
    uint32_t state = wait->flags & MSHOT_SAMPLE_STATE;
    TRY(wait_store_periods(&wall->store, wait, MSHOT_STATE_RUNNING, false, end, rest.running));
    TRY(wait_store_periods(&wall->store, wait, state ? state : MSHOT_STATE_SLEEPING, state,
                           state ? wait->unstored : end, rest.waiting));
    map_remove(&wall->threads, (uint64_t)event->task.tid);
    timed_thread_free(thread);
    return NULL;
}

static struct error *keep_waits_stored(struct wall_clock *wall, uint64_t time_ns)
{
    struct ring_writer *writer = wall->store.assembler->writer;
    wall->kept_in = ring_writer_last_sample(writer);
    int64_t end = end_at(wall, time_ns);
    wall->has_waits_without_rows = false;
    for (struct map_entry *entry = NULL; (entry = map_next(&wall->threads, entry));) {
        struct wait *wait = &((struct timed_thread *)entry->pointer)->wait;
        TRY(wait_keep_stored(&wall->store, wait, end));
        wall->has_waits_without_rows |= wait->goes_on && !wait->has_row;
    }
    bool filled_block = !ring_writer_can_prolong(writer, wall->kept_in);
    if (filled_block && wall->filled_last_block)
        wall->crowded_until_ns = time_ns + wall->threads.count * CROWDED_NS_PER_WAIT;
    wall->filled_last_block = filled_block;
    return NULL;
}

static struct error *end_round(struct wall_clock *wall, uint64_t time_ns)
{
    bool is_new_block = !ring_writer_can_prolong(wall->store.assembler->writer, wall->kept_in);
    if ((is_new_block || wall->has_waits_without_rows) && time_ns >= wall->crowded_until_ns)
        TRY(keep_waits_stored(wall, time_ns));
    if (time_ns < wall->prolonged_ns + PROLONG_INTERVAL_NS)
        return NULL;
    wall->prolonged_ns = time_ns;
    int64_t end = end_at(wall, time_ns);
    TRY(wait_store_prolong(&wall->store, end));
    for (struct map_entry *entry = NULL; (entry = map_next(&wall->threads, entry));)
        wait_note_prolonged(&wall->store, &((struct timed_thread *)entry->pointer)->wait, end);
    return NULL;
}

struct error *wall_clock_take(struct wall_clock *wall, const struct source_event *event)
{
    if (event->kind == SOURCE_LOOK)
        return take_look(wall, event);
    return event->kind == SOURCE_LOOKS_END ? end_thread(wall, event)
                                           : end_round(wall, event->time_ns);
}

void wall_clock_free(struct wall_clock *wall)
{
    if (!wall)
        return;
    for (struct map_entry *entry = NULL; (entry = map_next(&wall->threads, entry));)
        timed_thread_free(entry->pointer);
    map_deinit(&wall->threads);
    wait_store_deinit(&wall->store);
    VEC_FREE(&wall->newcomers);
    VEC_FREE(&wall->walked);
    free(wall);
}
