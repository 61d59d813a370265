/* Shares signals with the program. */
#include "kernel-shim/linux/signal/actions.h"

#include "base/macros.h"
#include "kernel-shim/linux/signal/masks.h"

#define MAX_SHARED_SIGNALS 6
#define VERSIONS           4
#define FRAME_ALIGNMENT    64 /* of the FPU's state */

/* Enough for the kernel's frame twice, with a frugal handler between. */
#define ROOMY_STACK_BYTES (16 << 10)

/* libc's own, under a name that we do not interpose. */
extern int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

/* A handler may read the program's action while another thread sets it, and may not wait. So a new
 * action goes to the next of a few places, and is then published. */
struct shared_signal {
    signal_handler *handler;
    unsigned changes;
    const struct sigaction *current;
    struct sigaction versions[VERSIONS];
};

static struct shared_signal places[MAX_SHARED_SIGNALS], *shared[NSIG];
static unsigned place_count;
static pid_t owner; /* the child of a vfork has our memory, but actions of its own */
static size_t small_stack_bytes;
static bool has_small_stack;

/* The threads that need SAMPLE_SIGNAL really ignored, and the lock on changing that. */
static unsigned ignorers;
static uint32_t ignorers_lock;

/* The handlers whose mask has SAMPLE_SIGNAL other than the program asked. */
static signal_handler *flipped[NSIG];

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static const struct sigaction *programs_action(int signal)
{
    return __atomic_load_n(&shared[signal]->current, __ATOMIC_ACQUIRE);
}

bool actions_is_shared(int signal)
{
    return signal > 0 && signal < NSIG && shared[signal];
}

bool actions_program_handles(int signal)
{
    return shared[signal] && is_function(programs_action(signal));
}

bool actions_program_ignores(int signal)
{
    return shared[signal] && programs_action(signal)->sa_handler == SIG_IGN;
}

static void publish(struct shared_signal *place, const struct sigaction *action)
{
    unsigned change = __atomic_fetch_add(&place->changes, 1, __ATOMIC_RELAXED);
    place->versions[change % VERSIONS] = *action;
    __atomic_store_n(&place->current, &place->versions[change % VERSIONS], __ATOMIC_RELEASE);
}

static void install(int signal)
{
    const struct sigaction *programs = programs_action(signal);
    struct sigaction ours = {.sa_sigaction = shared[signal]->handler,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK};
    ours.sa_flags |= is_function(programs) ? programs->sa_flags & SA_RESTART : SA_RESTART;
    /* Unlike sigfillset(), this also keeps cancellation out of the handler. */
    signal_bits_put(&ours.sa_mask, ALL_SIGNALS);
    bool ignored = programs->sa_handler == SIG_IGN && (signal != SAMPLE_SIGNAL || ignorers);
    __sigaction(signal, ignored ? programs : &ours, NULL);
}

/* The mask that a handler of the program really runs with. Its time is sampled where that is safe,
 * even if it asked to block everything. */
static signal_bits handler_mask(const struct sigaction *action)
{
    signal_bits mask = signal_bits_get(&action->sa_mask);
    if (has_small_stack && (action->sa_flags & SA_ONSTACK))
        return mask | SIGNAL_BIT(SAMPLE_SIGNAL);
    return actions_program_handles(SAMPLE_SIGNAL) ? mask : mask & ~SIGNAL_BIT(SAMPLE_SIGNAL);
}

static int change_unshared(int signal, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction adjusted;
    bool flips = false;
    if (action) {
        adjusted = *action;
        flips = is_function(action) && handler_mask(action) != signal_bits_get(&action->sa_mask);
        if (flips)
            signal_bits_put(&adjusted.sa_mask, handler_mask(action));
    }
    if (__sigaction(signal, action ? &adjusted : NULL, old) < 0)
        return -1;
    if (old && is_function(old) && old->sa_sigaction == flipped[signal])
        signal_bits_put(&old->sa_mask, signal_bits_get(&old->sa_mask) ^ SIGNAL_BIT(SAMPLE_SIGNAL));
    if (action && (flips || flipped[signal]) && getpid() == owner)
        flipped[signal] = flips ? adjusted.sa_sigaction : NULL;
    return 0;
}

static void change_shared(int signal, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction was = *programs_action(signal), real;
    bool is_owner = getpid() == owner;
    __sigaction(signal, is_owner ? NULL : action, &real);
    if (real.sa_sigaction != shared[signal]->handler)
        was = real;
    /* Whoever read our handler behind our back, and now restores it, means no change. */
    if (action && is_owner) {
        if (action->sa_sigaction != shared[signal]->handler)
            publish(shared[signal], action);
        install(signal);
    }
    if (old)
        *old = was;
}

int actions_change(int signal, const struct sigaction *action, struct sigaction *old)
{
    if (!owner)
        return __sigaction(signal, action, old);
    if (!actions_is_shared(signal))
        return change_unshared(signal, action, old);
    change_shared(signal, action, old);
    return 0;
}

void actions_begin(void)
{
    small_stack_bytes = MAX_OF(sysconf(_SC_SIGSTKSZ), ROOMY_STACK_BYTES);
    owner = getpid();
    /* Those of a parent's threads did not come along. */
    ignorers_lock = false;
    if (ignorers) {
        ignorers = 0;
        install(SAMPLE_SIGNAL);
    }
}

