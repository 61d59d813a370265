/* Shows the tasks of many modules as one, since together they can be slow when none is alone. */
#ifndef SYMBOLIZER_PROGRESS_H
#define SYMBOLIZER_PROGRESS_H

#include "base/notifier.h"

struct progress {
    struct notifier notifier; /* for the parts to use */
    struct notifier *outer;
    size_t done, part, total;
};

void progress_init(struct progress *progress, struct notifier *outer);

/* The parts add up to `total`. Each call ends the part before it, and a part of 0 ends the last. */
void progress_begin(struct progress *progress, size_t total);
void progress_next_part(struct progress *progress, size_t part);

#endif
