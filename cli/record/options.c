/* The options of every command that records, and the request that they make. */
#include "cli/record/options.h"

#include <string.h>

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "kernel-shim/linux/events/event.h"
#include "kernel-shim/linux/events/machine.h"
#include "sampler/live/cgroups.h"
#include "sampler/wall/plan.h"

#define MAX_REPEATS 100000

/* For -F max, where the kernel has no perf events and so no limit. */
#define HIGHEST_TIMER_HZ 10000

#define AT(member) offsetof(struct record_options, member)

const struct option_spec record_target_specs[] = {
    {'p', "attach", OPTION_LIST, AT(pids), "PID,…", "record processes that are already running"},
    {0, "descendants", OPTION_FLAG, AT(descendants), NULL,
     "with -p: also the children that they already have"},
    {'t', "attach-thread", OPTION_LIST, AT(tids), "TID,…", "record only these threads"},
    {0, "attach-comm", OPTION_LIST, AT(names), "NAME",
     "record the processes of that name, through restarts"},
    {'u', "uid", OPTION_TEXT, AT(user), "USER", "record that user's processes, through restarts"},
    {'G', "cgroup", OPTION_TEXT, AT(cgroup), "CGROUP",
     "record a cgroup, systemd service or container"},
    {'a', "all-cpus", OPTION_FLAG, AT(whole_machine), NULL, "record the whole machine"},
    {'C', "cpu", OPTION_TEXT, AT(cpus), "CPUS", "record only these CPUs, as in 0,2-3; implies -a"},
    {0, "gdb", OPTION_TEXT, AT(gdb), "HOST:PORT",
     "record a board through that gdb server; --elf names its firmware"},
    {0, "duration", OPTION_DURATION, AT(duration), "TIME", "stop after 500ms, 10s, 2m, …"},
    {'D', "delay", OPTION_DURATION, AT(delay), "TIME", "start sampling after a warm-up"},
    {'r', "repeat", OPTION_COUNT, AT(repeats), "N", "run the command N times, into one recording"},
    {0},
};

const struct option_spec record_sampling_specs[] = {
    {'e', "event", OPTION_LIST, AT(events), "EVENT,…",
     "what to sample (default: cycles, or cpu-clock); wall-clock shows waiting too"},
    {'F', "freq", OPTION_RATE, AT(frequency), "HZ",
     "samples a second, or max (default: 999, and 99 of wall-clock)"},
    {'c', "count", OPTION_COUNT, AT(period), "PERIOD", "one sample every PERIOD events"},
    {'d', "data", OPTION_FLAG, AT(data_addresses), NULL, "record the data address of each sample"},
    {0, "sample-cpu", OPTION_FLAG, AT(cpu_numbers), NULL, "record the CPU of each sample"},
    {0, "runtimes", OPTION_FLAG, AT(runtimes), NULL,
     "have Python, Node.js, Java, .NET and Erlang name their code"},
    {0, "via", OPTION_TEXT, AT(via), "ROUTE",
     "auto (the default), bpf, perf, signal, proc, or sim for a simulated PMU"},
    {0, "sim-cache", OPTION_TEXT, AT(sim_caches), "CACHES",
     "its sizes and ways (default: L1d=32K:8,L1i=32K:8,LL=8M:16)"},
    {0, "unwinder", OPTION_TEXT, AT(unwinder), "WHO",
     "rules (the default), or libunwind on the perf route"},
    {0, "ring", OPTION_SIZE, AT(ring), "SIZE", "keep the newest SIZE of samples (default: 256M)"},
    {0, "stack-size", OPTION_SIZE, AT(stack_bytes), "SIZE",
     "how much of a stack the kernel copies (at most 64K)"},
    {'g', "stacks", OPTION_IGNORED, 0, NULL, "as in perf; stacks are always recorded"},
    {0, "call-graph", OPTION_TEXT, AT(call_graph), "MODE",
     "likewise; dwarf,SIZE sets --stack-size"},
    {0, "buffer", OPTION_SIZE, AT(buffer_bytes), "SIZE", "the kernel's buffer for each CPU"},
    {0, "no-cache", OPTION_FLAG, AT(no_cache), NULL, "keep no copies of the sampled binaries"},
    {0, "no-command-lines", OPTION_FLAG, AT(no_command_lines), NULL,
     "keep no program's arguments, which may hold secrets"},
    {0},
};

