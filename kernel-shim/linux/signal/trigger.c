/* What sends SAMPLE_SIGNAL to one thread. */
#include "kernel-shim/linux/signal/trigger.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/hash.h"
#include "base/macros.h"

#define TIMER_COOKIE 0x6d73686f /* "msho" */

/* A signal can be a little late. So many overflows, or so much time past the period, still count
 * as the place where it lands; more than that happened somewhere else. */
#define LATE_OVERFLOWS 4
#define LATE_TIMER_NS  (100 * NS_PER_MS)

/* A thread is young for so many periods. What is in step with its start after that is a small part
 * of its life. */
#define YOUNG_PERIODS 16

/* A page of control and one of records. */
#define BUFFER_BYTES (2 * (size_t)getpagesize())

bool trigger_under_filter(void)
{
    return prctl(PR_GET_SECCOMP) > 0;
}

static bool direct_signal(int fd, pid_t tid)
{
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    return fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, SAMPLE_SIGNAL) == 0 &&
           fcntl(fd, F_SETFL, O_ASYNC) == 0 && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

/* The mapping alone keeps the event alive and signalling. A fork does not copy it, and an exec
 * removes it. */
static int arm_counter(pid_t tid, struct perf_event_attr attr,
                       struct perf_event_mmap_page **mapping)
{
    attr.disabled = 1;
    int fd = syscall(SYS_perf_event_open, &attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return errno;
    void *buffer = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int failure = buffer != MAP_FAILED && direct_signal(fd, tid) ? 0 : errno;
    syscall(SYS_close, fd);
    if (!failure)
        *mapping = buffer;
    else if (buffer != MAP_FAILED)
        munmap(buffer, BUFFER_BYTES);
    return failure;
}

static uint64_t draw_below(const struct trigger *trigger, uint64_t limit)
{
    return hash_u64(units_now_ns() + hash_u64(limit + (uint64_t)trigger->tid)) % limit;
}

/* Its period differs from thread to thread, so that its own ticks are not in step either. */
static int arm_fast_clock(struct trigger *trigger)
{
    const struct trigger_plan *plan = trigger->plan;
    struct perf_event_attr attr = plan->counters[plan->clock].attr;
    uint64_t spread = plan->fast_period_ns / 4;
    trigger->fast.next_ns = draw_below(trigger, attr.sample_period);
    attr.sample_period = plan->fast_period_ns - spread + draw_below(trigger, 2 * spread);
    trigger->fast.period_ns = attr.sample_period;
    return arm_counter(trigger->tid, attr, &trigger->fast.buffer);
}

static void disarm_fast_clock(struct trigger *trigger)
{
    if (trigger->fast.buffer)
        munmap(trigger->fast.buffer, BUFFER_BYTES);
    trigger->fast.buffer = NULL;
}

static int arm_counters(struct trigger *trigger)
{
    const struct trigger_plan *plan = trigger->plan;
    if (!plan->counter_count || (!plan->tried_under_filter && trigger_under_filter()))
        return EPERM;
    int failure = 0;
    for (uint32_t i = 0; i < plan->counter_count && !failure; i++) {
        failure = arm_counter(trigger->tid, plan->counters[i].attr, &trigger->buffers[i]);
        trigger->buffer_count += !failure;
    }
    /* A timer is in step with nothing, so it serves better than a clock without a fast one. */
    if (!failure && plan->fast_period_ns && arm_fast_clock(trigger) && plan->timer_period_ns)
        failure = ENOMEM;
    if (failure)
        trigger_disarm(trigger);
    return failure;
}

static struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
}

static uint64_t tick_ns(void)
{
    struct timespec resolution = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return MAX_OF(resolution.tv_nsec, 1);
}

/* The kernel's name for the clock of a thread's user time differs in its lowest two bits. */
static clockid_t timer_clock(const struct trigger *trigger)
{
    enum {
        KIND_MASK = 3,
        KIND_USER = 1
    };
    const struct trigger_plan *plan = trigger->plan;
    clockid_t clock = system_thread_clock(trigger->tid);
    bool user_only = plan->counter_count && plan->counters[0].attr.exclude_kernel;
    return user_only ? (clock & ~KIND_MASK) | KIND_USER : clock;
}

