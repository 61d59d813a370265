/* A program that inherits SAMPLE_SIGNAL ignored, or all signals blocked, keeps them so in the
 * kernel for its first few milliseconds of CPU time, and is sampled only after that. Programs and
 * test suites check what a child inherits by reading /proc/PID/status of a brief or idle one, and
 * that file shows the kernel's state. */
#ifndef SAMPLER_LIBRARY_LATE_START_H
#define SAMPLER_LIBRARY_LATE_START_H

#include <stdbool.h>

/* As the library is loaded, for a thread that is attached and not armed. False if it can be armed
 * at once. */
bool late_start_begin(void);

/* Starts now, if the calling thread is the one that waits. It is called before anything that relies
 * on the hidden mask. May be called from a signal handler, and keeps errno. */
void late_start_end(void);

/* In the child of a fork, which has no timer and starts at once. */
void late_start_forget_parent(void);

#endif
