/* What the library keeps for each thread: one mapping with a guard, the alternate signal stack, the
 * handler's private stack and the structure. Only the pages that are used cost memory. */
#include "sampler/library/handler/thread.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/macros.h"
#include "kernel-shim/linux/signal/altstack.h"
#include "kernel-shim/linux/signal/machine.h"
#include "sampler/library/handler/process.h"

/* The program's own SA_ONSTACK handlers also run on the alternate stack, if the program has set up
 * none. So it is as large as the thread's own stack, on which they would have run, with room for a
 * sample on top; but only up to a limit, since address space may be scarce. */
#define SAMPLE_FRAME_BYTES     (16 << 10)
#define MAX_SIGNAL_STACK_BYTES (192 << 10)
#define PRIVATE_STACK_BYTES    (40 << 10)

#define USUAL_STACK_BYTES   (8 << 20)
#define LARGEST_STACK_BYTES (1 << 30)

enum {
    TRIGGER_IDLE,
    TRIGGER_ARMED,
    TRIGGER_IN_USE,
};

extern void *__libc_stack_end;

THREAD_LOCAL struct sampled_thread *this_thread;
static struct sampled_thread *threads;

struct sampled_thread *thread_first(void)
{
    return __atomic_load_n(&threads, __ATOMIC_ACQUIRE);
}

static void lend_signal_stack(struct sampled_thread *thread, ucontext_t *context)
{
    altstack_lend((char *)thread - PRIVATE_STACK_BYTES - thread->signal_stack_bytes,
                  thread->signal_stack_bytes, context);
}

static size_t signal_stack_bytes_for(size_t stack_bytes)
{
    if (!stack_bytes || stack_bytes > MAX_SIGNAL_STACK_BYTES - SAMPLE_FRAME_BYTES)
        return MAX_SIGNAL_STACK_BYTES;
    return (stack_bytes + SAMPLE_FRAME_BYTES) & -SMALLEST_PAGE_BYTES;
}

