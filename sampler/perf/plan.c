/* Chooses the events, the buffers and the size of a stack's copy, before anything is recorded. */
#include "sampler/perf/plan.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "kernel-shim/linux/events/open.h"
#include "kernel-shim/linux/events/processor.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define MIN_TIMER_PERIOD_NS 10000 /* the kernel silently lengthens a shorter one */
#define MIN_STACK_BYTES     512
#define MAX_BUFFER_BYTES    (1024 * MIB)

#define MAX_DEFAULT_BUFFER_BYTES (32 * MIB)
#define MAX_DEFAULT_TOTAL_BYTES  (64 * MIB)
#define USUAL_BUFFER_BYTES       (512 * KIB) /* what the kernel grants every user for each CPU */

enum {
    BUFFERED_MS = 100,      /* how long we would like to be able to stay away */
    SAMPLES_IN_BUFFER = 16, /* deep stacks give way until this many fit */
    LOW_RATE_HEADROOM = 8,  /* times the rate, for the fast clock */
    SAMPLES_IN_BURST = 256,
    SAMPLES_IN_TINY_BUFFER = 4,
};

static struct error *check_sizes(const struct route_request *request)
{
    uint64_t stack = request->stack_bytes, buffer = request->buffer_bytes;
    if (stack && (stack < MIN_STACK_BYTES || stack > 64 * KIB))
        return error_usage("--stack-size must be between %d and 64K", MIN_STACK_BYTES);
    if (buffer && (buffer < PERF_MIN_BUFFER_BYTES || buffer > MAX_BUFFER_BYTES))
        return error_usage("--buffer must be between 16K and 1G");
    return NULL;
}

static struct error *list_events(struct perf_plan *plan)
{
    const struct route_request *request = plan->request;
    if (request->events)
        return event_list_parse(&plan->events, request->events, request->event_source);
    return event_list_add_default(&plan->events, request->event_source, &plan->default_fell_back);
}

static struct perf_sampling choose_rate(const struct route_request *request,
                                        const struct event *event)
{
    if (event->period || event->frequency)
        return (struct perf_sampling){.period = event->period, .frequency_hz = event->frequency};
    /* Whoever names a place in the code or in memory wants to see every hit. */
    if (!request->rate_given &&
        (event->kind == EVENT_TRACEPOINT || event->kind == EVENT_BREAKPOINT))
        return (struct perf_sampling){.period = 1};
    return (struct perf_sampling){.period = request->period, .frequency_hz = request->frequency_hz};
}

/* The first thread of a process may have ended while the others run on. */
static struct error *settle_on_process(struct event *event, struct event_use use,
                                       const struct event_source *source)
{
    AUTO_VEC pid_list tids = {0};
    TRY(procfs_list_threads(use.pid, &tids));
    struct error *error = event_settle(event, &use, source);
    for (size_t i = 1; i < tids.count && error && error->errnum == ESRCH; i++) {
        error_free(error);
        use.pid = tids.items[i];
        error = event_settle(event, &use, source);
    }
    return error;
}

static struct error *settle(const struct perf_plan *plan, struct event *event,
                            const struct perf_sampling *sampling)
{
    const struct route_request *request = plan->request;
    if (event->counts_time && sampling->period && sampling->period < MIN_TIMER_PERIOD_NS)
        return error_hint(error_usage("a period of %s ns is too short for %s",
                                      units_count(sampling->period).text, event->name),
                          "it counts nanoseconds: -c 1000000 is a sample every millisecond, and "
                          "the least is %d",
                          MIN_TIMER_PERIOD_NS);
    struct event_use use = {request->whole_machine ? PERF_WHOLE_MACHINE : 0, sampling->period,
                            sampling->frequency_hz, request->data_addresses,
                            plan->events.events.count > 1};
    if (!request->pids.count)
        return event_settle(event, &use, request->event_source);
    VEC_FOREACH(pid, &request->pids) {
        use.pid = *pid;
        TRY(settle_on_process(event, use, request->event_source));
    }
    return NULL;
}

static struct event_description describe(const struct event *event,
                                         const struct perf_sampling *sampling)
{
    const struct perf_event_attr *attr = &event->encodings.items[0].attr;
    struct event_description description = {
        .name = event->name,
        .period = sampling->period,
        .frequency_hz = sampling->frequency_hz,
        .flags = (attr->exclude_user ? MSHOT_EVENT_NO_USER : 0) |
                 (attr->exclude_kernel ? MSHOT_EVENT_NO_KERNEL : 0) |
                 (event->counts_time ? MSHOT_EVENT_IS_TIME : 0),
        .precision = attr->precise_ip,
    };
    VEC_FOREACH(encoding, &event->encodings)
        description.precision = MIN_OF(description.precision, (uint32_t)encoding->attr.precise_ip);
    /* A clock keeps one period even under -F. */
    if (event->counts_time && !description.period)
        description.period = NS_PER_SECOND / sampling->frequency_hz;
    return description;
}

