/* The options that choose among samples. */
#ifndef CLI_SUPPORT_SELECTION_H
#define CLI_SUPPORT_SELECTION_H

#include "cli/support/options.h"
#include "formats/profile/select.h"

struct selection_options {
    const char *event, *focus, *ignore, *pids, *tids;
    struct option_number from, to, last, run;
};

extern const struct option_spec selection_option_specs[];

/* Applies the times, processes and threads to the source that was read last. */
struct error *selection_apply_to_source(const struct selection_options *options,
                                        struct profile *profile, size_t first_sample) MUST_USE;

/* Drops the samples of events that -e leaves out, and gives the first event that is left. If the
 * caller `shows_one` and there are others, the user is told. */
struct error *selection_choose_event(const struct selection_options *options,
                                     struct profile *profile, bool shows_one,
                                     uint32_t *event) MUST_USE;

#endif
