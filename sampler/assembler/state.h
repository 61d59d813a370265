/* What the assembler's own files share. */
#ifndef SAMPLER_ASSEMBLER_STATE_H
#define SAMPLER_ASSEMBLER_STATE_H

#include "sampler/assembler/assembler.h"
#include "sampler/assembler/kernel_names.h"
#include "sampler/assembler/ledger.h"
#include "sampler/assembler/namespaces.h"
#include "sampler/assembler/numbered_files.h"
#include "sampler/assembler/process.h"
#include "sampler/assembler/wall_clock.h"

struct assembler {
    struct assembler_options options;
    struct ring_writer *writer;
    struct books books;
    struct ledger ledger;

    struct module_table modules;
    struct numbered_files numbered_files;
    struct process_table processes;
    struct namespaces namespaces;
    struct kernel_names *kernel_names; /* NULL if no event counts the kernel */
    struct wall_clock *wall_clock;     /* NULL without that event */
    uint64_t looked_ns;                /* when we last looked for ended threads */

    /* Of the stack in hand, innermost first. */
    VEC(struct unwind_frame) user_frames;
    VEC(struct ring_frame) frames;
};

static inline uint64_t assembler_ring_time(const struct assembler *assembler, uint64_t time_ns)
{
    return time_ns - MIN_OF(time_ns, assembler->options.zero_ns);
}

/* assembler.c: never NULL. The task has our numbers. */
struct thread *assembler_thread(struct assembler *assembler, const struct source_task *task);

/* stacks.c: puts the whole stack in `assembler->frames`, and returns its enum mshot_sample_flag.
 * The frames are valid until the next event. */
uint32_t assemble_stack(struct assembler *assembler, struct process *process,
                        const struct source_stack *stack, uint64_t time_ns);

/* stacks.c */
struct error *assemble_sample(struct assembler *assembler, const struct source_sample *sample,
                              struct thread *thread, uint64_t time_ns) MUST_USE;

/* stacks.c: enters it in the books, and stores it. */
struct error *assemble_row(struct assembler *assembler, const struct ring_sample *sample) MUST_USE;

/* moments.c: for a mark, a crash or its undoing; for the end of a process; and for a note. */
struct error *assemble_thread_moment(struct assembler *assembler, const struct source_event *event,
                                     struct thread *thread) MUST_USE;
struct error *assemble_end(struct assembler *assembler, const struct source_event *event) MUST_USE;
struct error *assemble_note(struct assembler *assembler, const struct source_event *event) MUST_USE;

#endif
