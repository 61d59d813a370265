/* What this machine allows. Each probe runs in a process of its own, and so releases nothing. */
#include "tests/support/machine.h"

#include <errno.h>
#include <linux/bpf.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOBODY = 65534,
    READ_FORMAT_LOST = 1 << 4 /* PERF_FORMAT_LOST, which older headers lack */
};

static void give_up_root(void)
{
    if (geteuid() == 0 && setuid(NOBODY) != 0)
        abort();
}

static bool opens(struct perf_event_attr attr)
{
    attr.size = sizeof attr;
    attr.disabled = 1;
    attr.exclude_hv = 1;
    return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0;
}

static bool perf_events(void)
{
    return opens((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1});
}

static bool perf_events_unprivileged(void)
{
    give_up_root();
    return perf_events();
}

static bool kernel_counting(void)
{
    return opens((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE});
}

/* A kernel that hides its addresses lists them all as zero. */
static bool kernel_names(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "r");
    for (char line[1024]; symbols && fgets(line, sizeof line, symbols);) {
        if (strtoull(line, NULL, 16))
            return true;
    }
    return false;
}

static bool lost_counts(void)
{
    return opens((struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1, .read_format = READ_FORMAT_LOST});
}

static bool breakpoints(void)
{
    static long word;
    return opens((struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                          .exclude_kernel = 1,
                                          .bp_type = HW_BREAKPOINT_W,
                                          .bp_addr = (uintptr_t)&word,
                                          .bp_len = sizeof word});
}

static bool cache_miss_sampling(void)
{
    return opens((struct perf_event_attr){.type = PERF_TYPE_HARDWARE,
                                          .config = PERF_COUNT_HW_CACHE_MISSES,
                                          .exclude_kernel = 1,
                                          .sample_period = 10000});
}

static bool loads_bpf_program(void)
{
    const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                           {.code = BPF_JMP | BPF_EXIT}};
    union bpf_attr attr;
    memset(&attr, 0, sizeof attr);
    attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
    attr.insns = (uintptr_t)return_zero;
    attr.insn_cnt = 2;
    attr.license = (uintptr_t) "GPL";
    return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof attr) >= 0;
}

/* These are the needs that docs/bpf.md lists. */
static bool bpf(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "6.1") >= 0 &&
           access("/sys/kernel/btf/vmlinux", R_OK) == 0 && perf_events() && loads_bpf_program();
}

static bool no_bpf_unprivileged(void)
{
    give_up_root();
    return !loads_bpf_program();
}

static bool root(void)
{
    return geteuid() == 0;
}

static bool may_mount(void)
{
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

static bool user_namespaces(void)
{
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && may_mount();
}

static bool pid_namespaces(void)
{
    return unshare(CLONE_NEWPID | CLONE_NEWNS) == 0 && may_mount();
}

static bool may_be_traced(void)
{
    return ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0;
}

static bool first_two_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_ISSET(0, &cpus) &&
           CPU_ISSET(1, &cpus);
}

static bool x86_64(void)
{
    struct utsname system;
    return uname(&system) == 0 && strcmp(system.machine, "x86_64") == 0;
}

const struct machine_probe machine_probes[MACHINE_FEATURE_COUNT] = {
    [HAS_PERF_EVENTS] = {"perf-events", "perf events are not permitted", perf_events},
    [HAS_PERF_EVENTS_UNPRIVILEGED] = {"perf-events-unprivileged",
                                      "perf events are not permitted without privileges",
                                      perf_events_unprivileged},
    [HAS_KERNEL_COUNTING] = {"kernel-counting", "events in the kernel may not be counted",
                             kernel_counting},
    [HAS_KERNEL_NAMES] = {"kernel-names", "the kernel hides its addresses", kernel_names},
    [HAS_LOST_COUNTS] = {"lost-counts", "before Linux 6.0, an event does not count its losses",
                         lost_counts},
    [HAS_BREAKPOINTS] = {"breakpoints", "hardware breakpoints cannot be set", breakpoints},
    [HAS_CACHE_MISS_SAMPLING] = {"cache-miss-sampling", "there is no PMU that samples cache misses",
                                 cache_miss_sampling},
    [HAS_BPF] = {"bpf", "BPF programs need CAP_BPF, CAP_PERFMON, and Linux 6.1 with BTF", bpf},
    [HAS_NO_BPF_UNPRIVILEGED] = {"no-bpf-unprivileged", "this user may load BPF programs",
                                 no_bpf_unprivileged},
    [HAS_ROOT] = {"root", "it needs root", root},
    [HAS_USER_NAMESPACES] = {"user-namespaces", "user namespaces are not permitted",
                             user_namespaces},
    [HAS_PID_NAMESPACES] = {"pid-namespaces", "PID and mount namespaces are not permitted",
                            pid_namespaces},
    [HAS_PTRACE] = {"ptrace", "ptrace is not permitted", may_be_traced},
    [HAS_FIRST_TWO_CPUS] = {"first-two-cpus", "it needs CPUs 0 and 1", first_two_cpus},
    [HAS_X86_64] = {"x86-64", "it needs an x86-64 machine", x86_64},
};

bool machine_offers(enum machine_feature feature)
{
    pid_t child = fork();
    if (child < 0)
        abort();
    if (child == 0)
        _exit(!machine_probes[feature].is_present());
    int status;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            abort();
    }
    /* A probe that crashes has found nothing out, and must not become a skip. */
    if (!WIFEXITED(status))
        abort();
    return WEXITSTATUS(status) == 0;
}
