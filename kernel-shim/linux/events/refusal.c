/* Why the kernel refused an event. One errno has many causes, so this looks at the machine. */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "kernel-shim/linux/events/open.h"
#include "kernel-shim/linux/events/pmu.h"

#define SEE_LIST "(microshot list shows what works here)"

/* The highest perf_event_paranoid at which each is permitted without a capability. */
enum {
    PARANOID_WHOLE_MACHINE = 0,
    PARANOID_KERNEL = 1,
    PARANOID_OWN_PROCESSES = 2,
};

struct refusal {
    const struct event *event;
    const struct perf_event_attr *attr;
    pid_t pid;
    int errnum;
    const struct event_source *source;
};

static struct error *explain_gate(const struct refusal *refusal)
{
    /* Timers can stand in for a clock, and for nothing else. */
    const char *detour = "try: microshot record --via signal -e cpu-clock -- COMMAND";
    switch (machine_perf_gate(refusal->source)) {
    case GATE_SECCOMP:
        return error_hint(
            error_new("a seccomp filter blocks perf_event_open, as containers do by default"),
            "start the container with --cap-add %s, or %s",
            machine_perf_capability(refusal->source), detour);
    case GATE_NOT_IN_KERNEL:
        return error_hint(error_new("this kernel has no perf events"), "%s", detour);
    default:
        return NULL;
    }
}

static struct error *explain_paranoid(long level, int needed)
{
    const char *forbidden = level > PARANOID_OWN_PROCESSES     ? "all profiling"
                            : needed == PARANOID_WHOLE_MACHINE ? "watching the whole machine"
                                                               : "counting in the kernel";
    return error_hint(
        error_new("perf_event_paranoid is %ld, which forbids %s without root", level, forbidden),
        "try: sudo sysctl kernel.perf_event_paranoid=%d   (or run microshot with sudo%s)", needed,
        level > PARANOID_OWN_PROCESSES ? "; CAP_PERFMON does not help at this level" : "");
}

static struct error *explain_permission(const struct refusal *refusal)
{
    long owner = refusal->pid > 0 ? machine_process_status(refusal->source, refusal->pid, "Uid")
                                  : MACHINE_UNKNOWN;
    if (owner != MACHINE_UNKNOWN && owner != (long)getuid())
        return error_hint(
            error_new("process %d belongs to another user (%ld)", refusal->pid, owner),
            "run microshot as that user, or with sudo");

    long level = machine_setting(refusal->source, "perf_event_paranoid");
    int needed = refusal->pid == -1               ? PARANOID_WHOLE_MACHINE
                 : !refusal->attr->exclude_kernel ? PARANOID_KERNEL
                                                  : PARANOID_OWN_PROCESSES;
    if (level > needed)
        return explain_paranoid(level, needed);
    if (refusal->pid > 0)
        return error_hint(error_new("process %d has privileges or is not dumpable, so only root "
                                    "may look into it",
                                    refusal->pid),
                          "run microshot with sudo");
    return error_hint(error_new("it needs root, or a security module such as SELinux forbids it"),
                      "run microshot with sudo, or look in the kernel's audit log");
}

static bool opens_with(const struct refusal *refusal, const struct perf_event_attr *attr)
{
    AUTO_CLOSE int fd = event_open(attr, refusal->pid, refusal->pid == -1 ? 0 : -1, -1);
    return fd >= 0;
}

static struct error *explain_rate(const struct refusal *refusal)
{
    const struct perf_event_attr *attr = refusal->attr;
    long limit = machine_setting(refusal->source, "perf_event_max_sample_rate");
    unsigned long long rate = attr->sample_freq;
    if (attr->freq && limit > 0 && rate > (unsigned long long)limit)
        return error_hint(
            error_new("%llu samples a second is above the kernel's limit of %ld", rate, limit),
            "try -F %ld or less, or raise kernel.perf_event_max_sample_rate with sysctl", limit);
    if (!attr->freq && attr->sample_period > INT64_MAX)
        return error_hint(error_new("the period is too large"), "it must be below 2^63");
    return NULL;
}

static struct error *explain_breakpoint(const struct refusal *refusal)
{
    if (refusal->errnum == ENOSPC)
        return error_hint(error_new("the CPU's debug registers are all in use"),
                          "watch fewer addresses at once; most CPUs have four");
    if (refusal->errnum == ENOENT)
        return error_hint(error_new("this kernel has no hardware breakpoints"), SEE_LIST);
    return error_hint(error_new("the CPU cannot watch that address, length and access"),
                      refusal->attr->bp_type == HW_BREAKPOINT_R
                          ? "x86 cannot watch reads alone; try :rw"
                          : "the length is 1, 2, 4 or 8 and divides the address: mem:0x1000/8:w");
}

