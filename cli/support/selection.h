/* The options that choose among samples. */
#ifndef CLI_SUPPORT_SELECTION_H
#define CLI_SUPPORT_SELECTION_H

#include "cli/support/options.h"
#include "formats/profile/select.h"

struct selection_options {
    const char *event, *focus, *ignore, *pids, *tids, *process_name, *state, *from, *to;
    struct option_number last, run;
    struct option_list hide;
    bool collapses_recursion;
};

extern const struct option_spec selection_option_specs[];

/* Refuses what is wrong whatever the samples are. */
struct error *selection_check(const struct selection_options *options) MUST_USE;

/* The times, processes, threads and states. It points into the options. A zeroed one needs
 * selection_deinit() afterwards, even after an error. */
struct error *selection_parse(const struct selection_options *options,
                              struct selection *selection) MUST_USE;
void selection_deinit(struct selection *selection);

/* Refuses what the source that was read last knows nothing of. */
struct error *selection_check_source(const struct selection *selection,
                                     const struct profile *profile) MUST_USE;

/* Parses, checks and applies them to that source. */
struct error *selection_apply_to_source(const struct selection_options *options,
                                        struct profile *profile, size_t first_sample) MUST_USE;

/* Appends the options that leave out samples or frames, as they would be typed. */
void selection_describe(const struct selection_options *options, struct buffer *out);

/* What a command does with a profile of several events. */
enum event_use {
    EVENTS_SHOW_ONE,    /* the user is told of the others */
    EVENTS_SHOW_CHOSEN, /* it shows all that -e lists, or all if there is no -e */
    EVENTS_COUNT_ALL,   /* -e only chooses the one that it shows in detail */
};

/* Gives the first event that -e lists, or else the first that has samples. Drops the samples that
 * the command has no use for. */
struct error *selection_choose_event(const struct selection_options *options,
                                     struct profile *profile, enum event_use use,
                                     uint32_t *event) MUST_USE;

#endif
