/* What the readers of a ring that is being written share. */
#ifndef FORMATS_RING_READ_LIVE_H
#define FORMATS_RING_READ_LIVE_H

#include "formats/ring/freestanding/layout.h"

/* How a host's open ring begins. The lane's records follow. */
struct live_head {
    struct mshot_ring_header ring;
    struct mshot_lane_header lane;
};

#endif
