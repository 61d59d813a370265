/* What the readers of a ring that is being written share. */
#ifndef FORMATS_RING_READ_LIVE_H
#define FORMATS_RING_READ_LIVE_H

#include <pthread.h>

#include "formats/ring/scan.h"

/* How a host's open ring begins. The lane's records follow. */
struct live_head {
    struct mshot_ring_header ring;
    struct mshot_lane_header lane;
};

/* Fetches the blocks that a scan left in its file, wherever the writer has moved them since. */
struct live_file {
    const struct ring_scan *scan;
    pthread_mutex_t lock;
    struct ring_scan later; /* made when a block was last missed */
};

void live_file_init(struct live_file *file, const struct ring_scan *scan);
void live_file_deinit(struct live_file *file);

/* Like ring_scan_fetch(). Any thread may call it. */
bool live_file_fetch(struct live_file *file, const struct ring_block *block, struct buffer *bytes,
                     bool *was_overwritten);

#endif
