/* The options of every command that records. */
#ifndef CLI_RECORD_OPTIONS_H
#define CLI_RECORD_OPTIONS_H

#include "cli/support/options.h"
#include "sampler/route/route.h"

/* The output is not among them, since -o means something else to each command. */
struct record_options {
    struct option_list events, pids, tids, names;
    struct option_number repeats, period, frequency, ring, duration, delay, stack_bytes,
        buffer_bytes;
    const char *via, *sim_caches, *unwinder, *cpus, *user, *cgroup, *gdb, *call_graph;
    bool whole_machine, descendants, data_addresses, cpu_numbers, no_cache, no_command_lines,
        runtimes;
};

extern const struct option_spec record_sampling_specs[], record_target_specs[];

/* The groups of a command whose values have a struct record_options at `offset`. They take the
 * letters a, c, C, d, D, e, F, g, G, p, r, t and u; the long form of -p is --attach. */
#define RECORD_OPTION_GROUPS(offset)                                                               \
    {"What to record", record_target_specs, (offset)},                                             \
    {                                                                                              \
        "How to sample", record_sampling_specs, (offset)                                           \
    }

/* Whether there is anything to record: a command, or something that runs already. */
bool record_options_have_target(const struct record_options *options, char *const *command);
bool record_options_have_wall_clock(const struct record_options *options);

/* For options with --gdb. */
struct error *record_options_check_board(const struct record_options *options,
                                         char *const *command) MUST_USE;

/* Checks the options and fills in all but `program` and `notifier`. A zeroed request needs
 * record_request_deinit() afterwards, even after an error. */
struct error *record_request_init(struct route_request *request,
                                  const struct record_options *options,
                                  char *const *command) MUST_USE;
void record_request_deinit(struct route_request *request);

#endif
