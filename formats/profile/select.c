/* Drops the samples of a profile that the reader did not ask for. */
#include "formats/profile/select.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "formats/profile/wall_clock.h"

static bool allows(struct id_set ids, uint32_t id)
{
    for (size_t i = 0; i < ids.count; i++)
        if ((uint32_t)ids.items[i] == id)
            return true;
    return !ids.count;
}

/* Linux keeps only the start of a long name. */
static bool is_named(const char *name, const char *wanted)
{
    enum {
        LONGEST_COMM = 15
    };
    return name && (strlen(name) == LONGEST_COMM ? text_starts_with(wanted, name)
                                                 : strcmp(name, wanted) == 0);
}

void profile_select_samples(struct profile *profile, size_t first_sample,
                            const struct selection *selection)
{
    struct time_span span = VEC_LAST(&profile->sources).span;
    bool by_time = span_is_limited(&selection->when);
    if (!by_time && !selection->pids.count && !selection->tids.count && !selection->process_name &&
        !selection->states)
        return;
    size_t kept = first_sample;
    for (size_t i = first_sample; i < profile->samples.count; i++) {
        struct profile_sample *sample = &profile->samples.items[i];
        const struct profile_thread *thread = &profile->threads.items[sample->thread];
        if ((!by_time || wall_clock_clip(profile, sample, span.from_ns, span.to_ns)) &&
            allows(selection->pids, thread->pid) && allows(selection->tids, thread->tid) &&
            (!selection->process_name || is_named(thread->process_name, selection->process_name)) &&
            (!selection->states || selection->states & 1u << wall_clock_state(sample)))
            profile->samples.items[kept++] = *sample;
    }
    profile->samples.count = kept;
}

void profile_select_marks(struct profile *profile)
{
    struct time_span span = VEC_LAST(&profile->sources).span;
    size_t kept = 0;
    VEC_FOREACH(moment, &profile->moments) {
        bool outside = moment->time_ns < span.from_ns || moment->time_ns >= span.to_ns;
        if (moment->type == MSHOT_RECORD_MARK && moment->source == profile->sources.count - 1 &&
            outside)
            profile_moment_deinit(moment);
        else
            profile->moments.items[kept++] = *moment;
    }
    profile->moments.count = kept;
}

static void measure_extent(struct profile *profile, size_t first_sample)
{
    struct time_span *extent = &VEC_LAST(&profile->sources).extent;
    for (size_t i = first_sample; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        time_span_cover(extent, sample->time_ns, wall_clock_last_time(profile, sample));
    }
    VEC_FOREACH(moment, &profile->moments) {
        if (moment->source == profile->sources.count - 1)
            time_span_cover(extent, moment->time_ns, moment->time_ns);
    }
}

struct error *profile_select(struct profile *profile, size_t first_sample,
                             const struct selection *selection)
{
    if (span_is_limited(&selection->when)) {
        measure_extent(profile, first_sample);
        TRY(span_choose(&selection->when, &VEC_LAST(&profile->sources)));
        profile_select_marks(profile);
    }
    profile_select_samples(profile, first_sample, selection);
    return NULL;
}

enum verdict {
    NOT_TRIED,
    MATCHES,
    DIFFERS
};

struct matcher {
    struct frame_walk walk;
    const struct name_pattern *pattern;
    uint8_t *verdicts; /* for each function */
};

/* The state is whether any frame has matched so far. */
static uint32_t match_frame(struct frame_walk *walk, uint32_t matched,
                            const struct shown_frame *frame)
{
    struct matcher *matcher = CONTAINER_OF(walk, struct matcher, walk);
    if (matched || frame->kind != FRAME_CODE)
        return matched || name_pattern_matches(matcher->pattern, frame->name);
    uint8_t *verdict = &matcher->verdicts[frame->line->function];
    if (*verdict == NOT_TRIED)
        *verdict = name_pattern_matches(matcher->pattern, frame->name) ? MATCHES : DIFFERS;
    return *verdict == MATCHES;
}

void profile_select_by_name(struct profile *profile, const struct profile_view *view,
                            const struct name_pattern *pattern, bool keep)
{
    struct matcher matcher = {.pattern = pattern};
    struct profile_view with_inlined = *view;
    with_inlined.no_inline = false;
    frame_walk_init(&matcher.walk, profile, &with_inlined, match_frame);
    matcher.verdicts = alloc_zeroed(profile->functions.count, sizeof *matcher.verdicts);

    size_t kept = 0;
    VEC_FOREACH(sample, &profile->samples) {
        if (frame_walk_sample(&matcher.walk, false, sample) == keep)
            profile->samples.items[kept++] = *sample;
    }
    profile->samples.count = kept;
    frame_walk_deinit(&matcher.walk);
    free(matcher.verdicts);
}
