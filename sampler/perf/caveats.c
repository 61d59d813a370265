/* Tells, at the end of a recording, what its samples do not show. */
#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "sampler/perf/recorder.h"

enum {
    /* Fewer leave nothing out that a profile would show. */
    MANY_EXITS = 50,
    /* Each exit costs about half a sample, so at this ratio a tenth is missing. */
    SAMPLES_PER_EXIT = 5,
};

static void tell_of_losses(const struct perf_recorder *recorder)
{
    struct notifier *notifier = recorder->request->notifier;
    const struct perf_losses *losses = &recorder->losses;
    if (losses->news)
        notify(notifier,
               "%s reports of mappings and new processes were lost, so some frames may be "
               "unknown or misnamed\n  raise ulimit -l, for larger buffers",
               units_count(losses->news).text);
    if (losses->throttles)
        notify(notifier,
               "the kernel held sampling back %s times, for %s in all\n"
               "  sample less often, with a lower -F or a higher -c",
               units_count(losses->throttles).text, units_duration(losses->throttled_ns).text);
    if (recorder->kernel_names && kernel_names_are_hidden(recorder->kernel_names))
        notify(notifier, "kernel functions have no names: " KERNEL_SYMBOLS_PATH " hides their "
                         "addresses\n  record as root, or: sudo sysctl kernel.kptr_restrict=0");
}

static bool any_buffer_was_full(const struct perf_recorder *recorder)
{
    VEC_FOREACH(buffer, &recorder->buffers.buffers) {
        if (buffer->has_samples && buffer->was_full)
            return true;
    }
    return false;
}

/* The kernel's count of lost samples is not only of those that found no room. Recent kernels add
 * the periods of a clock that they skip after a slow sample, and some PMUs what they discard. */
static const char *explain_lost_samples(const struct perf_recorder *recorder)
{
    if (any_buffer_was_full(recorder))
        return NULL;
    for (size_t i = 0; i < recorder->route.event_count; i++) {
        if (!(recorder->descriptions[i].flags & MSHOT_EVENT_IS_TIME))
            return "the kernel or the PMU dropped them, although the buffers had room\n"
                   "  sample less often (-F, -c)";
    }
    return "the kernel skipped them: at this rate, taking one uses up much of the time to the "
           "next\n"
           "  sample less often (-F, -c); a deeper stack takes longer";
}

static bool samples_every_event(const struct route *route)
{
    for (size_t i = 0; i < route->event_count; i++)
        if (route->events[i].period != 1)
            return false;
    return true;
}

/* Every thread has a counter of its own, which starts at a whole period and ends unread. */
static struct error *tell_of_short_lives(const struct perf_recorder *recorder, uint64_t samples)
{
    uint64_t exits = recorder->losses.exits;
    if (recorder->request->whole_machine || samples_every_event(&recorder->route) ||
        exits < MANY_EXITS || exits * SAMPLES_PER_EXIT < samples + recorder->route.lost)
        return NULL;
    AUTO_FREE char *text =
        alloc_format("short lives are under-counted: %s threads and processes ended, and what "
                     "each did after its last whole period has no sample",
                     units_count(exits).text);
    notify(recorder->request->notifier,
           "%s\n  sample more often (-F, -c), or record the whole machine (-a)", text);
    return ring_writer_add_moment(
        recorder->writer,
        &(struct ring_moment){.type = MSHOT_RECORD_NOTE,
                              .time_ns = perf_ring_time(recorder, recorder->drained_ns),
                              .text = text});
}

struct error *perf_tell_caveats(struct perf_recorder *recorder)
{
    struct ring_statistics statistics = ring_writer_statistics(recorder->writer);
    tell_of_losses(recorder);
    recorder->route.loss_hint = explain_lost_samples(recorder);
    if (recorder->losses.stacks_past_copy * 2 > statistics.truncated)
        recorder->route.truncation_hint =
            recorder->sampling[0].stack_bytes < PERF_MAX_STACK_BYTES
                ? "they are deeper than the part that was copied: try --stack-size 64K"
                : "they are deeper than the 64 KiB that the kernel copies: try --via bpf or "
                  "--via signal";
    return tell_of_short_lives(recorder, statistics.samples);
}
