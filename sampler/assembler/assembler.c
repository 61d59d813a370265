/* Takes each event to the part of the assembler that it concerns, and keeps the books. */
#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "sampler/assembler/state.h"

#define LOOK_INTERVAL_NS NS_PER_SECOND

static bool counts_kernel(const struct ring_options *ring)
{
    for (size_t i = 0; i < ring->event_count; i++)
        if (!(ring->events[i].flags & MSHOT_EVENT_NO_KERNEL))
            return true;
    return false;
}

struct error *assembler_open(const struct assembler_options *options, struct assembler **result)
{
    struct ring_writer *writer = options->writer;
    if (!writer)
        TRY(ring_writer_open(&options->ring, &writer));
    struct assembler *assembler = *result = ALLOC(struct assembler);
    assembler->options = *options;
    if (!options->zero_ns)
        assembler->options.zero_ns = units_now_ns();
    assembler->writer = writer;
    ledger_init(&assembler->ledger, &options->ring);
    assembler->modules.target = assembler->numbered_files.target = options->target;
    assembler->processes = (struct process_table){.modules = &assembler->modules,
                                                  .writer = writer,
                                                  .with_data = options->data_addresses,
                                                  .listener = options->listener,
                                                  .census = options->census};
    if (counts_kernel(&options->ring))
        assembler->kernel_names = kernel_names_new(options->target->kernel_symbols);
    return NULL;
}

static void enter_losses(struct assembler *assembler, const struct source_losses *losses,
                         uint64_t time_ns)
{
    if (losses->reports > assembler->books.losses.reports)
        process_table_reload(&assembler->processes, time_ns);
    assembler->books.losses = *losses;
    struct ring_writer *writer = assembler->writer;
    ring_writer_set_total(writer, MSHOT_TOTALS_LOST, losses->samples);
    ring_writer_set_total(writer, MSHOT_TOTALS_LOST_RECORDS, losses->reports);
    ring_writer_set_total(writer, MSHOT_TOTALS_THROTTLED, losses->throttles);
    ring_writer_set_total(writer, MSHOT_TOTALS_THROTTLED_NS, losses->throttled_ns);
    ring_writer_set_total(writer, MSHOT_TOTALS_UNSAMPLED_THREADS, losses->unsampled_threads);
    ring_writer_set_total(writer, MSHOT_TOTALS_UNKNOWN_ENDS, losses->unknown_ends);
}

static void close_books(struct assembler *assembler)
{
    struct books *books = &assembler->books;
    books->balance = ledger_balance(&assembler->ledger, &books->losses);
    if (books->balance.used)
        ring_writer_set_balance(assembler->writer, &books->balance);
}

/* A process that no event has told of has no samples, and is not worth asking the target about. */
static void enter_process_time(struct assembler *assembler, const struct source_event *event)
{
    const struct source_task *task = &event->task;
    const struct process *process =
        map_pointer(&assembler->processes.processes, (uint64_t)task->pid);
    if (!process && assembler->options.listener)
        assembler->options.listener->met(assembler->options.listener, task->pid);
    ledger_enter_process(&assembler->ledger, task->pid, task->process_name, event->cpu_ns,
                         process ? process->sampled : 0);
}

struct thread *assembler_thread(struct assembler *assembler, const struct source_task *task)
{
    if (task->name)
        return process_table_named_thread(&assembler->processes, task->pid, task->tid, task->name,
                                          task->process_name);
    return process_table_thread(&assembler->processes, task->pid, task->tid);
}

static void take_fork(struct assembler *assembler, const struct source_event *event)
{
    struct source_task parent = *event->parent;
    namespaces_translate(&assembler->namespaces, assembler->options.target, &parent,
                         event->time_ns);
    process_table_fork(&assembler->processes, event->task.pid, event->task.tid, parent.pid,
                       parent.tid);
    wall_clock_note_task(assembler->wall_clock, event->task.pid, event->task.tid);
}

/* The event's task has our numbers. */
static struct error *apply(struct assembler *assembler, const struct source_event *event)
{
    const struct source_task *task = &event->task;
    struct process_table *processes = &assembler->processes;
    struct books *books = &assembler->books;
    switch (event->kind) {
    case SOURCE_SAMPLE:
        return assemble_sample(assembler, event->sample, assembler_thread(assembler, task),
                               event->time_ns);
    case SOURCE_MAP:
        process_table_map(processes, task->pid, event->mapping);
        break;
    case SOURCE_FILE:
        numbered_files_define(&assembler->numbered_files, task->pid, event->file);
        break;
    case SOURCE_LOADING:
        numbered_files_hold(&assembler->numbered_files, task->pid, event->text);
        break;
    case SOURCE_FORK:
        take_fork(assembler, event);
        break;
    case SOURCE_EXEC:
        process_table_exec(processes, task->pid, event->text);
        assembler_thread(assembler, task);
        wall_clock_note_task(assembler->wall_clock, task->pid, task->pid);
        break;
    case SOURCE_RENAME:
        TRY(wall_clock_note_rename(assembler->wall_clock, task->tid, event->time_ns));
        process_table_rename(processes, task->pid, task->tid, event->text);
        break;
    case SOURCE_EXIT:
        process_table_exit(processes, task->pid, task->tid, event->time_ns);
        books->thread_exits++;
        break;
    case SOURCE_END:
    case SOURCE_KILLED:
        return assemble_end(assembler, event);
    case SOURCE_CRASH:
    case SOURCE_CRASH_UNDONE:
    case SOURCE_MARK:
        return assemble_thread_moment(assembler, event, assembler_thread(assembler, task));
    case SOURCE_LOOK:
    case SOURCE_LOOKS_END:
    case SOURCE_ROUND:
        return wall_clock_take(assembler->wall_clock, event);
    case SOURCE_LOSSES:
        enter_losses(assembler, event->losses, event->time_ns);
        break;
    case SOURCE_COUNT:
        ring_writer_set_event_counts(assembler->writer, event->count->event, event->count->count,
                                     event->count->enabled_ns, event->count->running_ns);
        break;
    case SOURCE_CPU_TIME:
        books->cpu_ns = MAX_OF(books->cpu_ns, event->cpu_ns);
        ring_writer_set_total(assembler->writer, MSHOT_TOTALS_CPU_NS, books->cpu_ns);
        break;
    case SOURCE_PROCESS_TIME:
        enter_process_time(assembler, event);
        books->timed_processes++;
        break;
    case SOURCE_GAPS:
        ledger_enter_gaps(&assembler->ledger, event->gaps);
        if (event->gaps->counted)
            close_books(assembler);
        break;
    case SOURCE_USAGE:
        ledger_enter_usage(&assembler->ledger, event->usage);
        close_books(assembler);
        break;
    case SOURCE_NOTE:
        return assemble_note(assembler, event);
    }
    return NULL;
}

