/* Tells when threads and processes were too brief for their shares to be believed. */
#include "cli/record/brief_lives.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"

#define FEW_TICKS_NS (20 * NS_PER_MS)

enum {
    /* Fewer leave nothing out that a profile would show. */
    MANY_EXITS = 50,
    NOTABLE_ONE_IN = 10,
};

/* Every thread has a counter of its own, which starts at a whole period and ends unread. */
static char *describe_for_counters(const struct books *books)
{
    uint64_t missing = books->balance.causes[MSHOT_UNSAMPLED_BRIEF_THREADS];
    if (books->thread_exits < MANY_EXITS || missing <= books->balance.used / NOTABLE_ONE_IN)
        return NULL;
    return alloc_format("short lives are under-counted: %s threads and processes ended, and what "
                        "each did after its last whole period has no sample\n"
                        "  sample more often (-F, -c), or record the whole machine (-a)",
                        units_count(books->thread_exits).text);
}

/* A process that waited for a CPU gets it at a tick, so the next finds each at the same place. */
static char *describe_for_timers(const struct books *books)
{
    uint64_t count = books->timed_processes, used_ns = books->balance.used;
    if (count < MANY_EXITS || !used_ns || used_ns / count >= FEW_TICKS_NS)
        return NULL;
    return alloc_format("%s processes ran for %s on average, and timers fire only on the kernel's "
                        "tick: if the machine was busy, shares within them can be off by more "
                        "than the stated error\n"
                        "  record on an idle machine, or where perf events are permitted",
                        units_count(count).text, units_duration(used_ns / count).text);
}

struct error *brief_lives_tell(const struct route *route, struct assembler *assembler)
{
    const struct books *books = assembler_books(assembler);
    AUTO_FREE char *text = route->events[books->balance.event].flags & MSHOT_EVENT_TIMER_PACED
                               ? describe_for_timers(books)
                               : describe_for_counters(books);
    if (!text)
        return NULL;
    return assembler_take(assembler,
                          &(struct source_event){SOURCE_NOTE, units_now_ns(), .text = text});
}
