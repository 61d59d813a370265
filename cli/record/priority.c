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

static struct scheduling given; /* its size is 0 unless it has been changed */

void priority_ask_for_prompt_wakeups(void)
{
    struct scheduling wanted = {0};
    if (syscall(SYS_sched_getattr, 0, &wanted, sizeof wanted, 0) != 0 ||
        wanted.policy != SCHED_NORMAL)
        return;
    given = wanted;
    /* From Linux 6.12, anyone may trade a shorter slice for running sooner. */
    wanted.runtime_ns = SHORT_SLICE_NS;
    /* This flag spares our other threads. It takes privileges to clear, and would cost the next
     * command a negative nice value that it was given. */
    if (given.nice >= 0)
        wanted.flags |= SCHED_FLAG_RESET_ON_FORK;
    syscall(SYS_sched_setattr, 0, &wanted, 0);

    wanted.nice = MAX_OF(wanted.nice - NICE_STEP, LEAST_NICE);
    syscall(SYS_sched_setattr, 0, &wanted, 0);
}

void priority_restore(void)
{
    if (given.size && syscall(SYS_sched_setattr, 0, &given, 0) != 0) {
        given.flags |= SCHED_FLAG_RESET_ON_FORK;
        syscall(SYS_sched_setattr, 0, &given, 0);
    }
    given.size = 0;
}
