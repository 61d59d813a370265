/* Stores what happens at one moment and is no sample: marks, crashes, ends and notes. */
#include <string.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/signals.h"
#include "sampler/assembler/state.h"

static void count_crash(struct books *books, const struct ring_moment *moment)
{
    if (moment->type == MSHOT_RECORD_RECOVERY)
        books->crashes -= books->crashes > 0;
    bool is_end = moment->type == MSHOT_RECORD_EXIT && signal_is_crash(moment->signal) &&
                  moment->code == MSHOT_EXIT_BY_OTHERS;
    /* The library tells of a crash, and then the process ends of it. */
    if (is_end ? books->crashes && books->last_crash.pid == (pid_t)moment->thread->pid
               : moment->type != MSHOT_RECORD_CRASH)
        return;
    books->crashes++;
    books->last_crash.pid = (pid_t)moment->thread->pid;
    snprintf(books->last_crash.name, sizeof books->last_crash.name, "%s",
             moment->thread->process_name);
}

static struct error *store(struct assembler *assembler, const struct source_event *event,
                           struct ring_moment moment)
{
    moment.time_ns = assembler_ring_time(assembler, event->time_ns);
    assembler->books.moments += moment.type != MSHOT_RECORD_NOTE;
    count_crash(&assembler->books, &moment);
    return ring_writer_add_moment(assembler->writer, &moment);
}

static struct error *store_crash(struct assembler *assembler, const struct source_event *event,
                                 struct thread *thread)
{
    const struct source_crash *crash = event->crash;
    struct ring_register registers[UNWIND_REGISTER_COUNT];
    size_t register_count = 0;
    for (uint32_t number = 0; number < UNWIND_REGISTER_COUNT; number++)
        if (unwind_register_known(crash->registers, number))
            registers[register_count++] =
                (struct ring_register){number, crash->registers->value[number]};
    uint32_t flags = assemble_stack(assembler, thread->process, &crash->stack, event->time_ns);

    /* A signal that was sent has none, nor has a fault that the CPU reports without one. */
    bool has_address = crash->code > 0 && crash->code != SI_KERNEL;
    return store(assembler, event,
                 (struct ring_moment){.type = MSHOT_RECORD_CRASH,
                                      .thread = &thread->ring,
                                      .text = signal_name(crash->signal).text,
                                      .signal = crash->signal,
                                      .code = crash->code,
                                      .has_fault_address = has_address,
                                      .fault_address = has_address ? crash->address : 0,
                                      .pc = crash->registers->pc,
                                      .registers = registers,
                                      .register_count = register_count,
                                      .frames = assembler->frames.items,
                                      .depth = assembler->frames.count,
                                      .flags = flags});
}

struct error *assemble_thread_moment(struct assembler *assembler, const struct source_event *event,
                                     struct thread *thread)
{
    if (event->kind == SOURCE_CRASH)
        return store_crash(assembler, event, thread);
    bool is_mark = event->kind == SOURCE_MARK;
    return store(assembler, event,
                 (struct ring_moment){.type = is_mark ? MSHOT_RECORD_MARK : MSHOT_RECORD_RECOVERY,
                                      .thread = &thread->ring,
                                      .text = is_mark ? event->text : NULL});
}

/* The table of processes may have forgotten this one, so the event has its name. */
struct error *assemble_end(struct assembler *assembler, const struct source_event *event)
{
    const char *name = event->task.process_name;
    uint32_t pid = (uint32_t)event->task.pid;
    struct ring_thread thread = {.pid = pid, .tid = pid, .name = name, .process_name = name};
    struct ring_moment moment = {.type = MSHOT_RECORD_EXIT, .thread = &thread};
    AUTO_FREE char *text = NULL;
    if (event->kind == SOURCE_END && WIFSIGNALED(event->wait_status)) {
        moment.signal = WTERMSIG(event->wait_status);
        moment.code = event->signal_was_ours ? MSHOT_EXIT_BY_RECORDER : MSHOT_EXIT_BY_OTHERS;
    } else if (event->kind == SOURCE_END) {
        moment.code = WEXITSTATUS(event->wait_status);
    } else if (signal_is_crash(event->signal)) {
        moment.type = MSHOT_RECORD_CRASH;
        moment.signal = event->signal;
    } else {
        text = alloc_format("%s (process %u) was ended by %s", name, pid,
                            signal_name(event->signal).text);
        moment = (struct ring_moment){.type = MSHOT_RECORD_NOTE, .text = text};
    }
    return store(assembler, event, moment);
}

struct error *assemble_note(struct assembler *assembler, const struct source_event *event)
{
    notify(assembler->options.notifier, "%s", event->text);
    AUTO_FREE char *first_line = alloc_copy(event->text, strcspn(event->text, "\n"));
    return store(assembler, event,
                 (struct ring_moment){.type = MSHOT_RECORD_NOTE, .text = first_line});
}