static void fit_to_processor(struct perf_plan *plan, size_t index)
{
    const struct event *event = &plan->events.events.items[index];
    bool is_hardware = event->kind == EVENT_HARDWARE, is_precise = false;
    struct processor processor =
        is_hardware ? processor_describe(plan->request->event_source) : (struct processor){0};
    VEC_FOREACH(encoding, &event->encodings)
        is_precise |= encoding->attr.precise_ip;
    struct perf_sampling *sampling = &plan->sampling[index];
    sampling->data_addresses = plan->request->data_addresses && (is_precise || !is_hardware) &&
                               event_has_data_address(event, &processor);
    sampling->without_registers = is_precise && processor.facility == PRECISE_ADAPTIVE_PEBS;
}

static struct error *plan_events(struct perf_plan *plan)
{
    TRY(list_events(plan));
    size_t count = plan->events.events.count;
    plan->sampling = alloc_zeroed(count, sizeof *plan->sampling);
    plan->descriptions = alloc_zeroed(count, sizeof *plan->descriptions);
    for (size_t i = 0; i < count; i++) {
        struct event *event = &plan->events.events.items[i];
        plan->sampling[i] = choose_rate(plan->request, event);
        TRY(settle(plan, event, &plan->sampling[i]));
        plan->descriptions[i] = describe(event, &plan->sampling[i]);
        fit_to_processor(plan, i);
    }
    plan->event_count = count;
    return NULL;
}

/* Every sample takes the room of a whole copy, however little of the stack is in use. */
static uint64_t bytes_for_rates(const struct perf_plan *plan)
{
    uint64_t per_second = route_samples_per_second(plan->descriptions, plan->event_count);
    if (per_second == UINT64_MAX)
        return MAX_DEFAULT_BUFFER_BYTES;
    /* Only a clock keeps to its rate. The kernel finds another event's period by trial. */
    bool all_clocks = true;
    for (size_t i = 0; i < plan->event_count; i++)
        all_clocks &= !!(plan->descriptions[i].flags & MSHOT_EVENT_IS_TIME);
    if (all_clocks && per_second <= ROUTE_LOW_RATE_HZ)
        return MAX_OF(per_second * LOW_RATE_HEADROOM * BUFFERED_MS / 1000, SAMPLES_IN_BUFFER) *
               PERF_MAX_STACK_BYTES;
    return MAX_OF(per_second, EVENT_USUAL_FREQUENCY_HZ) * BUFFERED_MS / 1000 * PERF_MAX_STACK_BYTES;
}

/* At a low rate a filling buffer does not wake us, so we must be back before it is full. */
static unsigned choose_drain_interval_ms(const struct perf_plan *plan)
{
    if (!plan->buffers.wakes_at_first_sample)
        return PERF_DRAIN_INTERVAL_MS;
    uint64_t room = plan->buffers.sample_bytes / plan->sampling[0].stack_bytes;
    uint64_t per_second = route_samples_per_second(plan->descriptions, plan->event_count);
    return (unsigned)MIN_OF(room * 1000 / (per_second * LOW_RATE_HEADROOM),
                            ROUTE_LOW_RATE_INTERVAL_MS);
}

static size_t choose_buffer_bytes(const struct perf_plan *plan, size_t cpu_count)
{
    uint64_t given = plan->request->buffer_bytes;
    uint64_t wanted = given ? given : MIN_OF(bytes_for_rates(plan), MAX_DEFAULT_BUFFER_BYTES);
    size_t size = PERF_MIN_BUFFER_BYTES;
    while (size < wanted)
        size *= 2;
    while (!given && size > USUAL_BUFFER_BYTES && size * cpu_count > MAX_DEFAULT_TOTAL_BYTES)
        size /= 2;
    return size;
}

/* Faults, breakpoints and tracepoints can come every microsecond, and their exact number is what
 * a fixed period is chosen for. */
static bool expects_bursts(const struct perf_plan *plan)
{
    for (size_t i = 0; i < plan->event_count; i++) {
        const struct event *event = &plan->events.events.items[i];
        if (plan->sampling[i].period && !event->counts_time && event->kind != EVENT_HARDWARE)
            return true;
    }
    return false;
}

static size_t default_stack_bytes(const struct perf_plan *plan)
{
    size_t buffer = plan->buffers.sample_bytes;
    size_t size = buffer / SAMPLES_IN_BUFFER;
    if (expects_bursts(plan))
        size = MIN_OF(size, MAX_OF(buffer / SAMPLES_IN_BURST, 16 * KIB));
    /* Samples that filled a buffer to the last byte would leave no room for tracking records. */
    return MAX_OF(size - size / 16, 2 * KIB);
}

