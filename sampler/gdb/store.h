/* Puts what a board gave into a host's ring, with each frame in the image that holds it. */
#ifndef SAMPLER_GDB_STORE_H
#define SAMPLER_GDB_STORE_H

#include "formats/profile/profile.h"
#include "formats/ring/writer.h"
#include "unwind/firmware/stack.h"

struct board_store {
    struct ring_writer *ring; /* the caller's, who opens it before anything is stored */
    const struct firmware_image *image;
    VEC(struct stored_image) images;
    VEC(struct ring_thread *) tasks;
    VEC(struct ring_frame) frames;
    struct ring_symbol sides[2]; /* of TrustZone */

    /* The board's runs follow one another on one timeline. */
    bool has_run;
    uint64_t run, shift_ns, last_ns;
};

void board_store_init(struct board_store *store, const struct firmware_image *image);
void board_store_deinit(struct board_store *store); /* a zeroed one is allowed */

/* A sample that was taken by halting. */
struct error *board_store_stack(struct board_store *store, const struct firmware_stack *stack,
                                uint64_t time_ns, uint64_t weight) MUST_USE;

/* The samples and moments of one source, whose stacks have been repaired. */
struct error *board_store_profile(struct board_store *store, const struct profile *profile,
                                  uint32_t power_losses) MUST_USE;

struct error *board_store_note(struct board_store *store, const char *text) MUST_USE;

#endif
