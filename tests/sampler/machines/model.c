/* Machines that we do not have. The rules are those of Linux 6.1 and 6.12. */
#include "tests/sampler/machines/model.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/buffer.h"
#include "tests/support/shell.h"

#define INTEL(folder, type, name)                                                                  \
    "pmu " folder " type=" type " caps/max_precise=3 caps/pmu_name=" name                          \
    " format/event=config:0-7 format/umask=config:8-15 format/ldlat=config1:0-15"
#define LOADS " events/mem-loads=event=0xcd,umask=0x1,ldlat=3"
#define ARM(folder, type, cpus)                                                                    \
    "pmu " folder " type=" type " cpus=" cpus " format/event=config:0-15"                          \
    " events/cpu_cycles=event=0x0011 events/l1d_cache_refill=event=0x0003; "
#define TWO_CLUSTERS ARM("armv8_cortex_a53", "8", "1") ARM("armv8_cortex_a72", "9", "0")

static const struct {
    const char *vendor, *pmus;
} machines[] = {
    [SKYLAKE] = {"GenuineIntel", INTEL("cpu", "4", "skylake") LOADS},
    [SAPPHIRE_RAPIDS] = {"GenuineIntel", INTEL("cpu", "4", "sapphire_rapids") LOADS},
    [ALDER_LAKE] = {"GenuineIntel",
                    INTEL("cpu_core", "4", "alderlake_hybrid") LOADS " cpus=0; " INTEL(
                        "cpu_atom", "10",
                        "alderlake_hybrid") " cpus=1"
                                            " events/mem-loads=event=0xd0,umask=0x5,ldlat=3"},
    [ZEN] = {"AuthenticAMD", "pmu cpu type=4 caps/max_precise=0; pmu ibs_op type=11"},
    [GRAVITON] = {"", ARM("armv8_pmuv3_0", "8", "0-1")},
    [BIG_LITTLE] = {"", TWO_CLUSTERS},
    [BIG_LITTLE_6_1] = {"", TWO_CLUSTERS},
};

static bool is_modelled;
static enum model model;
static struct buffer opened;
static struct perf_event_attr first;

const struct event_source *become(enum model wanted)
{
    static const struct event_source tree = {.sysfs = "sys", .tracefs = "none", .procfs = "proc"};
    require(HAS_PERF_EVENTS);
    shell_ok("put() { mkdir -p \"$(dirname \"$1\")\"; echo \"$2\" >\"$1\"; }; "
             "pmu() { for file in \"${@:2}\"; do "
             "put \"sys/bus/event_source/devices/$1/${file%%%%=*}\" \"${file#*=}\"; done; }; "
             "rm -rf sys proc; put proc/cpuinfo 'vendor_id : %s'; "
             "put sys/devices/system/cpu/online 0-1; %s",
             machines[wanted].vendor, machines[wanted].pmus);
    is_modelled = true;
    model = wanted;
    return &tree;
}

/* AMD's driver hands a precise event to IBS, which knows only cycles and can leave nothing out. */
static int refusal_of_zen(const struct perf_event_attr *attr)
{
    if (attr->precise_ip > 2)
        return EOPNOTSUPP;
    if (attr->precise_ip && (attr->type != PERF_TYPE_HARDWARE || attr->config))
        return ENOENT;
    return attr->precise_ip && (attr->exclude_guest || attr->exclude_kernel) ? EINVAL : 0;
}

/* Intel's and Arm's drivers accept every precision for every event. */
static int refusal(const struct perf_event_attr *attr)
{
    if (model == ZEN)
        return refusal_of_zen(attr);
    bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    return model == BIG_LITTLE_6_1 && is_generic && attr->config >> PERF_PMU_TYPE_SHIFT ? ENOENT
                                                                                        : 0;
}

const char *describe_attr(const struct perf_event_attr *attr)
{
    static char text[200];
    snprintf(
        text, sizeof text, "type %u config %#llx/%llu precise %u%s%s%s%s%s\n", attr->type,
        attr->config, attr->config1, attr->precise_ip, attr->exclude_kernel ? " user" : "",
        attr->exclude_guest ? " host" : "", attr->sample_type & PERF_SAMPLE_ADDR ? " address" : "",
        attr->sample_type & PERF_SAMPLE_REGS_USER ? " registers" : "",
        attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user ? " chain" : "");
    return text;
}

/* Stands in for libc's, in this whole program. Like that, it reads six words however many it got.
 */
__attribute__((no_sanitize_address)) long syscall(long number, ...)
{
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall"), words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (!is_modelled || number != SYS_perf_event_open || !words[0])
        return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);

    struct perf_event_attr attr = *(struct perf_event_attr *)words[0];
    if (attr.type != PERF_TYPE_SOFTWARE && (errno = refusal(&attr)))
        return -1;
    if (attr.sample_type & PERF_SAMPLE_STACK_USER) {
        first = opened.size ? first : attr;
        buffer_format(&opened, "CPU %d: %s", (int)words[2], describe_attr(&attr));
    }
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_DUMMY;
    attr.precise_ip = 0;
    attr.exclude_kernel = attr.exclude_callchain_kernel = 1;
    return real(number, &attr, words[1], (int)words[2] < 0 ? -1 : 0, words[3], words[4]);
}

const char *opened_events(void)
{
    return buffer_text(&opened);
}

void forget_opened_events(void)
{
    opened.size = 0;
}

const struct perf_event_attr *first_opened(void)
{
    return &first;
}
