/* Names the cause when an event gave no samples, and a longer run would not have helped. */
#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "sampler/assembler/assembler.h"
#include "sampler/perf/source.h"

enum {
    /* A counter that passed this many periods should have interrupted, whatever the threads. */
    SURE_PERIODS = 100
};

char *perf_explain_silence(const struct event_description *event, enum event_kind kind,
                           struct perf_reading reading, uint64_t threads)
{
    if (!reading.enabled_ns || event->flags & MSHOT_EVENT_IS_TIME)
        return NULL;
    if (kind == EVENT_HARDWARE && !reading.running_ns)
        return alloc_format(
            "%s never got a counter\n"
            "  its group may be too large, the NMI watchdog or another profiler may "
            "hold the counters, or the program ran on another kind of core",
            event->name);
    if (!reading.count && kind == EVENT_HARDWARE)
        return alloc_format(
            "%s had a counter for %s, and it never counted\n"
            "  this CPU may lack the event, or a hypervisor may hide it: try another",
            event->name, units_duration(reading.running_ns).text);
    if (!reading.count)
        return alloc_format("%s never occurred", event->name);
    if (kind != EVENT_HARDWARE || reading.count / MAX_OF(event->period, 1) / threads < SURE_PERIODS)
        return NULL;
    return alloc_format("%s counted %s, and its counter never interrupted\n  %s", event->name,
                        units_count(reading.count).text,
                        event->precision ? "this CPU cannot sample it precisely: leave out :p or :P"
                                         : "a hypervisor may not pass the interrupt on: try -e "
                                           "cpu-clock, or count it with microshot stat");
}

struct error *perf_tell_silences(struct perf_source *source)
{
    const struct perf_plan *plan = source->plan;
    const struct books *books = assembler_books(source->assembler);
    for (uint32_t i = 0; i < plan->event_count && !books->losses.samples; i++) {
        if (books->was_sampled[i])
            continue;
        AUTO_FREE char *text =
            perf_explain_silence(&plan->descriptions[i], plan->events.events.items[i].kind,
                                 perf_streams_read(&source->streams, i), books->thread_exits + 1);
        source->told_of_silence |= text != NULL;
        if (text)
            TRY(assembler_take(source->assembler,
                               &(struct source_event){SOURCE_NOTE, units_now_ns(), .text = text}));
    }
    return NULL;
}
