/* Gets the recorder onto a CPU soon after it is woken. */
#include "cli/record/priority.h"

#include <linux/sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

/* struct sched_attr, whose header conflicts with some versions of libc's. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
};

enum {
    SHORT_SLICE_NS = 300000,
    NICE_STEP = 10,
    LEAST_NICE = -20,
};

void priority_ask_for_prompt_wakeups(void)
{
    struct scheduling wanted;
    if (syscall(SYS_sched_getattr, 0, &wanted, sizeof wanted, 0) != 0 ||
        wanted.policy != SCHED_NORMAL)
        return;
    /* From Linux 6.12, anyone may trade a shorter slice for running sooner. */
    wanted.runtime_ns = SHORT_SLICE_NS;
    wanted.flags = SCHED_FLAG_RESET_ON_FORK;
    syscall(SYS_sched_setattr, 0, &wanted, 0);

    wanted.nice = MAX_OF(wanted.nice - NICE_STEP, LEAST_NICE);
    syscall(SYS_sched_setattr, 0, &wanted, 0);
}
