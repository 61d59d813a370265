/* Puts off sampling in a program that inherits our signal ignored or blocked. */
#include "sampler/library/late_start.h"

#include <sys/single_threaded.h>

#include "kernel-shim/linux/signal/actions.h"
#include "kernel-shim/linux/signal/masks.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/handler/thread.h"

#define DELAY_CPU_NS (10 * NS_PER_MS)

/* libc lets no program block or handle its signal for cancelling threads, and has no use for it
 * until there is a second thread. */
#define WAKING_SIGNAL 32

/* As the kernel has it on our machines. libc's sigaction() refuses that signal. */
struct kernel_action {
    signal_handler *handler;
    unsigned long flags;
    void *restorer;
    signal_bits mask;
};

static struct {
    pid_t tid; /* 0 if no thread waits */
    int timer;
    bool ignores_samples;
    struct kernel_action inherited;
} waiting;

static void exchange_action(int signal, const struct kernel_action *action,
                            struct kernel_action *old)
{
    syscall(SYS_rt_sigaction, signal, action, old, sizeof(signal_bits));
}

static signal_handler wake;

/* libc may have installed its own handler meanwhile. Ignoring the signal first discards one that is
 * pending, which by default would kill. */
static void restore_action(void)
{
    struct kernel_action current;
    exchange_action(WAKING_SIGNAL, NULL, &current);
    if (current.handler != wake)
        return;
    exchange_action(WAKING_SIGNAL, &(struct kernel_action){.handler = (void *)SIG_IGN}, NULL);
    exchange_action(WAKING_SIGNAL, &waiting.inherited, NULL);
}

/* With every signal blocked. Returns what is to become of `mask`, the one from before that. */
static signal_bits start(signal_bits mask)
{
    if (waiting.tid != gettid())
        return mask;
    waiting.tid = 0;
    syscall(SYS_timer_delete, waiting.timer);
    restore_action();
    if (waiting.ignores_samples)
        actions_end_ignoring();
    if (this_thread)
        thread_arm(this_thread);
    return masks_adopt_as(mask);
}

static void wake(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    KEEP_ERRNO;
    sigset_t *mask = &((ucontext_t *)context)->uc_sigmask;
    signal_bits_put(mask, start(signal_bits_get(mask)));
}

bool late_start_begin(void)
{
    signal_bits mask = system_change_mask(SIG_BLOCK, 0);
    if (!__libc_single_threaded || (mask & SIGNAL_BIT(WAKING_SIGNAL)) ||
        !(masks_would_hide(mask) || actions_program_ignores(SAMPLE_SIGNAL)))
        return false;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = WAKING_SIGNAL};
    event._sigev_un._tid = gettid();
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &waiting.timer) < 0)
        return false;
    /* Our handler of samples has the flags, the mask and the restorer that this one needs. */
    struct kernel_action action;
    exchange_action(SAMPLE_SIGNAL, NULL, &action);
    action.handler = wake;
    exchange_action(WAKING_SIGNAL, &action, &waiting.inherited);
    waiting.ignores_samples = actions_begin_ignoring();
    waiting.tid = gettid();
    syscall(SYS_timer_settime, waiting.timer, 0,
            &(struct itimerspec){.it_value.tv_nsec = DELAY_CPU_NS}, NULL);
    return true;
}

void late_start_end(void)
{
    if (!waiting.tid)
        return;
    KEEP_ERRNO;
    system_change_mask(SIG_SETMASK, start(system_change_mask(SIG_BLOCK, ALL_SIGNALS)));
}

void late_start_forget_parent(void)
{
    if (waiting.tid)
        restore_action();
    waiting.tid = 0;
}
