/* microshot stat: counts events without sampling them. */
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/units.h"
#include "cli/output/result_file.h"
#include "cli/record/watched_symbols.h"
#include "cli/stat/run.h"
#include "cli/support/command.h"
#include "cli/support/messages.h"

#define MIN_INTERVAL_MS 10

struct stat_options {
    struct option_list events, pids;
    struct option_number repeats, duration;
    const char *cpus, *interval, *output, *via, *sim_caches, *separator;
    unsigned detail;
    bool whole_machine, json;
};

#define AT(member) offsetof(struct stat_options, member)

static const struct option_spec specs[] = {
    {'e', "event", OPTION_LIST, AT(events), "EVENT,…", "what to count (see microshot list)"},
    {'d', "detailed", OPTION_LEVEL, AT(detail), NULL,
     "also count the data caches; -dd adds the TLBs, and -ddd prefetches"},
    {'p', "attach", OPTION_LIST, AT(pids), "PID,…", "count running processes"},
    {0, "pid", OPTION_LIST, AT(pids), "PID,…", "the same"},
    {'a', "all-cpus", OPTION_FLAG, AT(whole_machine), NULL, "count the whole machine"},
    {'C', "cpu", OPTION_TEXT, AT(cpus), "CPUS", "count all that runs on these CPUs, as in 0,2-3"},
    {'r', "repeat", OPTION_COUNT, AT(repeats), "N", "run the command N times and show the mean"},
    {'I', "interval", OPTION_TEXT, AT(interval), "TIME",
     "print the counts of each interval; a bare number is milliseconds"},
    {0, "duration", OPTION_DURATION, AT(duration), "TIME", "stop after 500ms, 10s, 2m"},
    {0, "via", OPTION_TEXT, AT(via), "ROUTE", "perf (the default), or sim for a simulated PMU"},
    {0, "sim-cache", OPTION_TEXT, AT(sim_caches), "CACHES",
     "its sizes and ways (default: L1d=32K:8,L1i=32K:8,LL=8M:16)"},
    {0, "json", OPTION_FLAG, AT(json), NULL, "write one object, from event name to count"},
    {'x', "field-separator", OPTION_TEXT, AT(separator), "TEXT",
     "write a line of fields for each event, as perf stat -x does"},
    {'o', "output", OPTION_TEXT, AT(output), "FILE", "write there, not to standard error"},
    {0},
};

/* Those of level 0 are counted unless -e is given, and each -d adds a level. */
static const struct {
    const char *name;
    unsigned level;
} usual_events[] = {
    {"task-clock", 0},
    {"context-switches", 0},
    {"cpu-migrations", 0},
    {"page-faults", 0},
    {"cycles", 0},
    {"instructions", 0},
    {"branches", 0},
    {"branch-misses", 0},
    {"cache-references", 0},
    {"cache-misses", 0},
    {"L1-dcache-loads", 1},
    {"L1-dcache-load-misses", 1},
    {"LLC-loads", 1},
    {"LLC-load-misses", 1},
    {"L1-icache-loads", 2},
    {"L1-icache-load-misses", 2},
    {"dTLB-loads", 2},
    {"dTLB-load-misses", 2},
    {"iTLB-loads", 2},
    {"iTLB-load-misses", 2},
    {"L1-dcache-prefetches", 3},
    {"L1-dcache-prefetch-misses", 3},
};

#define DEFAULT_SIMULATED_EVENTS                                                                   \
    "instructions,branches,branch-misses,L1-dcache-loads,L1-dcache-load-misses,cache-references,"  \
    "cache-misses"

