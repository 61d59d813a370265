/* What the library keeps for each thread. The memory is used again but never unmapped, and nothing
 * takes a lock, so everything here may be called from a signal handler unless it says otherwise. */
#ifndef SAMPLER_LIBRARY_HANDLER_THREAD_H
#define SAMPLER_LIBRARY_HANDLER_THREAD_H

#include <ucontext.h>

#include "kernel-shim/linux/signal/trigger.h"
#include "sampler/library/handler/memory.h"
#include "sampler/library/handler/walker.h"

/* A fault that was handed to the program's own handler, and whose outcome is open. */
struct open_fault {
    bool is_open, is_recorded;
    int signal;
    uintptr_t pc, sp;
    uint64_t returned_ns;   /* when that handler returned, or 0 */
    struct ring_copy *copy; /* made for it; another thread may have released that since */
    /* On the stack, so only good while that handler runs. */
    const siginfo_t *info;
    const ucontext_t *context;
};

/* How a new thread is to begin. */
struct thread_birth {
    void *(*routine)(void *);
    void *argument;
    size_t stack_bytes;
    signal_bits hidden_signals;
    uint32_t is_armed; /* the thread waits for this */
};

struct sampled_thread {
    struct sampled_thread *next;
    bool is_taken;
    bool was_found; /* it did not begin with us, so we may not be told of its end */
    pid_t tid;      /* stays after the release, until the next thread takes it */
    int trigger_state;
    struct trigger trigger;
    uint64_t signals;
    size_t signal_stack_bytes;
    struct memory_range memory;
    struct thread_birth birth;
    struct open_fault fault;
    struct walker walker;
};

/* NULL until thread_attach(). */
extern THREAD_LOCAL struct sampled_thread *this_thread;

/* The first of all, taken or not. Follow `next`. */
struct sampled_thread *thread_first(void);

/* NULL if there is no memory. `tid` may be 0 and be set later. `stack_bytes` is the size of the
 * thread's own stack, or 0 if that is not known. */
struct sampled_thread *thread_take(pid_t tid, size_t stack_bytes);
struct sampled_thread *thread_find(pid_t tid);

/* For one that is disarmed, and detached or dead. */
void thread_release(struct sampled_thread *thread);

/* Makes it the calling thread's. A handler passes its context. `stack_bytes` may be 0. */
void thread_attach(struct sampled_thread *thread, size_t stack_bytes, ucontext_t *context);

/* For a handler: the calling thread's, attached if need be. With `create`, even if it had none. */
struct sampled_thread *thread_current(ucontext_t *context, bool create);

/* Runs `function` on the thread's private stack. Every signal must be blocked. */
void thread_call(struct sampled_thread *thread, void (*function)(void *), void *argument);

/* Arming counts a thread that cannot be sampled; disarming counts what it still owes. Disarming
 * waits for the thread's handler, so it is not for that handler. */
void thread_arm(struct sampled_thread *thread);
void thread_disarm(struct sampled_thread *thread);

/* For the handler, around its use of the trigger. False if the thread is not armed. */
bool thread_hold_trigger(struct sampled_thread *thread);
void thread_yield_trigger(struct sampled_thread *thread);

/* In the child of a fork: no trigger came along, and no thread but the caller. */
void thread_forget_parent(void);

#endif