static void add_ignorers(int more)
{
    signal_bits mask = system_change_mask(SIG_BLOCK, ALL_SIGNALS);
    while (__atomic_exchange_n(&ignorers_lock, true, __ATOMIC_ACQUIRE))
        system_wait(&ignorers_lock, true, NS_PER_MS / 10);
    ignorers += more;
    /* A handler that was installed behind our back, as Go's is, stays. */
    struct sigaction real;
    __sigaction(SAMPLE_SIGNAL, NULL, &real);
    if (!is_function(&real) || real.sa_sigaction == shared[SAMPLE_SIGNAL]->handler)
        install(SAMPLE_SIGNAL);
    __atomic_store_n(&ignorers_lock, false, __ATOMIC_RELEASE);
    system_change_mask(SIG_SETMASK, mask);
}

bool actions_begin_ignoring(void)
{
    if (!actions_program_ignores(SAMPLE_SIGNAL))
        return false;
    struct sigaction seen;
    change_shared(SAMPLE_SIGNAL, NULL, &seen);
    if (seen.sa_handler != SIG_IGN)
        return false;
    if (getpid() == owner) {
        add_ignorers(1);
        return true;
    }
    /* The child of a vfork has actions of its own, and gets no samples. */
    __sigaction(SAMPLE_SIGNAL, &seen, NULL);
    return false;
}

void actions_end_ignoring(void)
{
    add_ignorers(-1);
}

void actions_share(int signal, signal_handler *handler)
{
    struct sigaction found;
    __sigaction(signal, NULL, &found);
    if (found.sa_sigaction == handler)
        return;
    struct shared_signal *place = shared[signal] ? shared[signal] : &places[place_count++];
    place->handler = handler;
    publish(place, &found);
    __atomic_store_n(&shared[signal], place, __ATOMIC_RELEASE);
    install(signal);
}

void actions_note_alternate_stack(size_t size)
{
    if (size > small_stack_bytes || __atomic_exchange_n(&has_small_stack, true, __ATOMIC_RELAXED))
        return;
    KEEP_ERRNO;
    struct sigaction action;
    for (int signal = 1; signal < NSIG; signal++)
        if (!shared[signal] && change_unshared(signal, NULL, &action) == 0 &&
            is_function(&action) && (action.sa_flags & SA_ONSTACK))
            change_unshared(signal, &action, NULL);
}

/* From actions_deliver() to run_programs_handler(), while every signal is blocked. */
static THREAD_LOCAL struct delivery {
    signal_handler *handler;
    const struct delivery_hooks *hooks;
    signal_bits mask;
    int errnum;
} delivery;

static void run_programs_handler(int signal, siginfo_t *info, void *context)
{
    struct delivery mine = delivery;
    if (mine.hooks)
        mine.hooks->before(info, context);
    system_change_mask(SIG_SETMASK, mine.mask);
    errno = mine.errnum;
    /* The kernel, too, passes all three arguments to every handler. */
    mine.handler(signal, info, context);
    if (mine.hooks)
        mine.hooks->after(signal);
}

static bool stack_holds(const stack_t *stack, uintptr_t address)
{
    return address - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

static bool has_room(uintptr_t start, uintptr_t end)
{
    while (end - start > SMALLEST_PAGE_BYTES && system_can_write(end - sizeof(signal_bits)))
        end -= SMALLEST_PAGE_BYTES;
    return system_can_write(end - sizeof(signal_bits)) && system_can_write(start);
}

/* Copies the kernel's frame from the top of the alternate stack to the interrupted one. */
static bool move_frame(siginfo_t **info, ucontext_t **context)
{
    char *frame = machine_signal_frame(*info, *context);
    char *end = (char *)(*context)->uc_stack.ss_sp + (*context)->uc_stack.ss_size;
    uintptr_t new_end = machine_sp(*context) - machine_red_zone_bytes;
    ptrdiff_t distance = (ptrdiff_t)((new_end - (uintptr_t)end) & -(uintptr_t)FRAME_ALIGNMENT);
    if (!has_room((uintptr_t)frame + distance, (uintptr_t)end + distance))
        return false;
    memcpy(frame + distance, frame, end - frame);
    *info = (siginfo_t *)((char *)*info + distance);
    *context = (ucontext_t *)((char *)*context + distance);
    machine_relocate_frame(*context, distance);
    return true;
}

static void reset_action(int signal)
{
    static const struct sigaction by_default = {.sa_handler = SIG_DFL};
    if (getpid() == owner)
        publish(shared[signal], &by_default);
    else
        __sigaction(signal, &by_default, NULL);
}

void actions_deliver(siginfo_t *info, ucontext_t *context, void *restorer,
                     const struct delivery_hooks *hooks)
{
    KEEP_ERRNO;
    int signal = info->si_signo;
    const struct sigaction *action = programs_action(signal);
    if (!is_function(action))
        return;
    delivery = (struct delivery){action->sa_sigaction, hooks,
                                 masks_at_arrival(context, signal) | handler_mask(action) |
                                     (action->sa_flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal)),
                                 errno};
    bool switched = stack_holds(&context->uc_stack, (uintptr_t)context) &&
                    !stack_holds(&context->uc_stack, machine_sp(context));
    if (switched && !(action->sa_flags & SA_ONSTACK) && !move_frame(&info, &context))
        return;
    if (action->sa_flags & SA_RESETHAND)
        reset_action(signal);
    machine_enter_handler(signal, info, context, run_programs_handler, restorer);
}

void actions_take_default(siginfo_t *info, ucontext_t *context)
{
    static const struct sigaction by_default = {.sa_handler = SIG_DFL};
    int signal = info->si_signo;
    __sigaction(signal, &by_default, NULL);
    signal_bits_put(&context->uc_sigmask,
                    signal_bits_get(&context->uc_sigmask) & ~SIGNAL_BIT(signal));
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, info) < 0)
        syscall(SYS_tgkill, getpid(), gettid(), signal);
}
