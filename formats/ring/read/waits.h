/* How long those of a block's waits lasted that had not ended when they were stored. */
#ifndef FORMATS_RING_READ_WAITS_H
#define FORMATS_RING_READ_WAITS_H

#include "base/map.h"
#include "formats/profile/profile.h"
#include "formats/ring/codec/content.h"

/* A zeroed one is empty. */
struct block_waits {
    struct waits_progress all;
    struct waits_progress given; /* what a follower had of this block before */
    struct map ends;             /* by sample: an index into `periods` */
    VEC(uint64_t) periods;
};

/* As its row has it. */
struct stored_wait {
    size_t index; /* among the block's samples */
    uint64_t time_ns, period_ns, periods;
};

void block_waits_read(struct block_waits *waits, const struct content *content);
void block_waits_deinit(struct block_waits *waits);

/* Its length, going by the block's first `ends` ends and by waits that go on until `until_ns`. */
uint64_t block_waits_periods(const struct block_waits *waits, const struct stored_wait *wait,
                             size_t ends, uint64_t until_ns);

#endif
