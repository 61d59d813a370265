/* Records a crash, and then lets it go ahead. */
#include "sampler/library/handler/crash.h"

#include "base/macros.h"
#include "kernel-shim/linux/signal/actions.h"
#include "kernel-shim/linux/signal/masks.h"
#include "sampler/library/handler/process.h"

/* The longest that a crash is held up. */
#define STORING_NS (5 * NS_PER_SECOND)

/* A program that has survived this many faults lives on them, and cannot wait for each to be
 * stored. Its later ones are stored only when they turn out to be the end. */
#define HABITUAL_FAULTS 8

/* After its handler returns, abort() needs a moment to finish the job. */
#define DYING_NS (100 * NS_PER_MS)

static unsigned handled_faults;

/* The ring's file is a shared mapping, if it is in this process at all, and a core file leaves
 * those out. This copy is what `recover` finds there. */
static struct ring_copy *copy_for_core;

struct fault {
    struct sampled_thread *thread;
    const siginfo_t *info;
    const ucontext_t *context;
    bool is_fatal; /* no handler of the program's will see it */
};

static bool was_sent(const siginfo_t *info)
{
    return info->si_code <= 0;
}

static void walk(struct sampled_thread *thread, const ucontext_t *context, const siginfo_t *info,
                 struct unwind_registers *registers)
{
    machine_registers(context, registers);
    bool pc_is_bad = info && info->si_signo == SIGSEGV && !was_sent(info) &&
                     (uintptr_t)info->si_addr == registers->pc;
    walker_walk(&thread->walker, process_queue(), registers, pc_is_bad);
}

static void keep_copy(struct ring_copy *copy)
{
    channel_release_copy(__atomic_exchange_n(&copy_for_core, copy, __ATOMIC_ACQ_REL));
}

/* It is as large as the ring, and a later core file should not show a fault that was survived. */
static void drop_copy(struct ring_copy *copy)
{
    if (copy && __atomic_compare_exchange_n(&copy_for_core, &copy, NULL, false, __ATOMIC_ACQ_REL,
                                            __ATOMIC_RELAXED))
        channel_release_copy(copy);
}

/* Returns the copy that it left for a core file, or NULL. */
static struct ring_copy *record_crash(struct sampled_thread *thread, const siginfo_t *info,
                                      const ucontext_t *context)
{
    struct queue_crash crash = {
        .signal = info->si_signo, .code = info->si_code, .address = (uintptr_t)info->si_addr};
    walk(thread, context, info, &crash.registers);
    struct queue_record record = process_record(QUEUE_CRASH, getpid(), gettid());
    record.flags = walker_flags(&thread->walker);

    size_t size = sizeof(crash) + thread->walker.result.depth * sizeof(uint64_t);
    struct queue_crash *room = queue_begin(process_queue(), &record, size);
    if (!room && channel_flush(this_process.channel, STORING_NS))
        room = queue_begin(process_queue(), &record, size);
    if (!room)
        return NULL;
    *room = crash;
    walker_encode(&thread->walker, (uint64_t *)(room + 1));
    queue_publish(process_queue(), room);

    struct ring_copy *copy = channel_fetch_copy(this_process.channel, STORING_NS);
    if (copy)
        keep_copy(copy);
    return copy;
}

/* The last walk passes through the signal frame of the fault if it has the faulting instruction
 * itself, where any caller would have an address in the middle of a call. */
static bool walked_through_fault(const struct sampled_thread *thread)
{
    for (size_t i = 1; i < thread->walker.result.depth; i++)
        if (thread->walker.frames[i].address == thread->fault.pc)
            return true;
    return false;
}

static void close_as_survived(struct sampled_thread *thread)
{
    if (thread->fault.is_recorded && process_is_recording())
        process_tell(QUEUE_RECOVERY, NULL);
    drop_copy(thread->fault.copy);
    thread->fault = (struct open_fault){0};
}

static void close_as_crash(struct sampled_thread *thread)
{
    struct open_fault *fault = &thread->fault;
    if (!fault->is_recorded)
        record_crash(thread, fault->info, fault->context);
    *fault = (struct open_fault){0};
}

/* Whether the program's handler has not got over the open fault: it failed or raised a signal
 * itself, or it returned to an instruction that fails again. */
static bool follows_open_fault(const struct fault *fault)
{
    struct sampled_thread *thread = fault->thread;
    if (thread->fault.pc == machine_pc(fault->context) &&
        thread->fault.sp == machine_sp(fault->context))
        return thread->fault.is_recorded && thread->fault.returned_ns;
    struct unwind_registers registers;
    walk(thread, fault->context, fault->info, &registers);
    return !thread->fault.returned_ns && walked_through_fault(thread);
}

