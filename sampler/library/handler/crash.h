/* Records a crash, and then lets it go ahead.
 *
 * A program may handle a fault and carry on, as virtual machines do all the time. Nobody can know
 * that beforehand, so the fault is stored first, and taken back once the thread is seen outside
 * the program's handler. Everything here may be called from a signal handler. */
#ifndef SAMPLER_LIBRARY_HANDLER_CRASH_H
#define SAMPLER_LIBRARY_HANDLER_CRASH_H

#include "kernel-shim/linux/signal/machine.h"
#include "sampler/library/handler/thread.h"

/* Shares SIGSEGV, SIGBUS, SIGILL, SIGFPE and SIGABRT with the program. */
void crash_install(void);

/* After a sample's walk, if the thread has an open fault. */
void crash_review(struct sampled_thread *thread, uint64_t time_ns);

/* The calling thread or its process is ending: an open fault is now a crash, or is none. */
void crash_settle(void);

#endif
