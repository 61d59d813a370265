/* The process that generated some code, and how to know a file for its own. */
#include "formats/jit/process.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"

void jit_read_boot_id(char boot_id[BOOT_ID_BYTES])
{
    AUTO_CLOSE int fd = -1;
    error_free(file_open_regular("/proc/sys/kernel/random/boot_id", &fd));
    bool is_whole = fd >= 0 && read(fd, boot_id, BOOT_ID_BYTES) == BOOT_ID_BYTES;
    boot_id[is_whole ? BOOT_ID_BYTES - 1 : 0] = '\0';
}

char *jit_process_text(const struct jit_process *process)
{
    return alloc_format("%d %d %u %" PRIu64 " %" PRIu64 " %s", process->pid, process->own_pid,
                        process->owner, (uint64_t)process->not_before, process->start_ticks,
                        process->boot_id);
}

bool jit_process_parse(const char *text, struct jit_process *process)
{
    uint64_t numbers[5];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *end;
        numbers[i] = strtoull(text, &end, 10);
        if (end == text || *end != ' ')
            return false;
        text = end + 1;
    }
    if (strlen(text) != BOOT_ID_BYTES - 1)
        return false;
    *process = (struct jit_process){.pid = (pid_t)numbers[0],
                                    .own_pid = (pid_t)numbers[1],
                                    .owner = (uid_t)numbers[2],
                                    .not_before = (time_t)numbers[3],
                                    .start_ticks = numbers[4]};
    memcpy(process->boot_id, text, BOOT_ID_BYTES);
    return true;
}

int jit_process_open(const struct jit_process *process, const char *path)
{
    AUTO_CLOSE int fd = -1;
    struct stat status;
    if (process->pid > 0)
        error_free(file_open_regular(path, &fd));
    bool is_own = fd >= 0 && fstat(fd, &status) == 0 && status.st_mtime >= process->not_before &&
                  (status.st_uid == process->owner || status.st_uid == 0);
    return is_own ? TAKE_FD(fd) : -1;
}

static int open_either(const struct jit_process *process, const char *its_path,
                       const char *our_path)
{
    AUTO_FREE char *through_root = alloc_format("/proc/%d/root%s", process->pid, its_path);
    int fd = jit_process_open(process, through_root);
    return fd >= 0 ? fd : jit_process_open(process, our_path);
}

int jit_process_open_own(const struct jit_process *process, const char *path)
{
    return open_either(process, path, path);
}

int jit_process_open_map(const struct jit_process *process)
{
    AUTO_FREE char *its_path = alloc_format("/tmp/perf-%d.map", process->own_pid);
    AUTO_FREE char *our_path = alloc_format("/tmp/perf-%d.map", process->pid);
    return open_either(process, its_path, our_path);
}
