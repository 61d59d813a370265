/* The part of the channel that signal handlers use: asking the collector, and waiting for it. */
#include "sampler/signal/channel.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#define LOOK_AGAIN_NS (20 * NS_PER_MS)

/* A robust mutex begins with the word in which the kernel expects its holder. */
static uint32_t collectors_thread(const struct channel *channel)
{
    return __atomic_load_n((const uint32_t *)&channel->collector, __ATOMIC_ACQUIRE) &
           FUTEX_TID_MASK;
}

bool channel_is_open(const struct channel *channel)
{
    return collectors_thread(channel);
}

uint32_t channel_own_namespace(void)
{
    struct stat status;
    return syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0) == 0 ? status.st_ino
                                                                                   : 0;
}

/* The kernel gives 0 as the segment's creator to a process whose namespace does not hold it. */
static bool sees_collector(const struct channel *channel)
{
    struct shmid_ds status;
    return syscall(SYS_shmctl, channel->segment, IPC_STAT, &status) != 0 || status.shm_cpid;
}

struct queue_process channel_identify(struct channel *channel)
{
    struct queue_process process = {.pid = getpid()};
    if (!channel->is_shared)
        return process;
    uint32_t own = channel_own_namespace();
    if (own && channel->pid_namespace ? own == channel->pid_namespace : sees_collector(channel))
        return process;
    process.pid_namespace = own ? own : UINT32_MAX;
    process.serial = __atomic_add_fetch(&channel->serials, 1, __ATOMIC_RELAXED);
    return process;
}

/* A tracer's stop does not count, since strace makes one at every call. Only a process that shares
 * the collector's numbers can tell. */
static bool collector_is_stopped(const struct channel *channel)
{
    if (!channel->is_shared || channel_own_namespace() != channel->pid_namespace)
        return false;
    char path[PROC_PATH_BYTES], status[64];
    int fd = syscall(SYS_openat, AT_FDCWD,
                     system_numbered_path(path, "/proc/", collectors_thread(channel), "/stat"),
                     O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    long end = syscall(SYS_read, fd, status, sizeof(status));
    syscall(SYS_close, fd);
    /* The state follows the name, which is in parentheses and may contain them. */
    while (end >= 3 && status[end - 3] != ')')
        end--;
    return end >= 3 && status[end - 1] == 'T';
}

void channel_announce(struct channel *channel, bool is_urgent)
{
    /* Either the collector sees our record after it has said that it sleeps, or we see that. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    uint32_t wakeup = __atomic_load_n(&channel->wakeup, __ATOMIC_RELAXED);
    if (wakeup == CHANNEL_WAKE_NEVER || (wakeup == CHANNEL_WAKE_IF_URGENT && !is_urgent))
        return;
    __atomic_store_n(&channel->wakeup, CHANNEL_WAKE_IF_URGENT, __ATOMIC_SEQ_CST);
    __atomic_add_fetch(&channel->requests, 1, __ATOMIC_SEQ_CST);
    system_wake(&channel->requests);
}

bool channel_flush(struct channel *channel, uint64_t limit_ns)
{
    uint64_t deadline = units_now_ns() + limit_ns;
    uint32_t request = __atomic_add_fetch(&channel->requests, 1, __ATOMIC_SEQ_CST);
    system_wake(&channel->requests);
    for (;;) {
        uint32_t answers = __atomic_load_n(&channel->answers, __ATOMIC_ACQUIRE);
        if ((int32_t)(answers - request) >= 0)
            return true;
        if (!channel_is_open(channel) || collector_is_stopped(channel) ||
            (answers == channel->overdue_answers && limit_ns <= channel->overdue_ns))
            return false;
        if (units_now_ns() > deadline) {
            channel->overdue_ns = limit_ns;
            channel->overdue_answers = answers;
            return false;
        }
        system_wait(&channel->answers, answers, LOOK_AGAIN_NS);
    }
}

static struct ring_copy *take_copy(struct channel *channel, uint64_t handle)
{
    if (!channel->is_shared)
        return (struct ring_copy *)handle;
    void *copy = shmat((int)(handle - 1), NULL, SHM_RDONLY);
    return copy == (void *)-1 ? NULL : copy;
}

struct ring_copy *channel_fetch_copy(struct channel *channel, uint64_t limit_ns)
{
    /* Another thread or process that asks at the same time may take it first. */
    for (int attempts = 4; attempts; attempts--) {
        __atomic_store_n(&channel->wants_copy, true, __ATOMIC_SEQ_CST);
        if (!channel_flush(channel, limit_ns))
            break;
        uint64_t handle = __atomic_exchange_n(&channel->copy, 0, __ATOMIC_ACQUIRE);
        struct ring_copy *copy = handle ? take_copy(channel, handle) : NULL;
        if (copy)
            return copy;
    }
    return NULL;
}

void channel_release_copy(struct ring_copy *copy)
{
    if (copy)
        munmap(copy, copy->mapped_bytes);
}
