/* Compares what the target used with what its samples stand for. */
#include "sampler/assembler/ledger.h"

#include <stdio.h>

#include "base/units.h"

/* The scheduler tells user time from system time on its tick, of which this is the longest. */
#define TICK_NS (10 * NS_PER_MS)

/* A process that met no tick in the kernel is charged no system time, although it takes about this
 * much to begin and to end. */
#define PROCESS_KERNEL_NS NS_PER_MS

static uint64_t excess(uint64_t amount, uint64_t over)
{
    return amount - MIN_OF(amount, over);
}

static bool is_time(const struct ledger *ledger)
{
    return ledger->description->flags & MSHOT_EVENT_IS_TIME;
}

/* The scheduler's time says nothing of a simulator, or of a clock that leaves the user out. A wall
 * clock has samples without stacks for what is missing. */
static bool follows_cpu_time(const struct ledger *ledger)
{
    return is_time(ledger) && !ledger->description->model &&
           !(ledger->description->flags & (MSHOT_EVENT_NO_USER | MSHOT_EVENT_WALL_CLOCK));
}

void ledger_init(struct ledger *ledger, const struct ring_options *ring)
{
    static const struct event_description none;
    uint32_t event = balance_choose_event(ring->events, ring->event_count);
    *ledger = (struct ledger){.description = ring->event_count ? &ring->events[event] : &none,
                              .event = event};
}

uint64_t ledger_enter_sample(struct ledger *ledger, uint32_t event, uint64_t weight)
{
    if (event != ledger->event)
        return 0;
    ledger->samples++;
    ledger->sampled += weight;
    return weight;
}

void ledger_enter_gaps(struct ledger *ledger, const struct source_gaps *gaps)
{
    if (is_time(ledger) && !follows_cpu_time(ledger))
        return;
    ledger->gaps = *gaps;
    ledger->missing_of_count = excess(gaps->counted, ledger->sampled);
}

void ledger_enter_usage(struct ledger *ledger, const struct source_usage *usage)
{
    if (!follows_cpu_time(ledger))
        return;
    ledger->usage = *usage;
    ledger->missing_of_usage = excess(usage->cpu_ns, ledger->sampled + ledger->gaps.paused);
}

void ledger_enter_process(struct ledger *ledger, pid_t pid, const char *name, uint64_t cpu_ns,
                          uint64_t sampled_ns)
{
    ledger->ended_processes++;
    if (!follows_cpu_time(ledger) || !cpu_ns)
        return;
    ledger->used_by_processes += cpu_ns;
    ledger->sampled_in_processes += sampled_ns;
    struct process_balance entry = {
        .pid = (uint32_t)pid,
        .balance = {.event = ledger->event, .used = cpu_ns, .sampled = sampled_ns}};
    /* The library and the recorder may both tell of a process, and the later knows more. */
    size_t place = 0;
    for (size_t i = 0; i < LEDGER_PROCESSES; i++) {
        const struct process_balance *other = &ledger->processes[i].entry;
        if (!other->pid || other->pid == entry.pid) {
            place = i;
            ledger->processes[i].entry = (struct process_balance){0};
            break;
        }
        if (balance_unsampled(&other->balance) <
            balance_unsampled(&ledger->processes[place].entry.balance))
            place = i;
    }
    if (balance_unsampled(&entry.balance) <
        balance_unsampled(&ledger->processes[place].entry.balance))
        return;
    ledger->processes[place].entry = entry;
    snprintf(ledger->processes[place].name, THREAD_NAME_BYTES, "%s", name);
}

struct error *ledger_store_processes(const struct ledger *ledger, struct ring_writer *writer)
{
    /* We do not know whose time was paused. */
    for (size_t i = 0; i < LEDGER_PROCESSES && !ledger->gaps.paused; i++) {
        struct process_balance entry = ledger->processes[i].entry;
        entry.name = ledger->processes[i].name;
        if (entry.pid)
            TRY(ring_writer_add_process_balance(writer, &entry));
    }
    return NULL;
}

/* By how much the scheduler's figure for the system time may be too low: three standard errors,
 * rounded up to whole ticks, and what it cannot see of brief processes. */
static uint64_t system_time_margin(const struct ledger *ledger)
{
    double user = (double)ledger->usage.user_ns / TICK_NS;
    double system = (double)ledger->usage.system_ns / TICK_NS;
    double variance = system ? user * system / (user + system) : 0;
    uint64_t ticks = 1;
    while ((double)(ticks * ticks) < 9 * variance)
        ticks++;
    return ticks * TICK_NS + ledger->ended_processes * PROCESS_KERNEL_NS;
}

struct sharing {
    struct balance *balance;
    uint64_t rest;
};

/* Raises a cause to `at_most`, as far as anything is left to explain. */
static void charge(struct sharing *sharing, enum mshot_unsampled_cause cause, uint64_t at_most)
{
    uint64_t more = MIN_OF(sharing->rest, excess(at_most, sharing->balance->causes[cause]));
    sharing->balance->causes[cause] += more;
    sharing->rest -= more;
}

