/* The checks of this machine. Each tries the thing itself, on our own process. */
#include "cli/doctor/machine.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "kernel-shim/linux/events/cpus.h"
#include "kernel-shim/linux/events/open.h"
#include "kernel-shim/linux/events/processor.h"
#include "kernel-shim/linux/events/syntax/tracepoint.h"
#include "sampler/route/route.h"
#include "sampler/signal/record/route.h"
#include "sampler/sim/simulation.h"

/* With less, the recorder copies less of each stack. */
#define AMPLE_BUFFER_BYTES (2 << 20)

#define SET(setting) "try: sudo sysctl kernel." setting

static const struct perf_event_attr idle_event = {.size = sizeof idle_event,
                                                  .type = PERF_TYPE_SOFTWARE,
                                                  .config = PERF_COUNT_SW_DUMMY,
                                                  .disabled = 1,
                                                  .exclude_kernel = 1};

static struct error *try_sampling(const char *name, struct perf_event_attr *granted)
{
    AUTO_EVENT_LIST struct event_list list = {0};
    TRY(event_list_parse(&list, name, NULL));
    TRY(event_settle(list.events.items, &(struct event_use){.frequency = 1}, NULL));
    *granted = list.events.items->encodings.items->attr;
    return NULL;
}

static bool check_gate(struct findings *findings)
{
    enum machine_gate gate = machine_perf_gate(NULL);
    AUTO_FREE char *remedy =
        alloc_format("start the container with --cap-add %s, or use --via signal",
                     machine_perf_capability(NULL));
    if (gate == GATE_NOT_IN_KERNEL)
        findings_add(findings, "perf events", VERDICT_FAILS,
                     "the signal route needs none: microshot record --via signal …",
                     "this kernel has none");
    else if (gate == GATE_SECCOMP)
        findings_add(findings, "seccomp", VERDICT_FAILS, remedy,
                     "a filter blocks perf_event_open, as containers do by default");
    else
        findings_add(findings, "seccomp", VERDICT_WORKS, NULL, "no filter blocks perf_event_open");
    return gate == GATE_OPEN;
}

/* Namespace records need CAP_PERFMON at every level. Our list of capabilities would not tell,
 * since it means nothing inside a user namespace. */
static bool is_privileged(void)
{
    struct perf_event_attr attr = idle_event;
    attr.namespaces = 1;
    AUTO_CLOSE int fd = event_open(&attr, 0, -1, -1);
    return fd >= 0;
}

/* Returns whether we may profile our own processes. */
static bool check_paranoid(struct findings *findings)
{
    static const char topic[] = "perf_event_paranoid";
    long level = machine_setting(NULL, topic);
    struct perf_event_attr granted;
    struct error *error = try_sampling("cpu-clock", &granted);
    if (error)
        return findings_add_outcome(findings, topic, error, NULL);
    if (granted.exclude_kernel)
        findings_add(findings, topic, VERDICT_LIMITED,
                     SET("perf_event_paranoid=1   (0 permits -a too)"),
                     "is %ld: your own processes, without kernel time or -a", level);
    else if (level > 0 && !is_privileged())
        findings_add(findings, topic, VERDICT_LIMITED, SET("perf_event_paranoid=0"),
                     "is %ld: your own processes with kernel time, but no -a", level);
    else
        findings_add(findings, topic, VERDICT_WORKS, NULL, "is %ld, and %severything is permitted",
                     level, level > 0 ? "with your privileges " : "");
    return true;
}

static void check_pmu(struct findings *findings, bool may_open)
{
    AUTO_PMU_LIST struct pmu_list pmus;
    pmu_list_init(&pmus, NULL);
    AUTO_BUFFER struct buffer text = {0};
    VEC_FOREACH(pmu, &pmus.pmus)
        if (pmu->core)
            buffer_format(&text, text.size ? ", %s" : "%s", pmu->name);

    if (!pmus.cores) {
        bool is_virtual = machine_is_virtual(NULL);
        findings_add(findings, "PMU", VERDICT_FAILS,
                     is_virtual ? "have the hypervisor pass one on (QEMU: -cpu host)"
                                : "look for a setting in the firmware, or try a newer kernel",
                     "this %smachine has no PMU, so cpu-clock stands in for cycles",
                     is_virtual ? "virtual " : "");
    } else if (!may_open) {
        findings_add(findings, "PMU", VERDICT_LIMITED, NULL, "%s is there, but may not be used",
                     buffer_text(&text));
    } else {
        struct perf_event_attr granted = {0};
        struct error *error = try_sampling("cycles:P", &granted);
        if (granted.precise_ip)
            buffer_format(&text, " samples cycles, and can be as precise as :%.*s",
                          (int)granted.precise_ip, "ppp");
        else
            buffer_append_text(&text, " samples cycles, with skid: it has no precise sampling");
        findings_add_outcome(findings, "PMU", error, buffer_text(&text));
    }
    const char *meaning = processor_describe(NULL).cache_misses;
    if (meaning)
        findings_add(findings, "cache-misses", VERDICT_WORKS, NULL, "counts %s", meaning);
}

