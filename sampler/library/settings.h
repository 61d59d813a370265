/* What the program or its environment asks of the library, checked and with the defaults in. */
#ifndef SAMPLER_LIBRARY_SETTINGS_H
#define SAMPLER_LIBRARY_SETTINGS_H

#include "microshot.h"
#include "sampler/signal/plan.h"

/* A zeroed one may be given to settings_deinit(). */
struct settings {
    char *path; /* absolute, with its %p still in it */
    struct signal_request request;
    uint64_t ring_bytes, flags;
};

/* `options` may be NULL, or of an older or newer size. */
struct error *settings_init(struct settings *settings,
                            const struct mshot_options *options) MUST_USE;
void settings_deinit(struct settings *settings);

bool settings_name_each_process(const struct settings *settings);

/* Replaces %p and %%. With `is_child`, a path without %p gets the process ID at its end. The caller
 * frees the result. */
char *settings_expand_path(const char *pattern, bool is_child);

/* Whether MICROSHOT_OUT is set. A setuid program's environment is never read. */
bool settings_in_environment(void);

/* The texts point into the environment. */
struct error *settings_read_environment(struct mshot_options *options) MUST_USE;

#endif