static int arm_timer(struct trigger *trigger)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_value.sival_int = TIMER_COOKIE};
    event._sigev_un._tid = trigger->tid;
    if (syscall(SYS_timer_create, timer_clock(trigger), &event, &trigger->timer) < 0)
        return errno;
    trigger->has_timer = true;
    trigger->accounted_cpu_ns = system_clock_ns(timer_clock(trigger));

    /* A thread may live for less than a period, or even a tick. Each of its ticks must be as
     * likely as any other to be sampled, so the phase is a random number of whole ticks. The first
     * sample stands for a whole tick, which makes up for the time after the thread's last one. */
    uint64_t period = trigger->plan->timer_period_ns, tick = tick_ns();
    uint64_t phase = draw_below(trigger, period) / tick * tick;
    trigger->least_weight_ns = tick;
    struct itimerspec times = {timespec_of(period), timespec_of(1 + phase)};
    if (syscall(SYS_timer_settime, trigger->timer, 0, &times, NULL) == 0)
        return 0;
    int failure = errno;
    trigger_disarm(trigger);
    return failure;
}

int trigger_arm(struct trigger *trigger, const struct trigger_plan *plan, pid_t tid)
{
    *trigger = (struct trigger){.plan = plan, .tid = tid};
    int failure = arm_counters(trigger);
    return failure && plan->timer_period_ns ? arm_timer(trigger) : failure;
}

void trigger_disarm(struct trigger *trigger)
{
    disarm_fast_clock(trigger);
    while (trigger->buffer_count)
        munmap(trigger->buffers[--trigger->buffer_count], BUFFER_BYTES);
    if (trigger->has_timer)
        syscall(SYS_timer_delete, trigger->timer);
    trigger->has_timer = false;
}

bool trigger_sent(const siginfo_t *info)
{
    /* A socket's urgent data comes as SI_KERNEL. */
    return info->si_code == SI_TIMER ? info->si_value.sival_int == TIMER_COOKIE
                                     : info->si_code >= POLL_IN && info->si_code <= POLL_HUP;
}

struct overflows {
    uint64_t count, weight, last_weight, lost;
    uint32_t throttlings;
};

/* Records are made of aligned words, and the buffer's size is a power of two. */
static uint64_t word_at(const struct perf_event_mmap_page *buffer, uint64_t position)
{
    const char *data = (const char *)buffer + buffer->data_offset;
    return *(const uint64_t *)(data + (position & (buffer->data_size - 1)));
}

/* With a period of 0, each record has its own. */
static struct overflows take_records(struct perf_event_mmap_page *buffer, uint64_t period)
{
    struct overflows found = {0};
    uint64_t head = __atomic_load_n(&buffer->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t at = buffer->data_tail; at < head;) {
        union {
            uint64_t word;
            struct perf_event_header header;
        } first = {word_at(buffer, at)};
        if (first.header.type == PERF_RECORD_SAMPLE) {
            found.last_weight = period ? period : word_at(buffer, at + 8);
            found.weight += found.last_weight;
            found.count++;
        } else if (first.header.type == PERF_RECORD_LOST) {
            found.lost += word_at(buffer, at + 16);
        } else if (first.header.type == PERF_RECORD_THROTTLE) {
            found.throttlings++;
        }
        at += MAX_OF(first.header.size, sizeof(first));
    }
    __atomic_store_n(&buffer->data_tail, head, __ATOMIC_RELEASE);
    return found;
}

static struct overflows take_overflows(struct trigger *trigger, uint32_t counter)
{
    const struct perf_event_attr *attr = &trigger->plan->counters[counter].attr;
    return take_records(trigger->buffers[counter], attr->freq ? 0 : attr->sample_period);
}

/* Replaces the ordinary clock's overflows with what the fast one has earned. An overflow stands for
 * the half period on either side of it. So the first makes up for the half that none stands for,
 * and the ordinary one at which the thread grows up counts half. */
