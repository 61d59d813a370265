/* Follows a firmware's ring through copies of it, and gives each sample and moment once. */
#ifndef SAMPLER_GDB_WATCH_H
#define SAMPLER_GDB_WATCH_H

#include "base/error.h"
#include "base/map.h"
#include "formats/profile/profile.h"

/* A zeroed one has seen nothing. */
struct ring_watch {
    struct map writers; /* a struct watched_writer for each */
    uint64_t lost;      /* overwritten between two copies */
    uint32_t power_losses;
    size_t waiting_crash_bytes;

    /* Of the last copy: its new samples, and all that it holds of its newest run. */
    uint64_t fresh, held;
};

/* Embed it to keep state. */
struct watch_receiver {
    /* The profile has one source, which is what is new in one block. They come in order of runs. */
    struct error *(*take)(struct watch_receiver *self, struct profile *profile);
};

/* Bytes that hold no ring of that build, as before the firmware has started, give nothing. */
struct error *ring_watch_update(struct ring_watch *watch, const void *bytes, size_t size,
                                const struct build_id *build, bool is_last,
                                struct watch_receiver *receiver) MUST_USE;
void ring_watch_deinit(struct ring_watch *watch);

#endif