static struct sampled_thread *map_thread(pid_t tid, size_t signal_stack_bytes)
{
    size_t guard_bytes = getpagesize();
    size_t offset = guard_bytes + signal_stack_bytes + PRIVATE_STACK_BYTES;
    size_t size = offset + sizeof(struct sampled_thread);
    char *memory = memory_map(size);
    if (!memory)
        return NULL;
    mprotect(memory, guard_bytes, PROT_NONE);
    struct sampled_thread *thread = (void *)(memory + offset);
    memory_note(&thread->memory, memory, size);
    thread->signal_stack_bytes = signal_stack_bytes;
    thread->is_taken = true;
    thread->tid = tid;
    thread->next = thread_first();
    while (!__atomic_compare_exchange_n(&threads, &thread->next, thread, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return thread;
}

struct sampled_thread *thread_take(pid_t tid, size_t stack_bytes)
{
    size_t signal_stack_bytes = signal_stack_bytes_for(stack_bytes);
    for (struct sampled_thread *thread = thread_first(); thread; thread = thread->next) {
        if (__atomic_load_n(&thread->is_taken, __ATOMIC_RELAXED) ||
            thread->signal_stack_bytes < signal_stack_bytes ||
            __atomic_exchange_n(&thread->is_taken, true, __ATOMIC_ACQUIRE))
            continue;
        thread->tid = tid;
        return thread;
    }
    return map_thread(tid, signal_stack_bytes);
}

struct sampled_thread *thread_find(pid_t tid)
{
    struct sampled_thread *thread = thread_first();
    while (thread && !(thread->is_taken && thread->tid == tid))
        thread = thread->next;
    return thread;
}

void thread_release(struct sampled_thread *thread)
{
    thread->was_found = false;
    thread->fault = (struct open_fault){0};
    __atomic_store_n(&thread->is_taken, false, __ATOMIC_RELEASE);
}

/* glibc keeps a thread's descriptor at the top of its stack, except for the first thread. */
static void find_own_stack(struct walker *walker, size_t stack_bytes)
{
    struct rlimit limit;
    if (!stack_bytes && gettid() == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0)
        walker_set_stack(walker, (uintptr_t)__libc_stack_end,
                         MIN_OF(limit.rlim_cur, LARGEST_STACK_BYTES));
    else
        walker_set_stack(walker, pthread_self(), stack_bytes ? stack_bytes : USUAL_STACK_BYTES);
}

void thread_attach(struct sampled_thread *thread, size_t stack_bytes, ucontext_t *context)
{
    find_own_stack(&thread->walker, stack_bytes);
    lend_signal_stack(thread, context);
    this_thread = thread;
}

struct sampled_thread *thread_current(ucontext_t *context, bool create)
{
    struct sampled_thread *thread = this_thread;
    if (thread) {
        /* The return of an older handler can put back the lack of a stack. */
        if (!context->uc_stack.ss_size)
            lend_signal_stack(thread, context);
        return thread;
    }
    thread = thread_find(gettid());
    if (!thread && create && (thread = thread_take(gettid(), 0)))
        thread->was_found = true;
    /* One that began with us and is not attached is just beginning or ending. */
    if (thread && thread->was_found)
        thread_attach(thread, 0, context);
    return thread;
}

void thread_call(struct sampled_thread *thread, void (*function)(void *), void *argument)
{
    machine_call_on_stack(argument, function, thread);
}

static bool change_state(struct sampled_thread *thread, int from, int to)
{
    return __atomic_compare_exchange_n(&thread->trigger_state, &from, to, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

bool thread_hold_trigger(struct sampled_thread *thread)
{
    return change_state(thread, TRIGGER_ARMED, TRIGGER_IN_USE);
}

void thread_yield_trigger(struct sampled_thread *thread)
{
    __atomic_store_n(&thread->trigger_state, TRIGGER_ARMED, __ATOMIC_SEQ_CST);
}

/* With signals blocked, nothing on this thread can leave while it holds the trigger. */
void thread_arm(struct sampled_thread *thread)
{
    signal_bits mask = system_change_mask(SIG_BLOCK, ALL_SIGNALS);
    if (change_state(thread, TRIGGER_IDLE, TRIGGER_IN_USE)) {
        thread->signals = 0;
        int failure = trigger_arm(&thread->trigger, &this_process.plan, thread->tid);
        if (failure && failure != ESRCH && system_thread_cpu_ns(thread->tid)) {
            process_queue()->arming_failure = failure;
            queue_count(&process_queue()->unsampled_threads, 1);
        }
        queue_count(&process_queue()->gaps.armed_threads, !failure);
        trigger_skip(&thread->trigger);
        thread_yield_trigger(thread);
    }
    system_change_mask(SIG_SETMASK, mask);
    /* Whoever ended the recording meanwhile may have passed this thread. */
    if (!process_is_recording())
        thread_disarm(thread);
}

void thread_disarm(struct sampled_thread *thread)
{
    signal_bits mask = system_change_mask(SIG_BLOCK, ALL_SIGNALS);
    bool held;
    while (!(held = thread_hold_trigger(thread)) &&
           __atomic_load_n(&thread->trigger_state, __ATOMIC_SEQ_CST) != TRIGGER_IDLE)
        system_wait((uint32_t *)&thread->trigger_state, TRIGGER_IN_USE, NS_PER_MS / 10);
    if (held) {
        uint64_t backlog = trigger_backlog(&thread->trigger);
        queue_count(&process_queue()->lost, backlog);
        queue_count(&process_queue()->unsampled_threads, backlog > thread->signals);
        trigger_disarm(&thread->trigger);
        __atomic_store_n(&thread->trigger_state, TRIGGER_IDLE, __ATOMIC_SEQ_CST);
    }
    system_change_mask(SIG_SETMASK, mask);
}

void thread_forget_parent(void)
{
    for (struct sampled_thread *thread = thread_first(); thread; thread = thread->next) {
        if (!thread->is_taken)
            continue;
        thread->trigger_state = TRIGGER_IDLE;
        thread->tid = thread == this_thread ? gettid() : 0;
        if (thread != this_thread)
            thread_release(thread);
    }
}
