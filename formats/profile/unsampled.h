/* The verdict on CPU time, or on counted events, that no sample stands for. The recorder and every
 * reader give it in the same words. */
#ifndef FORMATS_PROFILE_UNSAMPLED_H
#define FORMATS_PROFILE_UNSAMPLED_H

#include "base/buffer.h"
#include "base/units.h"
#include "formats/ring/description.h"

/* A balance, and what it takes to judge it. */
struct unsampled {
    struct balance balance;
    bool is_time;
    uint64_t period; /* what one sample stands for, on average */
};

/* `samples` are all that were taken. */
struct unsampled unsampled_of(const struct balance *balance, const struct event_description *event,
                              uint64_t samples);

/* What was added between two readings of one recording. */
struct unsampled unsampled_since(const struct unsampled *now, const struct unsampled *then);

/* All but the kernel time that is left out on purpose, and whether that is enough for a caution. */
uint64_t unsampled_in_doubt(const struct unsampled *unsampled);
bool unsampled_is_notable(const struct unsampled *unsampled);

/* Appends such as "480 ms (48.0%) of the CPU time unsampled (brief threads)". */
void unsampled_describe(const struct unsampled *unsampled, struct buffer *out);

/* Appends `before` and such as "12 ms (1.2%) of the CPU time in the kernel, not counted", if there
 * was any. That is no caution. */
bool unsampled_describe_kernel(const struct unsampled *unsampled, const char *before,
                               struct buffer *out);

/* The parts of what is unsampled: one for each enum mshot_unsampled_cause, and last the rest. */
#define UNSAMPLED_PARTS (MSHOT_UNSAMPLED_CAUSES + 1)

struct unsampled_part {
    const char *key, *label; /* for JSON, and for people */
    const char *advice;      /* NULL if there is none, or the route has given it */
    uint64_t amount;
};

struct unsampled_part unsampled_part(const struct unsampled *unsampled, size_t index);
struct unsampled_part unsampled_largest_doubt(const struct unsampled *unsampled);

/* "1.20 s", or "1,200". */
struct units_text unsampled_amount(const struct unsampled *unsampled, uint64_t amount);

#endif
