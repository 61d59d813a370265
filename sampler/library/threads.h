/* Brings the threads of the process into the recording, and takes them out. Not for a handler. */
#ifndef SAMPLER_LIBRARY_THREADS_H
#define SAMPLER_LIBRARY_THREADS_H

#include <pthread.h>
#include <stdbool.h>

typedef int thread_creator(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/* libc's pthread_create(), or that of whoever is interposed after us. */
thread_creator *threads_real_creator(void);

/* Once, as the library is loaded. `on_last_end` is called as the last known thread ends. */
void threads_prepare(void (*on_last_end)(void));

/* pthread_create() for the program. */
thread_creator threads_create;

/* Samples the calling thread. */
void threads_enrol_self(void);

/* The same for the first thread of a new program, which may start late: see late_start.h. */
void threads_enrol_after_exec(void);

/* Samples threads that did not begin with us, except the caller, and forgets those of them that
 * have ended. One thread at a time. Returns false if no other thread is left. */
bool threads_scan(void);

/* Counts the threads that have used CPU time and that we never knew. May be called from a signal
 * handler. */
void threads_count_strangers(void);

/* Those that are known from an earlier recording. */
void threads_arm_all(void);

/* May be called from a signal handler that is not ours. */
void threads_disarm_all(void);

/* In the child of a fork. */
void threads_forget_parent(void);

#endif