struct error *assembler_take(struct assembler *assembler, const struct source_event *event)
{
    if (!event->task.pid_namespace)
        return apply(assembler, event);
    struct source_event translated = *event;
    namespaces_translate(&assembler->namespaces, assembler->options.target, &translated.task,
                         event->time_ns);
    return apply(assembler, &translated);
}

struct error *assembler_catch_up(struct assembler *assembler, uint64_t time_ns)
{
    if (time_ns >= assembler->looked_ns + LOOK_INTERVAL_NS) {
        assembler->looked_ns = time_ns;
        process_table_find_ended(&assembler->processes, time_ns);
        namespaces_forget_ended(&assembler->namespaces, assembler->options.target);
    }
    process_table_forget_exited(&assembler->processes, time_ns);
    if (assembler->kernel_names)
        TRY(kernel_names_catch_up(assembler->kernel_names, assembler->writer, false));
    return TAKE(assembler->processes.error);
}

struct error *assembler_load_process(struct assembler *assembler, pid_t pid)
{
    wall_clock_note_task(assembler->wall_clock, pid, pid);
    return process_table_load(&assembler->processes, pid);
}

const char *assembler_process_name(const struct assembler *assembler, pid_t pid)
{
    const struct process *process = map_pointer(&assembler->processes.processes, (uint64_t)pid);
    return process ? process->name : NULL;
}

const struct process *assembler_process(struct assembler *assembler, pid_t pid)
{
    return process_table_process(&assembler->processes, pid);
}

void assembler_observe(struct assembler *assembler, struct assembler_observer *observer)
{
    assembler->processes.observer = observer;
}

bool assembler_awaits_names(const struct assembler *assembler)
{
    return process_table_awaits_names(&assembler->processes);
}

void assembler_list_sampled(const struct assembler *assembler, uint64_t time_ns, pid_list *pids)
{
    for (struct map_entry *entry = NULL;
         (entry = map_next(&assembler->processes.processes, entry));) {
        const struct process *process = entry->pointer;
        if (process->last_sample_ns > time_ns)
            VEC_PUSH(pids, process->pid);
    }
}

const struct books *assembler_books(const struct assembler *assembler)
{
    return &assembler->books;
}

uint64_t assembler_zero_ns(const struct assembler *assembler)
{
    return assembler->options.zero_ns;
}

struct ring_writer *assembler_ring(const struct assembler *assembler)
{
    return assembler->writer;
}

void assembler_set_wall_time(struct assembler *assembler, uint64_t wall_ns)
{
    ring_writer_set_total(assembler->writer, MSHOT_TOTALS_WALL_NS, wall_ns);
}

/* Returns the error, if any, of storing the last names of generated code. */
static struct error *release(struct assembler *assembler)
{
    assembler->processes.observer = NULL;
    struct error *error = process_table_finish(&assembler->processes);
    module_table_deinit(&assembler->modules);
    numbered_files_deinit(&assembler->numbered_files);
    namespaces_deinit(&assembler->namespaces);
    kernel_names_free(assembler->kernel_names);
    wall_clock_free(assembler->wall_clock);
    VEC_FREE(&assembler->user_frames);
    VEC_FREE(&assembler->frames);
    free(assembler);
    return error;
}

static struct error *finish_kernel_names(struct assembler *assembler)
{
    TRY(kernel_names_catch_up(assembler->kernel_names, assembler->writer, true));
    const char *path = assembler->options.target->kernel_symbols;
    if (path && kernel_names_are_hidden(assembler->kernel_names))
        notify(assembler->options.notifier,
               "kernel functions have no names: %s hides their addresses\n"
               "  record as root, or: sudo sysctl kernel.kptr_restrict=0",
               path);
    return NULL;
}

struct error *assembler_close(struct assembler *assembler, struct ring_statistics *statistics)
{
    struct ring_writer *writer = assembler->options.writer ? NULL : assembler->writer;
    struct error *error = assembler->kernel_names ? finish_kernel_names(assembler) : NULL;
    error_keep_first(&error, ledger_store_processes(&assembler->ledger, assembler->writer));
    error_keep_first(&error, release(assembler));
    if (writer)
        error_keep_first(&error, ring_writer_close(writer, statistics));
    return error;
}

void assembler_discard(struct assembler *assembler)
{
    struct ring_writer *writer = TAKE(assembler->processes.writer);
    bool owns_writer = !assembler->options.writer;
    error_free(release(assembler));
    if (owns_writer)
        ring_writer_discard(writer);
}
