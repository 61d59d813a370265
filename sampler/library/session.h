/* The recording of this process from its beginning to its end, through forks and execs. It is the
 * recorder's if the environment leads to one, and otherwise the process's own. */
#ifndef SAMPLER_LIBRARY_SESSION_H
#define SAMPLER_LIBRARY_SESSION_H

#include "base/error.h"
#include "microshot.h"

/* Begins what the environment asks for. Runs as the library is loaded, or sooner if another
 * library's constructor calls us; only the first call does anything. */
void session_load(void);

struct error *session_start(const struct mshot_options *options) MUST_USE;
struct error *session_stop(void) MUST_USE;
struct error *session_snapshot(const char *path) MUST_USE;

/* May be called from a signal handler. */
void session_flush_before_exec(void);

/* The process is about to end without its destructors. May be called from a signal handler. */
void session_end_without_locks(void);

#endif
