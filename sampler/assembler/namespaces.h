/* Gives the threads of other PID namespaces the numbers that they have in ours, so that the first
 * process of one container is told from that of the next. */
#ifndef SAMPLER_ASSEMBLER_NAMESPACES_H
#define SAMPLER_ASSEMBLER_NAMESPACES_H

#include "base/map.h"
#include "sampler/assembler/target.h"

/* A process that was gone before we could look for it is numbered from here. No real one is. */
#define FIRST_STAND_IN_PID 1000000000

/* A zeroed one knows no thread. */
struct namespaces {
    struct map numbers;
};

/* Leaves a task of our own namespace as it is. */
void namespaces_translate(struct namespaces *namespaces, const struct target *target,
                          struct source_task *task, uint64_t time_ns);

/* Forgets those that are gone and were not translated since the last call. */
void namespaces_forget_ended(struct namespaces *namespaces, const struct target *target);

void namespaces_deinit(struct namespaces *namespaces);

#endif
