/* Opening an event, and finding by trial what the kernel will grant. */
#include "kernel-shim/linux/events/open.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "kernel-shim/linux/events/cpus.h"
#include "kernel-shim/linux/events/processor.h"

/* The kernel's timer fires no more often, yet its samples claim the period that was asked for. */
#define MIN_CLOCK_PERIOD_NS 10000

#define TRIAL_PERIOD 1000000

/* Since Sapphire Rapids and Alder Lake, a higher one puts nearly every event on counter 0. */
#define MAX_SHARED_PRECISION 2

static int open_with_flags(const struct perf_event_attr *attr, int target, int cpu, int group_fd,
                           unsigned long flags)
{
    /* The kernel writes its own size back if it does not like ours. */
    struct perf_event_attr copy = *attr;
    int fd = (int)syscall(SYS_perf_event_open, &copy, target, cpu, group_fd,
                          flags | PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
    return open_with_flags(attr, pid, cpu, group_fd, 0);
}

int event_open_on_cgroup(const struct perf_event_attr *attr, int folder_fd, int cpu, int group_fd)
{
    return open_with_flags(attr, folder_fd, cpu, group_fd, PERF_FLAG_PID_CGROUP);
}

struct trial {
    const struct event_use *use;
    int cpu;
    int best_precision; /* to try first, or 0 to leave the precision alone */
};

static struct perf_event_attr with_use(struct perf_event_attr attr, const struct event_use *use)
{
    attr.disabled = 1;
    attr.freq = !use->period && use->frequency;
    attr.sample_period = attr.freq ? use->frequency : use->period;
    attr.sample_type = attr.sample_period ? PERF_SAMPLE_IP | PERF_SAMPLE_TID : 0;
    return attr;
}

/* These return 0 or an errno, and change `attr` only on success. */
static int try_as_is(const struct trial *trial, const struct perf_event_attr *attr)
{
    struct perf_event_attr used = with_use(*attr, trial->use);
    AUTO_CLOSE int fd = event_open(&used, trial->use->pid, trial->cpu, -1);
    return fd < 0 ? -fd : 0;
}

static int try_forms(const struct trial *trial, struct perf_event_attr *attr)
{
    int refusal = try_as_is(trial, attr);
    struct perf_event_attr plain = *attr;
    bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    if (refusal == ENOENT && generic && attr->config > PERF_HW_EVENT_MASK)
        plain.config &= PERF_HW_EVENT_MASK; /* older Arm kernels choose the PMU by the CPU */
    else if ((refusal == EINVAL || refusal == EOPNOTSUPP) && attr->exclude_guest)
        plain.exclude_guest = 0; /* not every PMU can tell a guest from its host */
    else
        return refusal;
    if (try_as_is(trial, &plain) != 0)
        return refusal;
    *attr = plain;
    return 0;
}

static int try_precisions(const struct trial *trial, struct perf_event_attr *attr)
{
    struct perf_event_attr precise = *attr;
    for (precise.precise_ip = trial->best_precision; precise.precise_ip; precise.precise_ip--) {
        if (try_forms(trial, &precise) == 0) {
            *attr = precise;
            return 0;
        }
    }
    return try_forms(trial, attr);
}

/* Without the kernel these would count zero, which looks like an answer. */
static bool occurs_only_in_kernel(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_TRACEPOINT ||
           (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                                 attr->config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

static int first_cpu(const struct event_encoding *encoding, pid_t pid,
                     const struct event_source *source)
{
    AUTO_VEC cpu_list online = {0};
    if (pid == -1 || encoding->cpus)
        error_free(cpu_list_online(NULL, source, &online));
    VEC_FOREACH(cpu, &online)
        if (event_encoding_covers_cpu(encoding, *cpu))
            return *cpu;
    return -1;
}

static struct error *settle_encoding(struct event *event, struct event_encoding *encoding,
                                     struct trial trial, const struct event_source *source)
{
    struct perf_event_attr *attr = &encoding->attr;
    trial.cpu = first_cpu(encoding, trial.use->pid, source);
    int refusal = try_precisions(&trial, attr);
    struct perf_event_attr tried = *attr;
    if ((refusal == EACCES || refusal == EPERM) && !event->levels_given &&
        event->kind != EVENT_OTHER_PMU && !occurs_only_in_kernel(attr)) {
        tried.exclude_kernel = tried.exclude_hv = 1;
        refusal = try_precisions(&trial, &tried);
        event->kernel_refused = !refusal;
    }
    if (!refusal) {
        *attr = tried;
        return NULL;
    }
    tried = with_use(tried, trial.use);
    return event_explain_refusal(event, &tried, trial.use->pid, refusal, source);
}

/* Precision is never the default: many events open as precise and then give no sample, and it takes
 * counters from other events. */
static int best_precision(const struct event *event, const struct event_use *use,
                          const struct processor *processor)
{
    bool for_addresses = use->data_addresses && event_has_data_address(event, processor);
    if (event->precision_given || !(event->wants_precision || for_addresses))
        return 0;
    if (event->wants_precision && !use->has_company)
        return processor->max_precision;
    return MIN_OF(processor->max_precision, MAX_SHARED_PRECISION);
}

struct error *event_settle(struct event *event, const struct event_use *use,
                           const struct event_source *source)
{
    if (event->counts_time && use->period && use->period < MIN_CLOCK_PERIOD_NS)
        return error_hint(error_usage("cannot sample %s every %llu ns: the kernel's limit is %d ns",
                                      event->name, (unsigned long long)use->period,
                                      MIN_CLOCK_PERIOD_NS),
                          "its period is in nanoseconds; try -c 1000000, or -F 999");

    bool may_skid = event->kind == EVENT_HARDWARE && (use->period || use->frequency);
    struct processor processor = may_skid ? processor_describe(source) : (struct processor){0};
    struct trial trial = {.use = use, .best_precision = best_precision(event, use, &processor)};

    VEC_FOREACH(encoding, &event->encodings) {
        TRY(settle_encoding(event, encoding, trial, source));
        /* The kernel would accept it, and the recording would claim too much. */
        if (may_skid && encoding->attr.precise_ip && processor.facility == PRECISE_NONE) {
            struct perf_event_attr tried = with_use(encoding->attr, use);
            return event_explain_refusal(event, &tried, use->pid, EOPNOTSUPP, source);
        }
    }
    return NULL;
}

static bool can_sample_cycles(const struct event_source *source)
{
    AUTO_EVENT_LIST struct event_list list = {0};
    struct error *error = event_list_parse(&list, "cycles", source);
    if (!error)
        error =
            event_settle(list.events.items, &(struct event_use){.period = TRIAL_PERIOD}, source);
    bool can = !error;
    /* A refusal says nothing about the PMU, and cpu-clock would meet the same one. */
    if (event_refusal_is_permission(error)) {
        AUTO_PMU_LIST struct pmu_list pmus;
        pmu_list_init(&pmus, source);
        can = pmus.cores > 0;
    }
    error_free(error);
    return can;
}

struct error *event_list_add_default(struct event_list *list, const struct event_source *source,
                                     bool *fell_back)
{
    *fell_back = !can_sample_cycles(source);
    return event_list_parse(list, *fell_back ? "cpu-clock" : "cycles", source);
}

uint64_t event_default_frequency(const struct event_source *source)
{
    long limit = machine_setting(source, "perf_event_max_sample_rate");
    return limit > 0 && limit < EVENT_USUAL_FREQUENCY_HZ ? (uint64_t)limit
                                                         : EVENT_USUAL_FREQUENCY_HZ;
}

void event_list_announce(const struct event_list *list, const struct event_source *source,
                         struct notifier *notifier)
{
    bool told_of_misses = false;
    VEC_FOREACH(event, &list->events) {
        if (event->kind != EVENT_HARDWARE)
            continue;
        struct processor processor = processor_describe(source);
        if (event_is_cache_misses(event) && processor.cache_misses && !told_of_misses) {
            notify(notifier, "on this CPU, cache-misses counts %s", processor.cache_misses);
            told_of_misses = true;
        }
        if (event_is_precise_in_vain(event, &processor))
            notify(notifier,
                   "this CPU accepts %s, but very likely never samples that event precisely\n"
                   "  leave out the precision, or choose an event of retired instructions",
                   event->name);
    }
}

unsigned event_fast_clock_factor(uint64_t period_ns, const struct event_source *source)
{
    enum {
        LARGEST_FACTOR = 8,
        HIGHEST_HZ = 8000,
    };
    long limit = machine_setting(source, "perf_event_max_sample_rate");
    uint64_t highest_hz = limit > 0 ? MIN_OF((uint64_t)limit / 2, HIGHEST_HZ) : HIGHEST_HZ;
    uint64_t factor = MIN_OF(period_ns, NS_PER_SECOND) * highest_hz / NS_PER_SECOND;
    return (unsigned)MAX_OF(MIN_OF(factor, LARGEST_FACTOR), 1);
}
