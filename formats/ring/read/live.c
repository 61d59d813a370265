/* Takes a consistent copy of a recording that may be changing. */
#include "formats/ring/reader.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/ring/freestanding/lane.h"
#include "formats/ring/read/live.h"
#include "formats/ring/writer.h"

enum {
    ATTEMPTS = 12,
    PAUSE_US = 20000
};

/* Whether the writer may have moved a block while `bytes` were read. Rows that it only appended
 * do no harm, unless the lane's header was caught between two of its stores. */
static bool was_disturbed(int fd, const struct buffer *bytes)
{
    struct live_head before, after;
    if (bytes->size < sizeof before || !ring_has_signature(bytes->data, bytes->size) ||
        pread(fd, &after, sizeof after, 0) != sizeof after)
        return false;
    memcpy(&before, bytes->data, sizeof before);
    if (memcmp(&before.ring, &after.ring, sizeof before.ring) != 0 ||
        before.ring.state == mshot_le32(MSHOT_RING_CLOSING))
        return true;
    if (before.lane.magic != mshot_le32(MSHOT_MAGIC_LANE) ||
        memcmp(&before.lane, &after.lane, sizeof before.lane) == 0)
        return false;
    size_t size = mshot_lane_committed_bytes(&before.lane);
    return before.lane.id.sequence != after.lane.id.sequence ||
           size > bytes->size - sizeof before ||
           mshot_checksum(MSHOT_CHECKSUM_START, bytes->data + offsetof(struct live_head, lane.id),
                          sizeof before.lane.id + size) !=
               mshot_le32(before.lane.checksums[mshot_le32(before.lane.commit) & 1]);
}

struct error *ring_read_fd(int fd, const char *name, struct buffer *bytes)
{
    for (int attempt = 1;; attempt++) {
        if (lseek(fd, 0, SEEK_SET) == 0)
            bytes->size = 0;
        TRY(file_read_fd(fd, name, RING_MAX_CAPACITY, bytes));
        if (attempt == ATTEMPTS || !was_disturbed(fd, bytes))
            return NULL;
        if (attempt > ATTEMPTS / 3)
            usleep(PAUSE_US);
    }
}
