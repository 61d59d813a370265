/* The processes whose end is the end of a recording. */
#include "cli/record/targets.h"

#include <string.h>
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
}

void targets_deinit(struct targets *targets)
{
    launcher_deinit(&targets->command);
    VEC_FOREACH(process, &targets->attached)
        exit_watch_deinit(&process->watch);
    VEC_FREE(&targets->attached);
}

static struct error *store_exit(struct ring_writer *writer, pid_t pid, const char *name,
                                int wait_status, uint64_t time_ns)
{
    struct ring_thread thread = {(uint32_t)pid, (uint32_t)pid, name, name, {0}};
    return writer ? exit_store(writer, &thread, wait_status, time_ns) : NULL;
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

void targets_read_queued_time(struct targets *targets)
{
    /* "TIME-ON-A-CPU TIME-IN-THE-QUEUE SLICES" */
    AUTO_FREE char *times =
        targets->command_runs ? procfs_read(targets->command.pid, "schedstat") : NULL;
    if (times)
        targets->command_queued_ns = strtoull(strchrnul(times, ' '), NULL, 10);
}

struct error *targets_check_command(struct targets *targets, struct ring_writer *writer,
                                    uint64_t time_ns)
{
    pid_t pid = targets->command.pid;
    siginfo_t ended = {0};
    if (!targets->command_runs ||
        waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || !ended.si_pid)
        return NULL;

    /* Until it is collected, /proc still knows it. */
    char name[THREAD_NAME_BYTES] = "";
    procfs_thread_name(pid, pid, name);
    targets_read_queued_time(targets);

    int wait_status = 0;
    struct rusage usage = {0};
    wait4(pid, &wait_status, 0, &usage);
    targets->command_runs = false;
    targets->command_status = launcher_exit_status(wait_status);
    targets->command_signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    targets->command_cpu_ns = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
    return store_exit(writer, pid, name, wait_status, time_ns);
}

struct error *targets_check_attached(struct targets *targets, struct ring_writer *writer,
                                     uint64_t time_ns)
{
    VEC_FOREACH(process, &targets->attached) {
        if (process->ended || !exit_watch_has_ended(&process->watch))
            continue;
        process->ended = true;
        int wait_status;
        if (exit_watch_status(&process->watch, &wait_status))
            TRY(store_exit(writer, process->watch.pid, process->name, wait_status, time_ns));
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

void targets_signal_command(const struct targets *targets, int signal)
{
    if (targets->command_runs)
        kill(targets->command.pid, signal);
}