static void note_fault(void *argument)
{
    const struct fault *fault = argument;
    struct sampled_thread *thread = fault->thread;
    if (thread->fault.is_open && follows_open_fault(fault)) {
        if (fault->is_fatal)
            close_as_crash(thread);
        return;
    }
    close_as_survived(thread);
    bool is_recorded = fault->is_fatal || fault->info->si_signo == SIGABRT ||
                       (handled_faults < HABITUAL_FAULTS &&
                        __atomic_fetch_add(&handled_faults, 1, __ATOMIC_RELAXED) < HABITUAL_FAULTS);
    struct ring_copy *copy = is_recorded ? record_crash(thread, fault->info, fault->context) : NULL;
    thread->fault = (struct open_fault){
        .is_open = !fault->is_fatal,
        .is_recorded = is_recorded,
        .signal = fault->info->si_signo,
        .pc = machine_pc(fault->context),
        .sp = machine_sp(fault->context),
        .copy = copy,
        .info = fault->info,
        .context = fault->context,
    };
}

/* The frame may have moved to another stack since note_fault(). */
static void before_programs_handler(const siginfo_t *info, const ucontext_t *context)
{
    struct sampled_thread *thread = this_thread;
    if (thread && thread->fault.pc == machine_pc(context) &&
        thread->fault.sp == machine_sp(context)) {
        thread->fault.info = info;
        thread->fault.context = context;
    }
}

static void after_programs_handler(int signal)
{
    struct sampled_thread *thread = this_thread;
    if (!thread || !thread->fault.is_open || thread->fault.signal != signal)
        return;
    KEEP_ERRNO;
    signal_bits mask = system_change_mask(SIG_BLOCK, ALL_SIGNALS);
    if (signal != SIGABRT && actions_program_handles(signal))
        close_as_survived(thread);
    else
        thread->fault.returned_ns = units_now_ns();
    system_change_mask(SIG_SETMASK, mask);
}

/* A child made behind our back has a private channel to itself, which nobody reads. */
static bool can_record(void)
{
    return process_is_recording() && this_process.captures_crashes &&
           channel_is_open(this_process.channel) &&
           (this_process.channel->is_shared || this_process.pid == getpid());
}

static void note(struct fault *fault)
{
    KEEP_ERRNO;
    fault->thread = can_record() ? thread_current((ucontext_t *)fault->context, true) : NULL;
    if (fault->thread)
        thread_call(fault->thread, note_fault, fault);
}

static void crash_handler(int signal, siginfo_t *info, void *context)
{
    KEEP_ERRNO;
    /* The kernel holds back a blocked signal that was sent, and kills for one that is a fault. */
    bool is_blocked = masks_hide(context, signal);
    if (is_blocked && was_sent(info)) {
        masks_defer(context, info);
        return;
    }
    struct fault fault = {.info = info, .context = context};
    if (!is_blocked && actions_program_handles(signal)) {
        static const struct delivery_hooks hooks = {before_programs_handler,
                                                    after_programs_handler};
        note(&fault);
        actions_deliver(info, context, __builtin_return_address(0), &hooks);
        if (fault.thread && fault.thread->fault.is_open)
            fault.thread->fault.returned_ns = units_now_ns();
    }
    fault.is_fatal = true;
    note(&fault);
    actions_take_default(info, context);
}

void crash_install(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        actions_share(signals[i], crash_handler);
}

void crash_review(struct sampled_thread *thread, uint64_t time_ns)
{
    uint64_t returned_ns = thread->fault.returned_ns;
    bool left_by_jump = thread->walker.result.end == UNWIND_ROOT && !walked_through_fault(thread);
    if (returned_ns ? time_ns > returned_ns + DYING_NS : left_by_jump)
        close_as_survived(thread);
}

static void settle_at(void *context)
{
    struct sampled_thread *thread = this_thread;
    struct unwind_registers registers;
    walk(thread, context, NULL, &registers);
    if (!thread->fault.returned_ns && walked_through_fault(thread))
        close_as_crash(thread);
    else if (thread->fault.returned_ns || thread->walker.result.end == UNWIND_ROOT)
        close_as_survived(thread);
}

/* A context is large, and the stack may be small: only a thread with an open fault pays for it. */
__attribute__((noinline)) static void settle_here(struct sampled_thread *thread)
{
    signal_bits mask = system_change_mask(SIG_BLOCK, ALL_SIGNALS);
    ucontext_t context = {0};
    getcontext(&context);
    thread_call(thread, settle_at, &context);
    system_change_mask(SIG_SETMASK, mask);
}

void crash_settle(void)
{
    if (this_thread && this_thread->fault.is_open && can_record())
        settle_here(this_thread);
}
