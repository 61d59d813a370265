/* Turns the channel's requests into a descriptor that the recorder can wait on. */
#include "sampler/signal/record/doorbell.h"

#include <sys/eventfd.h>

#include "base/thread.h"

/* The program could overwrite the word, and so make us miss the order to stop. */
#define LONGEST_WAIT_NS (10 * NS_PER_SECOND)

static void *listen_for_requests(void *argument)
{
    struct doorbell *bell = argument;
    uint32_t *requests = &bell->channel->requests;
    for (uint32_t heard = 0;;) {
        uint32_t latest = __atomic_load_n(requests, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&bell->is_stopping, __ATOMIC_SEQ_CST))
            return NULL;
        if (latest != heard)
            eventfd_write(bell->fd, 1);
        heard = latest;
        system_wait(requests, heard, LONGEST_WAIT_NS);
    }
}

struct error *doorbell_init(struct doorbell *bell, struct channel *channel)
{
    *bell = (struct doorbell){.channel = channel, .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    struct error *error = bell->fd < 0 ? error_from_errno(errno, "cannot wait for samples")
                                       : thread_start(&bell->thread, listen_for_requests, bell);
    if (error && bell->fd >= 0)
        close(bell->fd);
    if (error)
        bell->channel = NULL;
    return error;
}

void doorbell_clear(const struct doorbell *bell)
{
    eventfd_t rings;
    eventfd_read(bell->fd, &rings);
}

void doorbell_deinit(struct doorbell *bell)
{
    if (!bell->channel)
        return;
    __atomic_store_n(&bell->is_stopping, true, __ATOMIC_SEQ_CST);
    __atomic_add_fetch(&bell->channel->requests, 1, __ATOMIC_SEQ_CST);
    system_wake(&bell->channel->requests);
    pthread_join(bell->thread, NULL);
    close(bell->fd);
    bell->channel = NULL;
}
