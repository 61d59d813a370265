/* Makes the samples of a wall-clock event: from the looks that a source takes at threads, and from
 * the samples of a CPU clock, which give the stacks of those that run. */
#ifndef SAMPLER_ASSEMBLER_WALL_CLOCK_H
#define SAMPLER_ASSEMBLER_WALL_CLOCK_H

#include "sampler/assembler/assembler.h"

#define WALL_CLOCK_NO_EVENT UINT32_MAX

struct wall_clock;

struct wall_clock_options {
    uint32_t event;
    /* Whose samples are the running threads': the same event, a CPU clock that is also recorded for
     * itself, or WALL_CLOCK_NO_EVENT. */
    uint32_t clock_event;
    bool clock_is_by_cpu;
};

typedef VEC(struct source_task) task_list;

/* For the source that looks. The assembler takes SOURCE_LOOK and the like only after the first. */

void assembler_begin_wall_clock(struct assembler *assembler,
                                const struct wall_clock_options *options);

/* Replaces `tasks` with those that events have told of since the last call, by their numbers only.
 * The source answers each with a look, or with SOURCE_LOOKS_END. */
void assembler_take_newcomers(struct assembler *assembler, task_list *tasks);

/* Gives a look its stack, so that a source can try again with a longer copy or newer mappings.
 * The frames are valid until the next call. */
struct source_stack assembler_walk_copy(struct assembler *assembler, const struct source_task *task,
                                        const struct stack_copy *copy, uint64_t time_ns);

/* Asks the target for the mappings of a process that no event tells them of. */
void assembler_reload_mappings(struct assembler *assembler, const struct source_task *task);

/* For the assembler's own files. */

struct error *wall_clock_take(struct wall_clock *wall, const struct source_event *event) MUST_USE;
void wall_clock_note_task(struct wall_clock *wall, pid_t pid, pid_t tid); /* NULL is allowed */

struct error *wall_clock_note_rename(struct wall_clock *wall, pid_t tid,
                                     uint64_t time_ns) MUST_USE; /* likewise */

/* Stores the sample as it is, or as wall-clock time, or both. */
struct error *wall_clock_take_sample(struct wall_clock *wall, struct ring_sample *sample) MUST_USE;

void wall_clock_free(struct wall_clock *wall); /* NULL is allowed */

#endif