static struct error *explain_missing_pmu(const struct refusal *refusal)
{
    AUTO_PMU_LIST struct pmu_list pmus;
    pmu_list_init(&pmus, refusal->source);
    if (refusal->event->kind != EVENT_HARDWARE || pmus.cores)
        return NULL;
    return error_hint(error_new(machine_is_virtual(refusal->source)
                                    ? "this virtual machine has no PMU"
                                    : "the kernel found no PMU on this machine"),
                      "try: -e cpu-clock   " SEE_LIST);
}

/* Takes away one demand at a time, to see which was too much. */
static struct error *explain_unsupported(const struct refusal *refusal)
{
    const struct event *event = refusal->event;
    if (event->machine_wide && refusal->pid != -1)
        return error_hint(error_new("its PMU counts for the whole machine, not for a process"),
                          "try: microshot stat -a -e %s", event->name);

    struct perf_event_attr simpler = *refusal->attr;
    simpler.disabled = 1;
    simpler.precise_ip = 0;
    if (refusal->attr->precise_ip && opens_with(refusal, &simpler))
        return error_hint(error_new("the PMU cannot sample it that precisely"),
                          "write :P for the best precision that it has, or leave :p out");
    if (!refusal->attr->precise_ip && opens_with(refusal, &simpler))
        return error_hint(error_new("the PMU cannot count all of its group at once"),
                          "take it out of the braces, and the events will take turns");
    simpler.freq = 0;
    simpler.sample_period = simpler.sample_type = 0;
    if (refusal->attr->sample_period && opens_with(refusal, &simpler))
        return error_hint(error_new("its PMU can count it, but not interrupt on it"),
                          "try: microshot stat -e %s, or sample with -e cpu-clock", event->name);
    simpler.exclude_user = simpler.exclude_kernel = simpler.exclude_hv = 0;
    if (event->levels_given && opens_with(refusal, &simpler))
        return error_hint(error_new("its PMU cannot tell user from kernel"), "leave out :u and :k");
    if (event->encodings.count > 1 && event->kind == EVENT_HARDWARE)
        return error_hint(error_new("not every kind of core in this CPU has that event"),
                          "name one kind, as in %s/EVENT/   " SEE_LIST,
                          event->encodings.items[0].pmu);
    return error_hint(error_new(event->kind == EVENT_HARDWARE ? "this CPU's PMU has no such event"
                                                              : "this kernel has no such event"),
                      "try another, such as -e %s   " SEE_LIST,
                      event->kind == EVENT_HARDWARE ? "cycles" : "cpu-clock");
}

static struct error *explain_file_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return error_hint(error_new("each thread, CPU and event takes a file, and the limit of %llu "
                                "open files is reached",
                                (unsigned long long)limit.rlim_cur),
                      "raise it with ulimit -n, or name fewer events");
}

static bool is_permission(int errnum)
{
    return errnum == EACCES || errnum == EPERM || errnum == ENOSYS;
}

static struct error *explain(const struct refusal *refusal)
{
    /* No permission would bring the PMU, so that is the more useful thing to say. */
    if (is_permission(refusal->errnum))
        TRY(explain_missing_pmu(refusal));
    TRY(explain_gate(refusal));
    switch (refusal->errnum) {
    case EACCES:
    case EPERM:
        return explain_permission(refusal);
    case ESRCH:
        return error_hint(error_new("there is no process %d", refusal->pid),
                          "it may have ended; ps -e lists those that run");
    case EMFILE:
    case ENFILE:
        return explain_file_limit();
    case EBUSY:
        return error_hint(error_new("another program has the PMU to itself"),
                          "stop the other profiler, or try: -e cpu-clock");
    case EINVAL:
    case ENOENT:
    case ENODEV:
    case ENOSPC:
    case ENXIO:
    case EOPNOTSUPP:
        TRY(explain_rate(refusal));
        TRY(explain_missing_pmu(refusal));
        return refusal->event->kind == EVENT_BREAKPOINT ? explain_breakpoint(refusal)
                                                        : explain_unsupported(refusal);
    default:
        return error_hint(error_new("%s", strerror(refusal->errnum)),
                          "microshot doctor shows what works here");
    }
}

struct error *event_explain_refusal(const struct event *event, const struct perf_event_attr *attr,
                                    pid_t pid, int errnum, const struct event_source *source)
{
    struct error *error = explain(&(struct refusal){event, attr, pid, errnum, source});
    error->errnum = errnum;
    return error_wrap(error, "cannot %s %s", attr->sample_period ? "sample" : "count", event->name);
}

bool event_refusal_is_permission(const struct error *error)
{
    return error && is_permission(error->errnum);
}
