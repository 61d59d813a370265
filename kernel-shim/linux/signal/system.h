/* System calls made directly. libc's own wrappers may be interposed, by us too, and some are
 * points at which a thread can be cancelled. All may be called from a signal handler, and all may
 * change errno. */
#ifndef KERNEL_SHIM_LINUX_SIGNAL_SYSTEM_H
#define KERNEL_SHIM_LINUX_SIGNAL_SYSTEM_H

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"

/* Its default action is to do nothing, so one that is pending at an exec, or that finds our handler
 * gone, harms nobody. Unlike a real-time signal it cannot pile up while it is blocked. */
#define SAMPLE_SIGNAL SIGURG

/* Any other model may allocate at a thread's first use, which a handler must not. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* No machine has smaller pages. */
#define SMALLEST_PAGE_BYTES ((uintptr_t)4096)

/* A set of signals as the kernel has it. */
typedef uint64_t signal_bits;

#define SIGNAL_BIT(signal) ((signal_bits)1 << ((signal)-1))
#define ALL_SIGNALS        (~(signal_bits)0)
/* Cancellation and setuid() need these two to reach every thread. */
#define LIBC_SIGNALS (SIGNAL_BIT(32) | SIGNAL_BIT(33))

static inline signal_bits signal_bits_get(const sigset_t *set)
{
    signal_bits bits;
    memcpy(&bits, set, sizeof(bits));
    return bits;
}

static inline void signal_bits_put(sigset_t *set, signal_bits bits)
{
    memcpy(set, &bits, sizeof(bits));
}

/* Returns the mask as it was. */
static inline signal_bits system_change_mask(int how, signal_bits bits)
{
    signal_bits old = 0;
    syscall(SYS_rt_sigprocmask, how, &bits, &old, sizeof(bits));
    return old;
}

/* The kernel reads the set before it refuses the operation, and every sandbox allows the call. */
static inline bool system_can_read(uintptr_t address)
{
    address &= ~(uintptr_t)7;
    return address && syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(signal_bits)) < 0 &&
           errno == EINVAL;
}

/* Overwrites eight bytes there. */
static inline bool system_can_write(uintptr_t address)
{
    return address &&
           syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, address, sizeof(signal_bits)) == 0;
}

/* Sleeps while `*word` is `value`, for at most that long. The word may be in shared memory. */
static inline void system_wait(uint32_t *word, uint32_t value, uint64_t ns)
{
    struct timespec limit = {ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    syscall(SYS_futex, word, FUTEX_WAIT, value, &limit, NULL, 0);
}

static inline void system_wake(uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* The kernel's name for a thread's CPU clock, and the way back. */
static inline clockid_t system_thread_clock(pid_t tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

static inline pid_t system_clock_thread(clockid_t clock)
{
    return ~(clock >> 3);
}

/* 0 if the clock's thread or process is gone. */
static inline uint64_t system_clock_ns(clockid_t clock)
{
    struct timespec time = {0};
    syscall(SYS_clock_gettime, clock, &time);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* Of a thread of this process; 0 if it is gone. */
static inline uint64_t system_thread_cpu_ns(pid_t tid)
{
    return system_clock_ns(system_thread_clock(tid));
}

#define PROC_PATH_BYTES 48

/* What snprintf() would make of "%s%u%s", which a handler may not call. The two texts are short. */
static inline const char *system_numbered_path(char path[PROC_PATH_BYTES], const char *before,
                                               unsigned number, const char *after)
{
    char *start = path + PROC_PATH_BYTES - strlen(after) - 1;
    memcpy(start, after, strlen(after) + 1);
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    for (size_t i = strlen(before); i; i--)
        *--start = before[i - 1];
    return start;
}

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

/* Leaves errno, at the end of the scope, as it is now. */
#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) const int kept_errno_ = errno

#endif
