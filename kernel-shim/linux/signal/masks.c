/* Keeps our signals open in a thread that blocks everything. */
#include "kernel-shim/linux/signal/masks.h"

#include "kernel-shim/linux/signal/trigger.h"

/* SIGABRT is not among them, since abort() unblocks it. */
#define KEPT_OPEN                                                                                  \
    (SIGNAL_BIT(SAMPLE_SIGNAL) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) |   \
     SIGNAL_BIT(SIGFPE))

/* A mask also changes behind our back: at siglongjmp(), at setcontext(), at a handler's return.
 * So `hidden` counts only while the real mask has this signal, which nobody uses and only a full
 * set blocks. */
#define WITNESS SIGNAL_BIT(SIGSTKFLT)

static bool begun;
static THREAD_LOCAL signal_bits hidden;
static THREAD_LOCAL signal_bits waiting_mask; /* with SIGKILL in it; 0 outside a wait */
static THREAD_LOCAL volatile bool wait_was_disturbed;

void masks_begin(void)
{
    begun = true;
}

static signal_bits hidden_under(signal_bits real)
{
    return real & WITNESS ? hidden : 0;
}

static signal_bits changed(signal_bits mask, int how, signal_bits bits)
{
    return how == SIG_BLOCK ? mask | bits : how == SIG_UNBLOCK ? mask & ~bits : bits;
}

/* Returns the mask as the program saw it. */
static signal_bits change_and_hide(int how, signal_bits bits)
{
    signal_bits first = how != SIG_UNBLOCK && (bits & WITNESS) ? bits & ~KEPT_OPEN : bits;
    signal_bits was_hidden = hidden;
    /* A signal may arrive as soon as the call returns. */
    if (first != bits)
        hidden |= bits & KEPT_OPEN;
    signal_bits old_real = system_change_mask(how, first);
    signal_bits old = old_real | (old_real & WITNESS ? was_hidden : 0);
    signal_bits wanted = changed(old, how, bits), real = wanted;
    if (wanted & WITNESS) {
        /* What is really blocked has its reason, such as a small alternate stack. */
        hidden = wanted & KEPT_OPEN & ~old_real;
        real &= ~hidden;
    }
    if (real != changed(old_real, how, first))
        system_change_mask(SIG_SETMASK, real);
    return old;
}

int masks_change(int how, const sigset_t *set, sigset_t *old)
{
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return EINVAL;
    signal_bits bits = set ? signal_bits_get(set) & ~LIBC_SIGNALS : 0;
    how = set ? how : SIG_BLOCK;
    signal_bits was = begun ? change_and_hide(how, bits) : system_change_mask(how, bits);
    if (old)
        signal_bits_put(old, was);
    return 0;
}

signal_bits masks_hidden(void)
{
    return hidden ? hidden_under(system_change_mask(SIG_BLOCK, 0)) : 0;
}

signal_bits masks_block_hidden(void)
{
    signal_bits open = masks_hidden();
    return open ? open & ~system_change_mask(SIG_BLOCK, open) : 0;
}

void masks_reopen(signal_bits blocked)
{
    if (blocked)
        system_change_mask(SIG_UNBLOCK, blocked);
}

void masks_adopt(signal_bits inherited)
{
    signal_bits real = system_change_mask(SIG_BLOCK, 0);
    if (!(real & WITNESS))
        return;
    hidden = (real | inherited) & KEPT_OPEN;
    system_change_mask(SIG_UNBLOCK, hidden);
}

signal_bits masks_would_hide(signal_bits mask)
{
    return mask & WITNESS ? mask & KEPT_OPEN : 0;
}

signal_bits masks_adopt_as(signal_bits mask)
{
    hidden = masks_would_hide(mask);
    return mask & ~hidden;
}

bool masks_hide(const ucontext_t *context, int signal)
{
    return !masks_came_through_wait(context, signal) &&
           (hidden_under(signal_bits_get(&context->uc_sigmask)) & SIGNAL_BIT(signal));
}

static void send_again(siginfo_t *info)
{
    int signal = info->si_signo;
    if (info->si_code == SI_TKILL)
        syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, info);
    /* Only the first thread may pass on the sender's name. */
    else if (syscall(SYS_rt_sigqueueinfo, getpid(), signal, info) < 0)
        kill(getpid(), signal);
}

void masks_defer(ucontext_t *context, siginfo_t *info)
{
    signal_bits_put(&context->uc_sigmask,
                    signal_bits_get(&context->uc_sigmask) | SIGNAL_BIT(info->si_signo));
    send_again(info);
}

/* The only way to see who sent a pending signal is to take it. */
bool masks_drop_pending_sample(void)
{
    KEEP_ERRNO;
    const signal_bits set = SIGNAL_BIT(SAMPLE_SIGNAL);
    siginfo_t info;
    while (syscall(SYS_rt_sigtimedwait, &set, &info, &(struct timespec){0}, sizeof(set)) > 0) {
        if (!trigger_sent(&info)) {
            send_again(&info);
            return true;
        }
    }
    return false;
}

/* With the hidden signals really blocked, a handler can tell that the wait let its signal in. */
struct masked_wait masks_begin_wait(const sigset_t *mask)
{
    struct masked_wait wait = {masks_block_hidden(), waiting_mask};
    waiting_mask = signal_bits_get(mask) | SIGNAL_BIT(SIGKILL);
    wait_was_disturbed = false;
    return wait;
}

void masks_end_wait(const struct masked_wait *wait)
{
    KEEP_ERRNO;
    waiting_mask = wait->outer_mask;
    masks_reopen(wait->blocked);
}

signal_bits masks_at_arrival(const ucontext_t *context, int signal)
{
    return waiting_mask && masks_came_through_wait(context, signal)
               ? waiting_mask
               : signal_bits_get(&context->uc_sigmask);
}

void masks_note_disturbed_wait(void)
{
    wait_was_disturbed = true;
}

bool masks_wait_was_disturbed(void)
{
    bool was_disturbed = wait_was_disturbed;
    wait_was_disturbed = false;
    return was_disturbed;
}