static void thin_fast_clock(struct trigger *trigger, struct overflows *found)
{
    uint64_t period = trigger->plan->counters[trigger->plan->clock].attr.sample_period;
    struct overflows ticks = take_records(trigger->fast.buffer, trigger->fast.period_ns);
    found->throttlings += ticks.throttlings;
    /* The signal was blocked, and the ordinary clock tells for how long. */
    if (found->count > LATE_OVERFLOWS || found->lost) {
        disarm_fast_clock(trigger);
        return;
    }
    if (ticks.count && !trigger->fast.covered_ns)
        trigger->fast.covered_ns = trigger->fast.period_ns / 2;
    trigger->fast.covered_ns += ticks.weight;
    if (found->count && trigger->fast.covered_ns >= YOUNG_PERIODS * period) {
        trigger->fast.covered_ns += period / 2;
        disarm_fast_clock(trigger);
    }
    uint64_t *next_ns = &trigger->fast.next_ns;
    for (found->count = 0; *next_ns < trigger->fast.covered_ns; found->count++)
        *next_ns += period - *next_ns % period + draw_below(trigger, period);
    found->weight = found->count * period;
    found->last_weight = period;
}

static void add_sample(struct trigger_reading *reading, uint32_t event, uint64_t weight)
{
    reading->samples[reading->count].event = event;
    reading->samples[reading->count++].weight = weight;
}

/* The kernel looks at CPU timers only on its tick, and counts the periods that it passed over. */
static void read_timer(struct trigger *trigger, int overruns, struct trigger_reading *reading)
{
    uint64_t period = trigger->plan->timer_period_ns, periods = 1 + (uint64_t)overruns;
    trigger->accounted_cpu_ns += periods * period;
    if (overruns * period > LATE_TIMER_NS) {
        reading->missed = overruns;
        periods = 1;
    }
    add_sample(reading, 0, MAX_OF(periods * period, trigger->least_weight_ns));
    trigger->least_weight_ns = 0;
}

void trigger_read(struct trigger *trigger, const siginfo_t *info, struct trigger_reading *reading)
{
    reading->count = reading->missed = reading->throttlings = 0;
    if (trigger->has_timer && info->si_code == SI_TIMER)
        read_timer(trigger, info->si_overrun, reading);
    for (uint32_t i = 0; i < trigger->buffer_count; i++) {
        struct overflows found = take_overflows(trigger, i);
        if (trigger->fast.buffer && i == trigger->plan->clock)
            thin_fast_clock(trigger, &found);
        bool late = found.count > LATE_OVERFLOWS;
        reading->missed += found.lost + (late ? found.count - 1 : 0);
        reading->throttlings += found.throttlings;
        if (found.count)
            add_sample(reading, trigger->plan->counters[i].event,
                       late ? found.last_weight : found.weight);
    }
}

struct trigger_skipped trigger_skip(struct trigger *trigger)
{
    struct trigger_skipped skipped = {0};
    for (uint32_t i = 0; i < trigger->buffer_count; i++) {
        struct overflows found = take_overflows(trigger, i);
        skipped.missed += found.lost;
        if (i == trigger->plan->clock)
            skipped.clock_ns = found.weight;
    }
    if (trigger->fast.buffer)
        skipped.clock_ns = take_records(trigger->fast.buffer, trigger->fast.period_ns).weight;
    return skipped;
}

uint64_t trigger_backlog(struct trigger *trigger)
{
    if (trigger->has_timer) {
        uint64_t period = trigger->plan->timer_period_ns,
                 now = system_clock_ns(timer_clock(trigger));
        bool late = now > trigger->accounted_cpu_ns + period + LATE_TIMER_NS;
        return late ? (now - trigger->accounted_cpu_ns) / period : 0;
    }
    uint64_t backlog = 0;
    for (uint32_t i = 0; i < trigger->buffer_count; i++) {
        uint64_t count = take_overflows(trigger, i).count;
        backlog += count > LATE_OVERFLOWS ? count : 0;
    }
    return backlog;
}