static uint32_t choose_stack_bytes(const struct perf_plan *plan)
{
    size_t given = plan->request->stack_bytes;
    size_t size = MIN_OF(given ? given : default_stack_bytes(plan),
                         plan->buffers.sample_bytes / SAMPLES_IN_TINY_BUFFER);
    return (uint32_t)MIN_OF(size & ~(sizeof(uint64_t) - 1), PERF_MAX_STACK_BYTES);
}

struct error *perf_plan_init(struct perf_plan *plan, const struct route_request *request)
{
    *plan = (struct perf_plan){.request = request};
    AUTO_VEC cpu_list sampled = {0};
    AUTO_VEC cpu_list online = {0};
    TRY(check_sizes(request));
    TRY(cpu_list_online(request->cpus, request->event_source, &sampled));
    TRY(cpu_list_online(NULL, request->event_source, &online));
    TRY(plan_events(plan));

    plan->wanted_buffer_bytes = choose_buffer_bytes(plan, online.count);
    plan->buffers.wakes_at_first_sample =
        route_samples_per_second(plan->descriptions, plan->event_count) <= ROUTE_LOW_RATE_HZ;
    TRY(perf_buffer_set_open(&plan->buffers, &online, plan->wanted_buffer_bytes));
    for (size_t i = 0; i < plan->event_count; i++)
        plan->sampling[i].stack_bytes = choose_stack_bytes(plan);
    plan->drain_interval_ms = choose_drain_interval_ms(plan);
    return NULL;
}

void perf_plan_deinit(struct perf_plan *plan)
{
    perf_buffer_set_deinit(&plan->buffers);
    event_list_deinit(&plan->events);
    free(plan->sampling);
    free(plan->descriptions);
}

/* The kernel takes the events off a process that gains privileges. */
static bool gains_privileges(const char *program)
{
    struct stat status;
    return stat(program, &status) == 0 &&
           ((status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
            (status.st_mode & S_ISGID && status.st_gid != getegid()));
}

static void announce_missing_addresses(const struct perf_plan *plan)
{
    static const char *const ways[] = {
        [PRECISE_NONE] = "-e page-faults has them",
        [PRECISE_IBS] = "-e cycles:p and -e page-faults have them",
        [PRECISE_FIXED_PEBS] = "-e mem-loads and -e page-faults have them",
        [PRECISE_ADAPTIVE_PEBS] = "-e mem-loads and -e page-faults have them",
    };
    for (size_t i = 0; i < plan->event_count; i++)
        if (plan->sampling[i].data_addresses)
            return;
    notify(plan->request->notifier,
           "-d will record nothing: on this machine, %s no data addresses\n"
           "  %s, as has --via sim -e cache-misses",
           plan->event_count == 1 ? "that event has" : "those events have",
           ways[processor_describe(plan->request->event_source).facility]);
}

void perf_plan_announce(const struct perf_plan *plan)
{
    const struct route_request *request = plan->request;
    if (plan->default_fell_back)
        notify(request->notifier, EVENT_FALLBACK_NOTICE);
    bool lacks_kernel_time = false, lacks_kernel_frames = false;
    VEC_FOREACH(event, &plan->events.events) {
        bool is_wall_clock = text_starts_with(event->name, EVENT_WALL_CLOCK);
        *(is_wall_clock ? &lacks_kernel_frames : &lacks_kernel_time) |= event->kernel_refused;
    }
    if (lacks_kernel_time)
        notify(request->notifier, EVENT_USER_ONLY_NOTICE);
    else if (lacks_kernel_frames)
        notify(request->notifier,
               "time that a thread runs in the kernel is counted as [running], with no stack\n"
               "  to see its stacks: sudo sysctl kernel.perf_event_paranoid=1");
    event_list_announce(&plan->events, request->event_source, request->notifier);
    if (request->data_addresses)
        announce_missing_addresses(plan);
    if (route_request_follows_command(request) && gains_privileges(request->program))
        notify(request->notifier,
               "%s is setuid or setgid, so the kernel will not let us follow it\n"
               "  run microshot as the program's owner, or record the whole machine (-a)",
               request->program);
    size_t size = plan->buffers.sample_bytes;
    if (size < plan->wanted_buffer_bytes && (request->buffer_bytes || size <= USUAL_BUFFER_BYTES))
        notify(request->notifier,
               "the limit on locked memory leaves small buffers: %s for each CPU, and the top %s "
               "of each stack\n  raise it with ulimit -l if samples are lost or truncated",
               units_size(size).text, units_size(plan->sampling[0].stack_bytes).text);
}
