/* A process's command line and cgroup. No event tells them, so the target is asked while the
 * process is there: at its exec, and again when it is sampled. */
#ifndef SAMPLER_ASSEMBLER_IDENTITY_H
#define SAMPLER_ASSEMBLER_IDENTITY_H

#include "formats/ring/writer.h"

struct process;

/* A zeroed one knows nothing. */
struct identity {
    struct ring_identity ring;
    bool was_answered;
    unsigned reviews;
    uint64_t review_ns; /* the time from which a sample is reason to ask again */
};

/* Asks the target, unless it has answered for this program. */
void identity_learn(struct process *process);

/* Before a sample is stored. A server's workers change their command line just after the fork, and
 * a service is moved to its cgroup then. */
void identity_review(struct process *process, uint64_t time_ns);

/* The process has a new name, which may be the only sign of an exec. The reviews begin again. */
void identity_doubt(struct identity *identity);

void identity_inherit(struct identity *child, const struct identity *parent);
void identity_deinit(struct identity *identity);

#endif
