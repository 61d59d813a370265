/* Opening an event: what the kernel will grant, and what to tell the user when it refuses. */
#ifndef KERNEL_SHIM_LINUX_EVENTS_OPEN_H
#define KERNEL_SHIM_LINUX_EVENTS_OPEN_H

#include <sys/types.h>

#include "base/notifier.h"
#include "kernel-shim/linux/events/event.h"

/* perf_event_open, closed on exec. Returns the descriptor, or an errno negated. */
int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);
int event_open_on_cgroup(const struct perf_event_attr *attr, int folder_fd, int cpu, int group_fd);

/* What an event is opened for. With neither period nor frequency, it is only counted. */
struct event_use {
    pid_t pid; /* 0 for ourselves or a program that we start, -1 for the whole machine */
    uint64_t period, frequency;
    bool data_addresses; /* they are wanted, which takes precision of a hardware event */
    bool has_company;    /* other events are sampled too */
};

/* Tries the event, disabled, on the target. For :P, and for data addresses, this changes the
 * encodings to the best precision that is granted. It leaves out the kernel if that is not
 * permitted (then `kernel_refused` is set, and the caller shows EVENT_USER_ONLY_NOTICE).
 * If the event cannot be used at all, the error is that of event_explain_refusal(). */
struct error *event_settle(struct event *event, const struct event_use *use,
                           const struct event_source *source) MUST_USE;

/* For whoever opens a settled event on a thread, for all CPUs at once. An older Arm kernel tells
 * the kinds of core apart only by the CPU, so each encoding would count the same kind. This gives
 * such encodings their PMU's own code for the event. */
struct error *event_bind_to_pmus(struct event *event, const struct event_source *source) MUST_USE;

/* Says what the settled events mean on this machine, where that may surprise. */
void event_list_announce(const struct event_list *list, const struct event_source *source,
                         struct notifier *notifier);

#define EVENT_USER_ONLY_NOTICE                                                                     \
    "kernel time is not counted: perf_event_paranoid does not permit it\n"                         \
    "  to count it: sudo sysctl kernel.perf_event_paranoid=1"

/* Says why opening `attr`, made from `event`, on `pid` failed with `errnum`, and what would help.
 * The error keeps `errnum`. */
struct error *event_explain_refusal(const struct event *event, const struct perf_event_attr *attr,
                                    pid_t pid, int errnum,
                                    const struct event_source *source) MUST_USE;

/* Whether the error means that we may not use perf events at all, so that a route that needs
 * none is worth trying. */
bool event_refusal_is_permission(const struct error *error);

/* A thread's clock starts at a whole period, so its samples fall in step with the thread's start. A
 * second, faster clock covers brief lives. Returns how many times faster it may be; 1 if the period
 * is short enough as it is, or the kernel would throttle a shorter one. */
unsigned event_fast_clock_factor(uint64_t period_ns, const struct event_source *source);

#endif
