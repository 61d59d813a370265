/* Tells, at the end of a recording, what its samples do not show. */
#include "base/units.h"
#include "sampler/assembler/assembler.h"
#include "sampler/perf/source.h"

static void tell_of_losses(struct notifier *notifier, const struct source_losses *losses)
{
    if (losses->reports)
        notify(notifier,
               "%s reports of mappings and new processes were lost, so some frames may be "
               "unknown or misnamed\n  raise ulimit -l, for larger buffers",
               units_count(losses->reports).text);
    if (losses->throttles)
        notify(notifier,
               "the kernel held sampling back %s times, for %s in all\n"
               "  sample less often, with a lower -F or a higher -c",
               units_count(losses->throttles).text, units_duration(losses->throttled_ns).text);
}

static bool any_buffer_was_full(const struct perf_plan *plan)
{
    VEC_FOREACH(buffer, &plan->buffers.buffers) {
        if (buffer->has_samples && buffer->was_full)
            return true;
    }
    return false;
}

/* The kernel's count of lost samples is not only of those that found no room. Recent kernels add
 * the periods of a clock that they skip after a slow sample, and some PMUs what they discard. */
const char *perf_explain_lost_samples(const struct perf_plan *plan)
{
    if (any_buffer_was_full(plan))
        return NULL;
    for (size_t i = 0; i < plan->event_count; i++) {
        if (!(plan->descriptions[i].flags & MSHOT_EVENT_IS_TIME))
            return "the kernel or the PMU dropped them, although the buffers had room\n"
                   "  sample less often (-F, -c)";
    }
    return "the kernel skipped them: at this rate, taking one uses up much of the time to the "
           "next\n"
           "  sample less often (-F, -c); a deeper stack takes longer";
}

void perf_tell_caveats(const struct perf_source *source)
{
    tell_of_losses(source->plan->request->notifier, &assembler_books(source->assembler)->losses);
}

bool perf_copies_were_too_short(const struct perf_source *source)
{
    const struct books *books = assembler_books(source->assembler);
    return books->cuts[MSHOT_CUT_COPY] * 2 > books->truncated;
}
