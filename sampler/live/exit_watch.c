/* Learns when and how a process that is not our child ends. */
#include "sampler/live/exit_watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/cleanup.h"

/* struct pidfd_info and PIDFD_GET_INFO, which older kernel headers lack. */
struct process_facts {
    uint64_t mask, cgroup;
    uint32_t identities[11];
    int32_t wait_status;
};
#define GET_PROCESS_FACTS _IOWR(0xff, 11, struct process_facts)

enum {
    FACT_EXIT = 1 << 3,
    STAT_EXIT_CODE = 52,
};

void exit_watch_init(struct exit_watch *watch, pid_t pid)
{
    *watch = (struct exit_watch){pid, (int)syscall(SYS_pidfd_open, pid, 0)};
}

void exit_watch_deinit(struct exit_watch *watch)
{
    cleanup_close(&watch->pidfd);
    watch->pidfd = -1;
}

bool exit_watch_has_ended(const struct exit_watch *watch)
{
    if (watch->pidfd < 0)
        return kill(watch->pid, 0) != 0 && errno == ESRCH;
    return poll(&(struct pollfd){watch->pidfd, POLLIN, 0}, 1, 0) > 0;
}

static bool read_collected_status(const struct exit_watch *watch, int *wait_status)
{
    struct process_facts facts = {.mask = FACT_EXIT};
    if (ioctl(watch->pidfd, GET_PROCESS_FACTS, &facts) != 0 || !(facts.mask & FACT_EXIT))
        return false;
    *wait_status = facts.wait_status;
    return true;
}

bool exit_watch_status(const struct exit_watch *watch, int *wait_status)
{
    if (read_collected_status(watch, wait_status))
        return true;
    uint64_t code = 0;
    bool zombie = procfs_stat_field(watch->pid, STAT_EXIT_CODE, &code);
    *wait_status = (int)code;
    /* It may have been collected in the meantime. */
    return read_collected_status(watch, wait_status) || zombie;
}