/* Whether they choose a part of what runs already. */
static bool attach(const struct record_options *options)
{
    return options->pids.count || options->tids.count || options->names.count || options->user ||
           options->cgroup;
}

bool record_options_have_target(const struct record_options *options, char *const *command)
{
    return command || attach(options) || options->whole_machine || options->cpus || options->gdb;
}

static struct error *check_target(const struct record_options *options)
{
    if (options->whole_machine && options->pids.count)
        return error_usage("-a records every process, so -p cannot go with it");
    /* perf wants -a with -G, so that habit is let pass. */
    int ways = !!options->pids.count + !!options->tids.count +
               (options->names.count || options->user) +
               (options->cgroup || options->whole_machine);
    if (ways > 1)
        return error_usage(
            "-p, -t, -u or --attach-comm, -G and -a each say what to record: give one of them");
    if (options->descendants && !options->pids.count && !options->names.count)
        return error_usage(
            "--descendants adds the children of a running process: give one with -p");
    for (size_t i = 0; i < options->names.count; i++)
        if (!*options->names.items[i])
            return error_usage("--attach-comm needs a name, as ps -e shows it");
    if (options->cgroup && !*options->cgroup)
        return error_usage("-G needs a cgroup, such as nginx.service");
    return NULL;
}

static bool is_zero(struct option_number number)
{
    return number.given && !number.value;
}

static struct error *check_options(const struct record_options *options, char *const *command)
{
    if (!record_options_have_target(options, command))
        return error_usage("nothing to record: give a command after --, or -p PID, or -a");
    TRY(check_target(options));
    if (options->period.given && options->frequency.given)
        return error_usage("-c and -F both say how often to sample: give one of them");
    if (is_zero(options->period))
        return error_usage("a period of 0 would never take a sample: -c must be at least 1");
    if (is_zero(options->frequency))
        return error_usage("a rate of 0 would never take a sample: -F must be at least 1");
    if (options->period.value > INT64_MAX)
        return error_usage("-c must be below 2^63");
    if (options->repeats.given && !command)
        return error_usage("-r repeats a command: give one after --");
    if (options->runtimes && (!command || attach(options)))
        return error_usage("--runtimes sets variables for a command that microshot starts: give "
                           "one after --, without -p");
    if (is_zero(options->repeats) || options->repeats.value > MAX_REPEATS)
        return error_usage("-r must be from 1 to %s", units_count(MAX_REPEATS).text);
    if (is_zero(options->duration))
        return error_usage("--duration must be longer than 0");
    if (is_zero(options->stack_bytes) || is_zero(options->buffer_bytes))
        return error_usage("--stack-size and --buffer must be more than 0");
    if (options->ring.given &&
        (options->ring.value < RING_MIN_CAPACITY || options->ring.value > RING_MAX_CAPACITY))
        return error_usage("--ring must be between %s and %s", units_size(RING_MIN_CAPACITY).text,
                           units_size(RING_MAX_CAPACITY).text);
    return NULL;
}

struct error *record_options_check_board(const struct record_options *options, char *const *command)
{
    TRY(check_options(options, command));
    if (command || attach(options) || options->whole_machine || options->cpus)
        return error_usage("--gdb records a board, so no command, process or CPU can go with it");
    if (options->events.count || options->period.given || options->via || options->delay.given ||
        options->data_addresses || options->unwinder)
        return error_usage(
            "-e, -c, -d, -D, --via and --unwinder are for Linux, and cannot go with --gdb");
    return NULL;
}

static struct error *parse_unwinder(const char *name, enum unwinder_kind *kind)
{
    if (name && strcmp(name, "libunwind") == 0)
        *kind = UNWINDER_LIBUNWIND;
    else if (name && strcmp(name, "rules") != 0)
        return error_usage("--unwinder takes rules or libunwind, not '%s'", name);
    return NULL;
}

