/* Answers the assembler's questions about running processes, from /proc. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "sampler/live/procfs.h"
#include "sampler/live/target.h"

enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_START_TIME = 22,
    STAT_STACK_START = 28,
    FLAG_FORKED_WITHOUT_EXEC = 0x40,
    CLOCK_SLACK_SECONDS = 2,
};

static bool is_alive(pid_t tid)
{
    return kill(tid, 0) == 0 || errno != ESRCH;
}

static bool read_memory(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    return process_vm_readv(pid, &(struct iovec){bytes, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

/* 0 if it is gone. The kernel rounds its start down to a tick, so this may be that much too long.
 */
static uint64_t age_ns(pid_t pid)
{
    uint64_t ticks;
    if (!procfs_stat_field(pid, STAT_START_TIME, &ticks))
        return 0;
    uint64_t now_ns = units_uptime_ns();
    return now_ns - MIN_OF(now_ns, ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)));
}

static struct jit_process identify(pid_t pid)
{
    long own_pid = procfs_status_number(pid, "NSpid"), owner = procfs_status_number(pid, "Uid");
    struct jit_process process = {
        .pid = pid,
        .own_pid = own_pid > 0 ? (pid_t)own_pid : pid,
        .owner = owner < 0 ? geteuid() : (uid_t)owner,
        .not_before = time(NULL) - (time_t)(age_ns(pid) / NS_PER_SECOND) - CLOCK_SLACK_SECONDS,
    };
    procfs_stat_field(pid, STAT_START_TIME, &process.start_ticks);
    jit_read_boot_id(process.boot_id);
    return process;
}

static void find_jit_map(pid_t pid, struct jit_map_place *place)
{
    AUTO_FREE char *tmp = alloc_format("/proc/%d/root/tmp", pid);
    AUTO_FREE char *link = alloc_format("/proc/%d/cwd", pid);
    char folder[PATH_MAX];
    ssize_t length = readlink(link, folder, sizeof folder);
    *place = (struct jit_map_place){
        .process = identify(pid),
        .folder = length > 0 ? alloc_copy(folder, (size_t)length) : NULL,
        .tmp_fd = procfs_has_own_tmp(pid) ? open(tmp, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1,
    };
    /* An orphan has another parent, which runs another program. */
    uint64_t parent, flags, stack, parent_stack;
    if (procfs_stat_field(pid, STAT_FLAGS, &flags) && (flags & FLAG_FORKED_WITHOUT_EXEC) &&
        procfs_stat_field(pid, STAT_PARENT, &parent) &&
        procfs_stat_field(pid, STAT_STACK_START, &stack) &&
        procfs_stat_field((pid_t)parent, STAT_STACK_START, &parent_stack) && stack &&
        stack == parent_stack)
        place->parent = identify((pid_t)parent);
}

static bool is_in_namespace(pid_t pid, uint32_t pid_namespace)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/ns/pid", pid);
    struct stat status;
    return stat(path, &status) == 0 && (uint32_t)status.st_ino == pid_namespace;
}

/* A process that began later has the number, or the whole namespace's inode, of one that ended. */
static pid_t find_process(uint32_t pid_namespace, pid_t inner_pid, uint64_t time_ns)
{
    uint64_t now_ns = units_now_ns();
    AUTO_VEC pid_list pids = {0};
    error_free(procfs_list_processes(&pids));
    for (size_t i = pids.count; i-- > 0;) {
        pid_t pid = pids.items[i];
        if (is_in_namespace(pid, pid_namespace) && procfs_status_number(pid, "NSpid") == inner_pid)
            return time_ns + age_ns(pid) >= now_ns ? pid : 0;
    }
    return 0;
}

static pid_t find_thread(pid_t pid, pid_t inner_tid)
{
    AUTO_VEC pid_list tids = {0};
    error_free(procfs_list_threads(pid, &tids));
    for (size_t i = tids.count; i-- > 0;)
        if (procfs_status_number(tids.items[i], "NSpid") == inner_tid)
            return tids.items[i];
    return 0;
}

const struct target live_processes = {
    .list_mappings = procfs_read_maps,
    .list_threads = procfs_list_threads,
    .thread_name = procfs_thread_name,
    .is_alive = is_alive,
    .read_memory = read_memory,
    .find_jit_map = find_jit_map,
    .find_process = find_process,
    .find_thread = find_thread,
};
