/* Finds which of ptrace's rules stands in the way. */
#include "sampler/wall/access.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "sampler/live/procfs.h"
#include "sampler/wall/task_files.h"

#define AS_ROOT "record as root (in a container: --cap-add SYS_PTRACE)"

enum yama_scope {
    YAMA_ANY = 0,
    YAMA_DESCENDANTS = 1,
    YAMA_ADMINISTRATOR = 2,
    YAMA_NOBODY = 3,
};

static enum yama_scope yama_scope(void)
{
    AUTO_FCLOSE FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    return file ? (enum yama_scope)(fgetc(file) - '0') : YAMA_ANY;
}

/* A process that may not be dumped has files that belong to root. */
static bool is_ours(pid_t pid, const char *entry)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/%s", pid, entry);
    struct stat status;
    return stat(path, &status) != 0 || status.st_uid == geteuid();
}

static struct error *find_cause(pid_t pid)
{
    enum yama_scope scope = yama_scope();
    if (scope == YAMA_NOBODY)
        return error_hint(error_new("kernel.yama.ptrace_scope is 3"),
                          "that lasts until a reboot: set it lower in /etc/sysctl.d first");
    if (!is_ours(pid, "."))
        return error_hint(error_new("it is another user's"), "record as that user, or " AS_ROOT);
    if (!is_ours(pid, "syscall"))
        return error_hint(error_new("it has changed its privileges, or forbids ptrace"), AS_ROOT);
    if (scope == YAMA_DESCENDANTS)
        return error_hint(error_new("kernel.yama.ptrace_scope is 1, which allows only descendants"),
                          "start it under microshot, or " AS_ROOT
                          ", or: sudo sysctl kernel.yama.ptrace_scope=0");
    if (scope == YAMA_ADMINISTRATOR)
        return error_hint(error_new("kernel.yama.ptrace_scope is 2"),
                          AS_ROOT ", or: sudo sysctl kernel.yama.ptrace_scope=0");
    return error_hint(error_new("it has more privileges than we have, or a security profile "
                                "forbids ptrace or process_vm_readv"),
                      AS_ROOT);
}

struct error *access_explain(pid_t pid)
{
    char name[THREAD_NAME_BYTES] = "?";
    procfs_thread_name(pid, pid, name);
    return error_wrap(find_cause(pid), "cannot read the stacks in which %s (process %d) waits",
                      name, pid);
}

struct error *access_check(pid_t pid)
{
    AUTO_CLOSE int syscall = task_open(pid, pid, "syscall");
    struct unwind_registers registers;
    bool is_refused = syscall < 0 || task_read_registers(syscall, &registers) == TASK_REFUSED;
    return is_refused && (errno == EACCES || errno == EPERM) ? access_explain(pid) : NULL;
}
