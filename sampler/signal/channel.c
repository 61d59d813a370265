/* Making, finding and ending the memory that sampled processes share with their collector. */
#include "sampler/signal/channel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "base/alloc.h"
#include "base/hash.h"

#define NOT_ATTACHED ((void *)-1)

/* Linux lets others attach a segment that is already marked for removal, so none is left behind. */
static void *new_segment(size_t size, int *id)
{
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (*id < 0)
        return NULL;
    void *memory = shmat(*id, NULL, 0);
    KEEP_ERRNO;
    shmctl(*id, IPC_RMID, NULL);
    return memory == NOT_ATTACHED ? NULL : memory;
}

static void *new_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Most of it is never touched, and should cost nothing: neither huge pages nor room in a core. */
static struct channel *keep_sparse(struct channel *channel)
{
    madvise(channel, sizeof(*channel), MADV_NOHUGEPAGE);
    madvise(channel, sizeof(*channel), MADV_DONTDUMP);
    return channel;
}

struct error *channel_create(struct channel **channel, char **address)
{
    return channel_create_larger(channel, sizeof(**channel), address);
}

struct error *channel_create_larger(struct channel **channel, size_t size, char **address)
{
    int id = 0;
    *channel = address ? new_segment(size, &id) : new_memory(size);
    if (!*channel)
        return error_from_errno(errno, "cannot make %smemory for the samples",
                                address ? "System V shared " : "");
    keep_sparse(*channel)->is_shared = address;
    (*channel)->token = hash_u64(units_now_ns() ^ (uint64_t)getpid() << 40);
    (*channel)->segment = id;
    (*channel)->pid_namespace = channel_own_namespace();
    if (address)
        *address = alloc_format("%d-%" PRIx64, id, (*channel)->token);
    return NULL;
}

void channel_unmap(struct channel *channel)
{
    munmap(channel, sizeof(*channel));
}

void channel_open(struct channel *channel)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&channel->collector, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_mutex_lock(&channel->collector);
}

void channel_close(struct channel *channel)
{
    pthread_mutex_unlock(&channel->collector);
    system_wake(&channel->answers);
}

struct ring_copy *channel_new_copy(bool is_shared, size_t size, uint64_t *handle)
{
    int id = 0;
    size += sizeof(struct ring_copy);
    struct ring_copy *copy = is_shared ? new_segment(size, &id) : new_memory(size);
    if (copy)
        copy->mapped_bytes = size;
    *handle = is_shared ? (uint64_t)id + 1 : (uintptr_t)copy;
    return copy;
}

struct channel *channel_join(const char *address)
{
    char *rest;
    int id = (int)strtol(address, &rest, 10);
    struct shmid_ds status;
    if (*rest != '-' || shmctl(id, IPC_STAT, &status) < 0 ||
        status.shm_segsz != sizeof(struct channel))
        return NULL;
    struct channel *channel = shmat(id, NULL, 0);
    if (channel == NOT_ATTACHED)
        return NULL;
    if (channel->token == strtoull(rest + 1, NULL, 16) && channel_is_open(channel))
        return keep_sparse(channel);
    channel_unmap(channel);
    return NULL;
}
