/* Adds the content of blocks to a profile, turning each block's own numbers into the profile's. */
#ifndef FORMATS_RING_LOADER_H
#define FORMATS_RING_LOADER_H

#include "base/map.h"
#include "formats/profile/profile.h"
#include "formats/ring/codec/content.h"
#include "formats/ring/read/waits.h"

/* Frames from `base` on stand for addresses from `origin` on. */
struct region {
    uint64_t base, size, origin;
    uint32_t module;
    struct profile_line symbol; /* its function is 0 for a whole module */
};

struct late_symbol {
    uint64_t start, size;
    uint32_t module;
    struct profile_line line;
};

struct loaded_event {
    bool defined, is_wall_clock;
    uint32_t number; /* in the profile */
    uint64_t period, count, enabled_ns, running_ns;
};

struct loader {
    struct profile *profile; /* its last source is the one being read */
    struct loaded_event events[MSHOT_MAX_EVENTS];
    VEC(struct late_symbol) late_symbols;
    struct module_description firmware; /* if its path is set, for every module of size 0 */
    bool has_data;                      /* some sample has a data address */

    /* Of the run at hand. */
    uint32_t run;               /* as a thread's */
    struct balance balance;     /* the latest */
    struct profile_run *listed; /* its entry in the source, or NULL */

    /* Of the block at hand. */
    int64_t shift_ns; /* added to every time; the reader sets it */
    uint64_t clock_hz, base_time, frame_mask;
    uint64_t tick_ns;           /* or 0, if that is no whole number */
    VEC(struct region) regions; /* by base */
    struct region rest;         /* for the frames of no region */
    struct map threads;         /* key to number */
    VEC(uint32_t) stacks;       /* node to stack */
    struct block_waits waits;
};

/* A time before the calendar's 0 is 0. */
static inline uint64_t time_shifted(uint64_t time_ns, int64_t shift_ns)
{
    return shift_ns < 0 && time_ns < -(uint64_t)shift_ns ? 0 : time_ns + (uint64_t)shift_ns;
}

/* A device knows only its build ID. An annex may say which file that is: look there first. */
void loader_find_firmware(struct loader *loader, const struct content *annex);

/* Leaves out the block's first `skip` samples, but for what they have grown since `waits.given`. */
void loader_add_block(struct loader *loader, const struct content *content, size_t skip);

/* The blocks from here on are of another of a host's runs, whose counts begin at 0. */
void loader_begin_run(struct loader *loader, uint32_t run);

/* Applies what holds across blocks, and releases the loader. */
void loader_finish(struct loader *loader);

/* Shared by the files that read each kind of record. */
const char *loader_text(struct loader *loader, struct cursor bytes);
const char *loader_name(struct loader *loader, struct cursor bytes);
uint32_t loader_location(struct loader *loader, uint64_t frame);
uint32_t loader_thread(struct loader *loader, uint64_t key);
uint64_t loader_time_ns(const struct loader *loader, uint64_t ticks);
void loader_add_moment(struct loader *loader, const struct content_record *record);
void loader_add_balance(struct loader *loader, const struct content_record *record);
void loader_end_balance(struct loader *loader);
void loader_add_image(struct loader *loader, const struct content_record *record);
void loader_add_lines(struct loader *loader, const struct content_record *record);

#endif
