/* What /proc and /sys say about this machine and what it permits. */
#include "kernel-shim/linux/events/machine.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/cleanup.h"

/* Enough for a process's status, and for the first CPU in cpuinfo. */
#define SMALL_FILE_BYTES 16384

const char *machine_sysfs(const struct event_source *source)
{
    return source && source->sysfs ? source->sysfs : "/sys";
}

const char *machine_procfs(const struct event_source *source)
{
    return source && source->procfs ? source->procfs : "/proc";
}

const char *machine_tracefs(const struct event_source *source)
{
    if (source && source->tracefs)
        return source->tracefs;
    bool only_in_debugfs = access("/sys/kernel/tracing/events", F_OK) != 0 &&
                           access("/sys/kernel/debug/tracing/events", F_OK) == 0;
    return only_in_debugfs ? "/sys/kernel/debug/tracing" : "/sys/kernel/tracing";
}

char *machine_read(const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *path = alloc_vformat(path_format, arguments);
    va_end(arguments);

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return NULL;
    AUTO_FREE char *text = alloc_bytes(SMALL_FILE_BYTES);
    ssize_t size = read(fd, text, SMALL_FILE_BYTES);
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    return size < 0 ? NULL : alloc_copy(text, (size_t)size);
}

static int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void machine_list(name_list *names, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *path = alloc_vformat(path_format, arguments);
    va_end(arguments);

    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            VEC_PUSH(names, alloc_string(entry->d_name));
    closedir(folder);
    VEC_SORT(names, compare_naturally);
}

void name_list_deinit(name_list *names)
{
    VEC_FOREACH(name, names)
        free(*name);
    VEC_FREE(names);
}

static long number_at(const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);
    return end == text ? MACHINE_UNKNOWN : value;
}

long machine_setting(const struct event_source *source, const char *name)
{
    AUTO_FREE char *text = machine_read("%s/sys/kernel/%s", machine_procfs(source), name);
    return text ? number_at(text) : MACHINE_UNKNOWN;
}

long machine_process_status(const struct event_source *source, pid_t pid, const char *field)
{
    AUTO_FREE char *status = pid ? machine_read("%s/%d/status", machine_procfs(source), pid)
                                 : machine_read("%s/self/status", machine_procfs(source));
    AUTO_FREE char *label = alloc_format("\n%s:", field);
    const char *found = status ? strstr(status, label) : NULL;
    return found ? number_at(found + strlen(label)) : MACHINE_UNKNOWN;
}

bool machine_is_virtual(const struct event_source *source)
{
    AUTO_FREE char *cpuinfo = machine_read("%s/cpuinfo", machine_procfs(source));
    if (cpuinfo && strstr(cpuinfo, " hypervisor"))
        return true;

    /* Arm has no such flag, so ask the firmware what the board is. */
    static const char *const files[] = {"firmware/devicetree/base/compatible",
                                        "class/dmi/id/sys_vendor", "class/dmi/id/product_name"};
    static const char *const signs[] = {"dummy-virt", "QEMU", "KVM", "Virtual", "VMware", "Xen"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *text = machine_read("%s/%s", machine_sysfs(source), files[i]);
        for (size_t j = 0; text && j < COUNT_OF(signs); j++)
            if (strstr(text, signs[j]))
                return true;
    }
    return false;
}

const char *machine_perf_capability(const struct event_source *source)
{
    return machine_setting(source, "perf_event_paranoid") > 2 ? "SYS_ADMIN" : "PERFMON";
}

enum machine_gate machine_perf_gate(const struct event_source *source)
{
    /* The kernel rejects unknown flags before it looks at any permission, so another answer is
     * not the kernel's. */
    if (syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno == EINVAL)
        return GATE_OPEN;
    return machine_process_status(source, 0, "Seccomp") == SECCOMP_MODE_FILTER ? GATE_SECCOMP
                                                                               : GATE_NOT_IN_KERNEL;
}
