/* The machine that we run on, as the assembler's target. */
#ifndef SAMPLER_LIVE_TARGET_H
#define SAMPLER_LIVE_TARGET_H

#include "sampler/assembler/target.h"

/* Knows its processes, and opens none of their files: for the library, inside a program. */
extern const struct target live_processes;

struct live_target {
    struct target target;
    struct build_cache *cache;
    bool lacked_descriptors; /* so some file that is there could not be opened */
};

/* Also finds the files that they map. `cache` keeps the sampled ones; it stays the caller's, and
 * may be NULL. */
void live_target_init(struct live_target *live, struct build_cache *cache);

#endif