/* The causes that were measured go first, and those for which we have only a bound come last. */
static void share_out(const struct ledger *ledger, const struct source_losses *losses,
                      struct sharing *sharing)
{
    const struct source_gaps *gaps = &ledger->gaps;
    const uint64_t *causes = sharing->balance->causes;
    uint64_t period =
        MAX_OF(ledger->description->period, ledger->sampled / MAX_OF(ledger->samples, 1));
    uint64_t unfinished = (uint64_t)MIN_OF(gaps->unfinished_periods * (double)period, 0x1p63);
    bool lacks_kernel = is_time(ledger) && ledger->description->flags & MSHOT_EVENT_NO_KERNEL;

    charge(sharing, MSHOT_UNSAMPLED_SKIPPED,
           losses->samples * period + gaps->skipped + (is_time(ledger) ? losses->throttled_ns : 0));
    charge(sharing, MSHOT_UNSAMPLED_STARTUP, gaps->before_library);
    /* Much of a program's start is system time, which must not be charged twice. */
    if (lacks_kernel)
        charge(sharing, MSHOT_UNSAMPLED_KERNEL,
               excess(ledger->usage.system_ns, gaps->before_library));
    if (gaps->misses_programs)
        charge(sharing, MSHOT_UNSAMPLED_NO_LIBRARY, UINT64_MAX);
    /* Where the kernel gets all the rest, the bound would be too much: half of it is expected. */
    if (gaps->counted && lacks_kernel)
        unfinished /= 2;
    if (gaps->counted)
        charge(sharing, MSHOT_UNSAMPLED_BRIEF_THREADS,
               MIN_OF(unfinished, ledger->missing_of_count));
    if (lacks_kernel) {
        /* Any other period that a clock counted, and gave no sample for, ended in the kernel. */
        uint64_t others = causes[MSHOT_UNSAMPLED_SKIPPED] + causes[MSHOT_UNSAMPLED_BRIEF_THREADS];
        charge(sharing, MSHOT_UNSAMPLED_KERNEL, excess(ledger->missing_of_count, others));
        charge(sharing, MSHOT_UNSAMPLED_KERNEL,
               ledger->usage.system_ns + system_time_margin(ledger));
    }
    if (gaps->counted)
        charge(sharing, MSHOT_UNSAMPLED_UNFOLLOWED,
               excess(ledger->missing_of_usage, ledger->missing_of_count));
    else
        charge(sharing, MSHOT_UNSAMPLED_BRIEF_THREADS, unfinished);
}

/* A pause has its part of the kernel's time and of the skipped periods, and nobody asked for a
 * sample of those. What the library never saw was not paused. */
static void leave_out_pauses(const struct ledger *ledger, struct sharing *sharing)
{
    double part = (double)ledger->sampled / (double)(ledger->sampled + ledger->gaps.paused);
    sharing->rest = (uint64_t)((double)sharing->rest * part);
    for (int cause = 0; cause < MSHOT_UNSAMPLED_CAUSES; cause++) {
        uint64_t *amount = &sharing->balance->causes[cause];
        if (cause != MSHOT_UNSAMPLED_NO_LIBRARY && cause != MSHOT_UNSAMPLED_STARTUP)
            *amount = (uint64_t)((double)*amount * part);
    }
}

/* Of a target that we attached to, the scheduler gives no total, and the events' clocks stand still
 * for a part of each switch between threads. The processes' own times show that. */
static uint64_t missing_of_processes(const struct ledger *ledger)
{
    if (ledger->usage.cpu_ns || !ledger->gaps.counted)
        return 0;
    return excess(ledger->used_by_processes, ledger->sampled_in_processes + ledger->gaps.late_ns);
}

struct balance ledger_balance(const struct ledger *ledger, const struct source_losses *losses)
{
    struct balance balance = {.event = ledger->event};
    uint64_t late_ns = is_time(ledger) ? ledger->gaps.late_ns : 0;
    if (!ledger->gaps.counted && !ledger->usage.cpu_ns && !late_ns)
        return balance;
    struct sharing sharing = {&balance, MAX_OF(ledger->missing_of_count, ledger->missing_of_usage)};
    sharing.rest = MAX_OF(sharing.rest, missing_of_processes(ledger));
    share_out(ledger, losses, &sharing);
    if (ledger->gaps.paused)
        leave_out_pauses(ledger, &sharing);
    balance.causes[MSHOT_UNSAMPLED_LATE] = late_ns;
    balance.sampled = ledger->sampled;
    balance.used = ledger->sampled + sharing.rest;
    for (int cause = 0; cause < MSHOT_UNSAMPLED_CAUSES; cause++)
        balance.used += balance.causes[cause];
    return balance;
}
