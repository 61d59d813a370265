/* Interposes the ways in which a thread begins, and in which a process ends without running its
 * exit handlers. */
#include <stdlib.h>
#include <threads.h>

#include "kernel-shim/linux/signal/system.h"
#include "sampler/library/interpose/interpose.h"
#include "sampler/library/session.h"
#include "sampler/library/threads.h"

INTERPOSED int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                              void *(*start_routine)(void *), void *arg)
{
    session_load();
    return threads_create(newthread, attr, start_routine, arg);
}

/* On our machines an int comes back in the register of a pointer, where thrd_join() expects it. */
INTERPOSED int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    session_load();
    int failure = threads_create(thr, NULL, (void *(*)(void *))(void (*)(void))func, arg);
    return !failure ? thrd_success : failure == ENOMEM ? thrd_nomem : thrd_error;
}

static _Noreturn void end_process(int status)
{
    session_end_without_locks();
    for (;;)
        syscall(SYS_exit_group, status);
}

INTERPOSED void _exit(int status)
{
    end_process(status);
}

INTERPOSED void _Exit(int status)
{
    end_process(status);
}
