/* Threads that work in the background. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>

#include "base/error.h"

/* Starts a thread with signals blocked, so that they reach the thread that waits for them. Only
 * the faults that the thread itself causes, such as SIGBUS on a mapped file, are delivered to it.
 */
struct error *thread_start(pthread_t *thread, void *(*run)(void *), void *argument) MUST_USE;

#endif