static struct error *read_timing(const struct stat_options *options, struct stat_job *job)
{
    job->duration_ns = options->duration.value;
    if (options->duration.given && !job->duration_ns)
        return error_usage("--duration must be more than 0");
    if (options->repeats.given && (!options->repeats.value || !job->command || options->interval))
        return error_usage("-r needs a count of at least 1 and a command, and cannot go with -I");
    if (!options->interval)
        return NULL;
    bool bare = !options->interval[strspn(options->interval, "0123456789.")];
    AUTO_FREE char *text = alloc_format("%s%s", options->interval, bare ? "ms" : "");
    if (!units_parse_duration(text, &job->interval_ns) ||
        job->interval_ns < MIN_INTERVAL_MS * NS_PER_MS)
        return error_usage("-I needs a time of at least %d ms, such as 500 or 2s, not '%s'",
                           MIN_INTERVAL_MS, options->interval);
    return NULL;
}

static struct error *read_target(const struct stat_options *options, struct stat_job *job,
                                 struct buffer *title)
{
    for (size_t i = 0; i < options->pids.count; i++)
        TRY(pid_list_parse(options->pids.items[i], &job->pids));
    if (options->whole_machine || options->cpus) {
        if (job->pids.count)
            return error_usage("-p cannot go with -a or -C");
        buffer_format(title, options->cpus ? "CPU %s" : "the whole machine", options->cpus);
        return cpu_list_online(options->cpus, NULL, &job->cpus);
    }
    VEC_FOREACH(pid, &job->pids)
        buffer_format(title, title->size ? ", %d" : "process %d", *pid);
    for (char *const *word = job->command; !job->pids.count && word && *word; word++)
        buffer_format(title, title->size ? " %s" : "%s", *word);
    return job->pids.count || job->command
               ? NULL
               : error_usage("nothing to count: give a command, -p PID or -a");
}

static bool is_listed(const struct event_list *list, const char *name)
{
    VEC_FOREACH(event, &list->events)
        if (strcmp(event->name, name) == 0)
            return true;
    return false;
}

/* Those that the machine lacks are left out, with one notice for each reason. */
static struct error *add_usual_events(const struct stat_options *options, struct event_list *list,
                                      const struct event_use *use)
{
    AUTO_BUFFER struct buffer missing = {0};
    AUTO_FREE char *reason = NULL;
    for (size_t i = 0; i < COUNT_OF(usual_events); i++) {
        unsigned level = usual_events[i].level;
        if (level > options->detail || (!level && options->events.count) ||
            is_listed(list, usual_events[i].name))
            continue;
        TRY(event_list_parse(list, usual_events[i].name, NULL));
        struct error *error = event_settle(&VEC_LAST(&list->events), use, NULL);
        if (!error)
            continue;
        if (i == 0)
            return error;
        event_deinit(&list->events.items[--list->events.count]);
        const char *cause = strstr(error->message, ": ") + 2;
        if (reason && strcmp(reason, cause) != 0) {
            message("not counting %s: %s", buffer_text(&missing), reason);
            missing.size = 0;
        }
        buffer_format(&missing, missing.size ? ", %s" : "%s", usual_events[i].name);
        free(reason);
        reason = alloc_string(cause);
        error_free(error);
    }
    if (reason)
        message("not counting %s: %s", buffer_text(&missing), reason);
    return NULL;
}

static struct error *choose_simulated(const struct stat_options *options, struct stat_job *job)
{
    if (job->cpus.count || job->pids.count)
        return error_hint(error_new("the simulator can only count a command that it starts"),
                          "put the command after --");
    if (!options->events.count)
        TRY(event_list_parse(&job->list, DEFAULT_SIMULATED_EVENTS, NULL));
    TRY(simulation_plan(&job->plan, &job->list, options->sim_caches));
    job->model = simulation_describe(&job->plan);
    if (options->detail)
        message("-d adds nothing on the simulator: name its other events with -e");
    if ((job->interval_ns || job->separator) && !job->json)
        message("these counts are simulated with %s", job->model);
    return NULL;
}

