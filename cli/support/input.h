/* The options that every reading command shares, and the way from files to a named profile. */
#ifndef CLI_SUPPORT_INPUT_H
#define CLI_SUPPORT_INPUT_H

#include "cli/support/input_bytes.h"
#include "cli/support/stack_rules.h"
#include "formats/profile/calltree.h"
#include "formats/profile/merge.h"
#include "symbolizer/symbolizer.h"

/* Where names come from, and their form. */
struct naming_options {
    struct option_list debug_dirs, elf_files;
    const char *sysroot;
    bool full_names;
};

struct input_options {
    struct selection_options selection;
    struct naming_options naming;
    bool no_inline, threads;
    struct merge_options
        merging; /* no option: the command says what it needs of a long recording */
};

extern const struct option_spec naming_option_specs[], frame_option_specs[], perf_reader_specs[];

/* The groups of a command whose values have a struct input_options at `offset`. */
#define INPUT_OPTION_GROUPS(offset)                                                                \
    {"Which samples", selection_option_specs,                                                      \
     (offset) + offsetof(struct input_options, selection)},                                        \
        {"Frames", frame_option_specs, (offset)}, {"As in perf", perf_reader_specs, 0},            \
    {                                                                                              \
        "Names", naming_option_specs, (offset) + offsetof(struct input_options, naming)            \
    }

struct input {
    struct profile profile;        /* named and filtered, with the samples of every event */
    struct profile_view view;      /* the event that was chosen, and the frames wanted */
    struct symbolizer *symbolizer; /* that named it; NULL for text */
    struct stack_rules rules;
};

enum input_flag {
    INPUT_ALLOW_EMPTY = 1,   /* having no samples is no error */
    INPUT_QUIET = 2,         /* say nothing of losses: the caller shows them */
    INPUT_ALL_EVENTS = 4,    /* the caller shows every event unless -e is given */
    INPUT_DEFER_RULES = 8,   /* the caller applies `rules` */
    INPUT_COUNT_EVENTS = 16, /* keep the samples of the events that -e leaves out */
    INPUT_ONE_CALENDAR = 32, /* files and repeats that have dates do not each count from 0 */
    INPUT_BOTH_NAMES = 64,   /* short and full, and functions of one name stay apart */
    INPUT_ALLOW_CRASH = 128, /* a crash before the first sample is no error */
};

/* Reads and merges recordings, perf.data, pprof and text; with no path, the default
 * recording. `input` needs input_deinit() even after an error, and a zeroed one may be given it. */
struct error *input_load(struct input *input, const struct input_options *options,
                         const char *const *paths, size_t count, unsigned flags) MUST_USE;
void input_deinit(struct input *input);

#define AUTO_INPUT CLEANUP(input_deinit)

/* What input_load() would refuse in the options alone: for a command that records first. */
struct error *input_check_options(const struct input_options *options) MUST_USE;

/* Steps of that way, for a command that takes another. */
struct error *input_check_naming(const struct naming_options *naming) MUST_USE;
struct error *input_read_bytes(const char *path, const struct naming_options *naming,
                               struct buffer *bytes) MUST_USE;
struct symbolizer *input_symbolizer(const struct naming_options *naming, struct notifier *notifier);

/* Takes recorded stacks through their three steps: finishes unwinding firmware's, names every
 * address, and joins precise PCs to their stacks. */
void input_resolve_stacks(struct symbolizer *symbolizer, struct profile *profile);

#endif
