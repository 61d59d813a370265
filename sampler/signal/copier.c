/* Hands a sampled process a copy of the ring. */
#include "sampler/signal/copier.h"

#include <sys/shm.h>

#include "base/cleanup.h"

static ssize_t append(void *cookie, const char *bytes, size_t size)
{
    struct ring_copy *copy = ((struct copier *)cookie)->growing;
    if (size > copy->mapped_bytes - sizeof(*copy) - copy->size)
        return 0;
    memcpy(copy->bytes + copy->size, bytes, size);
    copy->size += size;
    return (ssize_t)size;
}

void copier_init(struct copier *copier, bool is_shared)
{
    *copier = (struct copier){
        .is_shared = is_shared,
        .stream = fopencookie(copier, "w", (cookie_io_functions_t){.write = append}),
    };
    if (copier->stream)
        setvbuf(copier->stream, NULL, _IONBF, 0);
}

static bool fill(struct copier *copier, struct ring_copy *copy, struct ring_writer *writer)
{
    if (!copy || !copier->stream)
        return false;
    copier->growing = copy;
    clearerr(copier->stream);
    struct error *error = ring_writer_copy(writer, copier->stream);
    bool filled = !error && !ferror(copier->stream);
    error_free(error);
    return filled;
}

void copier_offer(struct copier *copier, struct channel *channel, struct ring_writer *writer)
{
    /* A closed copy has the open block compressed, and is otherwise the file. */
    size_t room = ring_writer_statistics(writer).bytes + SMALLEST_PAGE_BYTES;
    uint64_t handle;
    struct ring_copy *copy = channel_new_copy(copier->is_shared, room, &handle);
    if (!fill(copier, copy, writer)) {
        channel_release_copy(copy);
        return;
    }
    uint64_t unclaimed = __atomic_exchange_n(&channel->copy, handle, __ATOMIC_ACQ_REL);
    if (copier->is_shared) {
        shmdt(copier->latest);
        copier->latest = copy;
    } else {
        channel_release_copy((struct ring_copy *)unclaimed);
    }
}

void copier_deinit(struct copier *copier)
{
    cleanup_fclose(&copier->stream);
    if (copier->latest)
        shmdt(copier->latest);
}
