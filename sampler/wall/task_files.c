/* Reads a thread's files in /proc, without allocating: this runs thousands of times a second. */
#include "sampler/wall/task_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "kernel-shim/linux/perf/registers.h"
#include "unwind/freestanding/architecture.h"

/* By their places in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_START_TIME = 22,
};

enum {
    SYSTEM_CALL_ARGUMENTS = 6
};

int task_open(pid_t pid, pid_t tid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_text(int fd, char *text, size_t room)
{
    ssize_t size = fd < 0 ? -1 : pread(fd, text, room - 1, 0);
    text[MAX_OF(size, 0)] = '\0';
    return size >= 0;
}

static bool read_entry(pid_t pid, pid_t tid, const char *name, char *text, size_t room)
{
    AUTO_CLOSE int fd = task_open(pid, tid, name);
    return read_text(fd, text, room);
}

bool task_read_counters(int schedstat, struct task_counters *counters)
{
    char text[80], *at = text;
    if (!read_text(schedstat, text, sizeof text) || !*text)
        return false;
    counters->ran_ns = strtoull(at, &at, 10);
    counters->queued_ns = strtoull(at, &at, 10);
    counters->turns = strtoull(at, &at, 10);
    return true;
}

/* The kernel rounds a start down to a tick, on a clock that also counts while the machine sleeps.
 */
static uint64_t time_of_start(uint64_t ticks)
{
    uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK), now_ns = units_now_ns();
    uint64_t up_ns = units_uptime_ns();
    uint64_t age_ns = up_ns - MIN_OF(up_ns, ticks * tick_ns + tick_ns / 2);
    return now_ns - MIN_OF(now_ns, age_ns);
}

bool task_read_state(pid_t pid, pid_t tid, struct task_state *state)
{
    char text[1024];
    if (!read_entry(pid, tid, "stat", text, sizeof text))
        return false;
    /* The name may hold spaces and parentheses. */
    const char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (!name || !name_end || !name_end[1])
        return false;
    *state = (struct task_state){.letter = name_end[2]};
    snprintf(state->name, sizeof state->name, "%.*s", (int)(name_end - name - 1), name + 1);
    const char *at = name_end + 1;
    for (int field = STAT_STATE; at && field < STAT_START_TIME; field++, at = strchr(at + 1, ' '))
        if (field == STAT_MINOR_FAULTS || field == STAT_MAJOR_FAULTS)
            state->faults += strtoull(at, NULL, 10);
    state->born_ns = at ? time_of_start(strtoull(at, NULL, 10)) : 0;
    return at;
}

bool task_read_sleeps(pid_t pid, pid_t tid, uint64_t *sleeps)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    char text[8192];
    const char *line =
        read_entry(pid, tid, "status", text, sizeof text) ? strstr(text, label) : NULL;
    if (line)
        *sleeps = strtoull(line + strlen(label), NULL, 10);
    return line;
}

/* vfork() keeps its return address in one of them. Whatever the call will return, it is not the 0
 * that a new thread gets. */
static void set_arguments(struct unwind_registers *registers, const uint64_t *arguments)
{
    static const uint8_t x86_64[SYSTEM_CALL_ARGUMENTS] = {5, 4, 1, 10, 8, 9};
    for (unsigned i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        unwind_register_set(registers, perf_registers.machine == UNWIND_X86_64 ? x86_64[i] : i,
                            arguments[i]);
    unwind_register_set(registers,
                        unwind_architecture_of(perf_registers.machine)->system_call_result,
                        (uint64_t)-ENOSYS);
}

/* "running"; "-1 SP PC" outside a system call; or "NUMBER ARGUMENT… SP PC" */
enum task_place task_read_registers(int syscall, struct unwind_registers *registers)
{
    char text[256], *at = text;
    if (!read_text(syscall, text, sizeof text))
        return TASK_REFUSED;
    if (text[0] == 'r')
        return TASK_AWAKE;
    bool in_call = strtol(at, &at, 10) >= 0;
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
    for (size_t i = 0; in_call && i < SYSTEM_CALL_ARGUMENTS; i++)
        arguments[i] = strtoull(at, &at, 16);
    uint64_t sp = strtoull(at, &at, 16);
    *registers = (struct unwind_registers){.pc = strtoull(at, &at, 16), .interrupted = true};
    unwind_register_set(registers, unwind_architecture_of(perf_registers.machine)->sp, sp);
    /* A 32-bit program passes them in other registers. */
    if (in_call && (sp | registers->pc) > UINT32_MAX)
        set_arguments(registers, arguments);
    return registers->pc ? TASK_IN_PROGRAM : TASK_IN_KERNEL_ONLY;
}

ssize_t task_read_stack(pid_t tid, uint64_t sp, void *bytes, size_t size)
{
    return process_vm_readv(tid, &(struct iovec){bytes, size}, 1, &(struct iovec){(void *)sp, size},
                            1, 0);
}

/* Each line is as "[<0>] do_nanosleep+0x6b/0x150". */
bool task_read_kernel_stack(pid_t pid, pid_t tid, struct task_kernel_stack *stack)
{
    stack->depth = 0;
    if (!read_entry(pid, tid, "stack", stack->text, sizeof stack->text))
        return false;
    bool is_cut = strlen(stack->text) == sizeof stack->text - 1;
    for (char *rest = stack->text, *line; !is_cut && (line = strsep(&rest, "\n"));) {
        strsep(&line, " ");
        if (line)
            stack->functions[stack->depth++] = strsep(&line, "+ ");
        is_cut = stack->depth == TASK_MAX_KERNEL_DEPTH;
    }
    if (is_cut)
        stack->depth = 0;
    return true;
}