/* Our stacks are at least as whole as each of perf's ways gives them, so only the size matters. */
static struct error *parse_call_graph(const char *mode, struct route_request *request)
{
    AUTO_FREE char *copy = alloc_string(mode ? mode : "fp");
    char *size = copy;
    const char *way = strsep(&size, ",");
    bool is_dwarf = strcmp(way, "dwarf") == 0;
    uint64_t bytes = 0;
    if ((!is_dwarf && strcmp(way, "fp") != 0 && strcmp(way, "lbr") != 0) ||
        (size && (!units_parse_size(size, &bytes) || !bytes)))
        return error_usage("--call-graph takes fp, lbr, dwarf or dwarf,SIZE, not '%s'", mode);
    if (is_dwarf && !request->stack_bytes)
        request->stack_bytes = bytes;
    return NULL;
}

static uint64_t highest_rate(void)
{
    long limit = machine_setting(NULL, "perf_event_max_sample_rate");
    return limit > 0 ? (uint64_t)limit : HIGHEST_TIMER_HZ;
}

/* The number of any thread stands for its process. */
static struct error *list_processes(const struct option_list *words, pid_list *given,
                                    pid_list *pids)
{
    for (size_t i = 0; i < words->count; i++)
        TRY(pid_list_parse(words->items[i], given));
    VEC_FOREACH(pid, given) {
        long process = procfs_status_number(*pid, "Tgid");
        pid_list_add(pids, process > 0 ? (pid_t)process : *pid);
    }
    return NULL;
}

static struct error *find_cgroup(const char *name, const char **result)
{
    AUTO_FREE char *mount = NULL;
    char *folder;
    TRY(cgroups_find_mount(&mount));
    TRY(cgroups_find(mount, name, &folder));
    *result = folder;
    return NULL;
}

struct error *record_request_init(struct route_request *request,
                                  const struct record_options *options, char *const *command)
{
    TRY(check_options(options, command));
    AUTO_BUFFER struct buffer events = {0};
    for (size_t i = 0; i < options->events.count; i++)
        buffer_format(&events, "%s%s", i ? "," : "", options->events.items[i]);

    *request = (struct route_request){
        .events = options->events.count ? buffer_take(&events) : NULL,
        .event_source = &event_source_with_vendor_names,
        .period = options->period.value,
        .frequency_hz = options->frequency.value,
        .rate_given = options->period.given || options->frequency.given,
        .data_addresses = options->data_addresses,
        .cpu_numbers = options->cpu_numbers || options->whole_machine || options->cpus,
        .stack_bytes = options->stack_bytes.value,
        .buffer_bytes = options->buffer_bytes.value,
        .whole_machine =
            options->whole_machine || options->cgroup || (options->cpus && !attach(options)),
        .adopts = options->descendants || options->names.count || options->user,
        .cpus = options->cpus,
        .sim_caches = options->sim_caches,
        .command = command,
        .delayed = options->delay.value > 0,
    };
    if (!request->rate_given)
        request->frequency_hz = event_default_frequency(NULL);
    request->rate_is_highest = request->frequency_hz == OPTION_MAX;
    if (request->rate_is_highest)
        request->frequency_hz = highest_rate();
    TRY(parse_call_graph(options->call_graph, request));
    TRY(parse_unwinder(options->unwinder, &request->unwinder));
    if (options->cgroup)
        TRY(find_cgroup(options->cgroup, &request->cgroup));
    AUTO_VEC pid_list given = {0};
    TRY(list_processes(&options->tids, &request->tids, &request->pids));
    return list_processes(&options->pids, &given, &request->pids);
}

void record_request_deinit(struct route_request *request)
{
    free((char *)request->events);
    free((char *)request->cgroup);
    VEC_FREE(&request->pids);
    VEC_FREE(&request->tids);
}

bool record_options_have_wall_clock(const struct record_options *options)
{
    for (size_t i = 0; i < options->events.count; i++)
        if (wall_is_among(options->events.items[i]))
            return true;
    return false;
}