static struct error *choose_events(const struct stat_options *options, struct stat_job *job)
{
    struct event_use use = {.pid = job->cpus.count ? -1 : 0};
    struct watched_target target = {&job->pids, job->cpus.count ? NULL : job->command,
                                    &message_notifier};
    for (size_t i = 0; i < options->events.count; i++) {
        AUTO_FREE char *events = NULL;
        TRY(watched_symbols_resolve(options->events.items[i], &target, &events));
        TRY(event_list_parse(&job->list, events, &event_source_with_vendor_names));
    }
    const char *via = options->via ? options->via : "auto";
    if (strcmp(via, "sim") == 0)
        return choose_simulated(options, job);
    if (strcmp(via, "auto") != 0 && strcmp(via, "perf") != 0)
        return error_usage("stat's --via takes auto, perf or sim, not '%s'", via);
    if (options->sim_caches)
        return error_usage("--sim-cache describes the simulator, so it needs --via sim");
    VEC_FOREACH(event, &job->list.events)
        TRY(simulation_suggest(event_settle(event, &use, NULL), &job->list));
    TRY(add_usual_events(options, &job->list, &use));

    event_list_announce(&job->list, NULL, &message_notifier);
    bool user_only = false;
    VEC_FOREACH(event, &job->list.events)
        user_only |= event->kernel_refused && !event->counts_time;
    if (user_only)
        message("events in the kernel are not counted: perf_event_paranoid does not permit it\n"
                "  to count them: sudo sysctl kernel.perf_event_paranoid=1");
    return NULL;
}

static void job_deinit(struct stat_job *job)
{
    event_list_deinit(&job->list);
    free(job->model);
    VEC_FREE(&job->cpus);
    VEC_FREE(&job->pids);
}

static struct error *count(const struct stat_options *options, struct stat_job *job,
                           const char *title, int *status)
{
    AUTO_STAT_RESULTS struct stat_results results;
    stat_results_init(&results, &job->list, job->model);
    stat_take_signals(job);
    uint64_t runs = options->repeats.given ? options->repeats.value : 1;
    for (uint64_t done = 0; done < runs && !job->interrupted; done++) {
        int last = 0;
        struct error *error = stat_run(job, &results, &last);
        *status = last ? last : *status;
        TRY(error);
    }
    if (job->interval_ns)
        return NULL;
    if (job->separator) {
        stat_print_fields(&results, -1, job->separator, job->out);
        return NULL;
    }
    if (!job->json) {
        stat_print_table(&results, title, job->out);
        return NULL;
    }
    stat_print_json(&results, -1, job->out);
    stat_notice_estimates(&results, &message_notifier);
    return NULL;
}

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    const struct stat_options *options = values;
    CLEANUP(job_deinit) struct stat_job job = {.json = options->json, .out = stderr};
    job.command = arguments->command && arguments->command[0] ? arguments->command : NULL;
    if (options->separator && options->json)
        return error_usage("-x and --json both say how to write: give one of them");
    job.separator =
        options->separator && strcmp(options->separator, "\\t") == 0 ? "\t" : options->separator;
    AUTO_BUFFER struct buffer title = {0};
    TRY(read_target(options, &job, &title));
    TRY(read_timing(options, &job));
    TRY(choose_events(options, &job));

    AUTO_OUTPUT_FILE struct output_file file = {0};
    if (options->output) {
        TRY(result_file_open(&file, options->output, NULL));
        job.out = file.stream;
    }
    TRY(count(options, &job, buffer_text(&title), status));
    return options->output ? output_file_commit(&file) : NULL;
}

const struct command stat_command = {
    .name = "stat",
    .summary = "Count events without sampling",
    .usage = "[OPTIONS] -- COMMAND…\n[OPTIONS] (-p PID | -a) [-- COMMAND…]",
    .details = "Counts the command with its threads and children, and exits with its status.\n"
               "With -p or -a, a command only says how long to count.",
    .topic = TOPIC_MACHINE,
    .options = (const struct option_group[]){{"Options", specs, 0}, {0}},
    .values_size = sizeof(struct stat_options),
    .program = PROGRAM_AT_OPERAND,
    .run = run,
};
