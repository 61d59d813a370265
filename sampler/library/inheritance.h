/* The next program inherits the mask and the ignored signals that the kernel has, which differ from
 * those that this program has set. Around an exec or a spawn they are made the same. Both
 * functions keep errno, and may run in the child of a vfork. */
#ifndef SAMPLER_LIBRARY_INHERITANCE_H
#define SAMPLER_LIBRARY_INHERITANCE_H

#include "kernel-shim/linux/signal/actions.h"
#include "kernel-shim/linux/signal/masks.h"
#include "sampler/library/late_start.h"

struct inheritance {
    signal_bits blocked;
    bool ignores_samples;
};

static inline struct inheritance inheritance_begin(void)
{
    KEEP_ERRNO;
    late_start_end();
    return (struct inheritance){.ignores_samples = actions_begin_ignoring(),
                                .blocked = masks_block_hidden()};
}

static inline void inheritance_end(const struct inheritance *inheritance)
{
    KEEP_ERRNO;
    if (inheritance->ignores_samples)
        actions_end_ignoring();
    masks_reopen(inheritance->blocked);
}

#endif
