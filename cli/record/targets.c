/* The processes whose end is the end of a recording. */
#include "cli/record/targets.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/units.h"

void targets_attach(struct targets *targets, const pid_list *pids)
{
    VEC_FOREACH(pid, pids) {
        struct attached_process process = {0};
        exit_watch_init(&process.watch, *pid);
        procfs_thread_name(*pid, *pid, process.name);
        VEC_PUSH(&targets->attached, process);
    }
    if (!pids->count || (targets->ends_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return;
    targets->has_ends_fd = true;
    VEC_FOREACH(process, &targets->attached)
        targets->has_ends_fd &= epoll_ctl(targets->ends_fd, EPOLL_CTL_ADD, process->watch.pidfd,
                                          &(struct epoll_event){.events = EPOLLIN}) == 0;
    if (!targets->has_ends_fd)
        close(targets->ends_fd);
}

int targets_fd(const struct targets *targets)
{
    return targets->has_ends_fd ? targets->ends_fd : -1;
}

void targets_deinit(struct targets *targets)
{
    if (targets->has_ends_fd)
        close(targets->ends_fd);
    launcher_deinit(&targets->command);
    VEC_FOREACH(process, &targets->attached)
        exit_watch_deinit(&process->watch);
    VEC_FREE(&targets->attached);
}

static struct error *emit_end(struct assembler *assembler, pid_t pid, const char *name,
                              int wait_status, bool signal_was_ours)
{
    struct source_event event = {SOURCE_END, units_now_ns(), .task = {pid, .process_name = name},
                                 .wait_status = wait_status, .signal_was_ours = signal_was_ours};
    return assembler ? assembler_take(assembler, &event) : NULL;
}

void targets_read_queued_time(struct targets *targets)
{
    /* "TIME-ON-A-CPU TIME-IN-THE-QUEUE SLICES" */
    AUTO_FREE char *times =
        targets->command_runs ? procfs_read(targets->command.pid, "schedstat") : NULL;
    if (times)
        targets->command_queued_ns = strtoull(strchrnul(times, ' '), NULL, 10);
}

struct error *targets_check_command(struct targets *targets, struct assembler *assembler)
{
    pid_t pid = targets->command.pid;
    siginfo_t ended = {0};
    if (!targets->command_runs ||
        waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || !ended.si_pid)
        return NULL;

    /* Until it is collected, /proc still knows it. */
    process_time_read(pid, &targets->command_time);
    targets_read_queued_time(targets);

    int wait_status = 0;
    struct rusage usage = {0};
    wait4(pid, &wait_status, 0, &usage);
    targets->command_runs = false;
    targets->command_status = launcher_exit_status(wait_status);
    targets->command_signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    uint64_t user_ns = units_timeval_ns(usage.ru_utime);
    uint64_t system_ns = units_timeval_ns(usage.ru_stime);
    targets->command_usage = (struct source_usage){user_ns + system_ns, user_ns, system_ns};
    return emit_end(assembler, pid, targets->command_time.name, wait_status,
                    sigismember(&targets->sent, targets->command_signal) == 1);
}

struct error *targets_check_attached(struct targets *targets, struct assembler *assembler)
{
    VEC_FOREACH(process, &targets->attached) {
        if (process->ended || !exit_watch_has_ended(&process->watch))
            continue;
        process->ended = true;
        if (targets->has_ends_fd)
            epoll_ctl(targets->ends_fd, EPOLL_CTL_DEL, process->watch.pidfd, NULL);
        int wait_status;
        if (exit_watch_status(&process->watch, &wait_status))
            TRY(emit_end(assembler, process->watch.pid, process->name, wait_status, false));
    }
    return NULL;
}

bool targets_have_ended(const struct targets *targets)
{
    if (targets->command.pid)
        return !targets->command_runs;
    VEC_FOREACH(process, &targets->attached) {
        if (!process->ended)
            return false;
    }
    return targets->attached.count;
}

void targets_signal_command(struct targets *targets, int signal)
{
    sigaddset(&targets->sent, signal);
    if (targets->command_runs)
        kill(targets->command.pid, signal);
}