/* The limit is on the sum of all buffers, so they must be mapped together. */
static bool buffers_fit(size_t bytes, size_t count)
{
    size_t length = bytes + (size_t)getpagesize();
    AUTO_VEC VEC(void *) buffers = {0};
    while (buffers.count < count) {
        AUTO_CLOSE int fd = event_open(&idle_event, 0, -1, -1);
        void *buffer = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (buffer == MAP_FAILED)
            break;
        VEC_PUSH(&buffers, buffer);
    }
    VEC_FOREACH(buffer, &buffers)
        munmap(*buffer, length);
    return buffers.count == count;
}

static void check_locked_memory(struct findings *findings)
{
    static const char topic[] = "locked memory";
    AUTO_VEC cpu_list cpus = {0};
    error_free(cpu_list_online(NULL, NULL, &cpus));
    size_t bytes = AMPLE_BUFFER_BYTES, page = (size_t)getpagesize();
    while (bytes && !buffers_fit(bytes, cpus.count))
        bytes = bytes > page ? bytes / 2 : 0;
    if (bytes == AMPLE_BUFFER_BYTES) {
        findings_add(findings, topic, VERDICT_WORKS, NULL, "room for a buffer of %s on each CPU",
                     units_size(bytes).text);
        return;
    }
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    AUTO_FREE char *remedy =
        alloc_format(SET("perf_event_mlock_kb=%zu"), (AMPLE_BUFFER_BYTES + page) / 1024);
    findings_add(findings, topic, bytes ? VERDICT_LIMITED : VERDICT_FAILS, remedy,
                 "ulimit -l (%s) and perf_event_mlock_kb (%ld) leave %s for each CPU's buffer, "
                 "so deep stacks may be cut and samples lost",
                 units_size(limit.rlim_cur).text, machine_setting(NULL, "perf_event_mlock_kb"),
                 units_size(bytes).text);
}

/* Hidden addresses read as zero, as do the offsets of per-CPU variables, so look at a function. */
static bool kernel_addresses_are_shown(void)
{
    AUTO_FCLOSE FILE *file = fopen("/proc/kallsyms", "re");
    char line[1024];
    while (file && fgets(line, sizeof line, file))
        if (strstr(line, " T "))
            return strtoull(line, NULL, 16) != 0;
    return false;
}

static void check_kernel_names(struct findings *findings)
{
    static const char topic[] = "kptr_restrict";
    long level = machine_setting(NULL, topic);
    if (kernel_addresses_are_shown())
        findings_add(findings, topic, VERDICT_WORKS, NULL,
                     "is %ld, and kernel functions get their names", level);
    else if (access("/proc/kallsyms", R_OK) != 0)
        findings_add(findings, topic, VERDICT_FAILS, NULL,
                     "/proc/kallsyms cannot be read, so kernel functions get no names");
    else if (level > 0)
        findings_add(findings, topic, VERDICT_FAILS, SET("kptr_restrict=0"),
                     "is %ld, which hides the names of kernel functions", level);
    else
        findings_add(findings, topic, VERDICT_LIMITED, SET("perf_event_paranoid=1"),
                     "is 0, but perf_event_paranoid hides the names of kernel functions too");
}

static void check_rate(struct findings *findings)
{
    long limit = machine_setting(NULL, "perf_event_max_sample_rate");
    bool low = limit < EVENT_USUAL_FREQUENCY_HZ;
    if (limit != MACHINE_UNKNOWN)
        findings_add(findings, "sample rate", low ? VERDICT_LIMITED : VERDICT_WORKS,
                     low ? SET("perf_event_max_sample_rate=10000") : NULL, "up to %s a second",
                     units_count((uint64_t)limit).text);
}

static bool check_routes(struct findings *findings)
{
    static const struct {
        const char *via, *topic, *text;
    } routes[] = {
        {"bpf", "bpf route", "walks stacks in the interrupt, at the lowest cost"},
        {"perf", "perf route", "walks the kernel's copy of each stack"},
        {"signal", "signal route", "walks stacks inside the program, and needs no permission"},
    };
    /* No program is started: ours stands in for one that is linked dynamically. */
    struct route_request request = {.frequency_hz = event_default_frequency(NULL),
                                    .command = (char *[]){"microshot", NULL},
                                    .program = "/proc/self/exe"};
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        struct route *route = NULL;
        struct error *error = route_choose(routes[i].via, &request, &route);
        if (!error)
            route->class->destroy(route);
        AUTO_FREE char *text = alloc_format("%s%s", routes[i].text, any ? "" : " (the default)");
        any |= findings_add_outcome(findings, routes[i].topic, error, text);
    }
    return any;
}

static void check_signal_timers(struct findings *findings)
{
    bool uses_timers = false;
    error_free(signal_route_probe(&uses_timers));
    if (uses_timers)
        findings_add(
            findings, "signal timer", VERDICT_LIMITED, NULL,
            "without perf events, the signal route has only cpu-clock, at the kernel's tick");
}

bool doctor_check_machine(struct findings *findings)
{
    bool may_open = check_gate(findings) && check_paranoid(findings);
    check_pmu(findings, may_open);
    if (may_open) {
        check_locked_memory(findings);
        check_rate(findings);
        findings_add_outcome(findings, "tracepoints", tracepoint_check_access(NULL),
                             "microshot list tracepoint shows them");
    }
    check_kernel_names(findings);
    bool can_record = check_routes(findings);
    check_signal_timers(findings);
    findings_add_outcome(findings, "sim route", simulation_check_tool(),
                         "--via sim samples cache misses and instructions on a simulated PMU");
    return can_record;
}
