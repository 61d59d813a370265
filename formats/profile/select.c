/* Drops the samples of a profile that the reader did not ask for. */
#include "formats/profile/select.h"

#include <regex.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/profile/wall_clock.h"

static bool allows(struct id_set ids, uint32_t id)
{
    for (size_t i = 0; i < ids.count; i++)
        if ((uint32_t)ids.items[i] == id)
            return true;
    return !ids.count;
}

static uint64_t end_of_last_source(const struct profile *profile, size_t first_sample)
{
    uint64_t end = 0;
    for (size_t i = first_sample; i < profile->samples.count; i++)
        end = MAX_OF(end, wall_clock_last_time(profile, &profile->samples.items[i]));
    VEC_FOREACH(moment, &profile->moments) {
        if (moment->source == profile->sources.count - 1)
            end = MAX_OF(end, moment->time_ns);
    }
    return end;
}

void profile_select(struct profile *profile, size_t first_sample, const struct selection *selection)
{
    uint64_t end = end_of_last_source(profile, first_sample), from = selection->from_ns;
    if (selection->last_ns < end)
        from = MAX_OF(from, end - selection->last_ns);

    struct profile_source *source = &VEC_LAST(&profile->sources);
    source->is_one_span = source->is_on_calendar && (from || selection->to_ns != UINT64_MAX);

    size_t kept = first_sample;
    for (size_t i = first_sample; i < profile->samples.count; i++) {
        struct profile_sample *sample = &profile->samples.items[i];
        const struct profile_thread *thread = &profile->threads.items[sample->thread];
        if (wall_clock_clip(profile, sample, from, selection->to_ns) &&
            allows(selection->pids, thread->pid) && allows(selection->tids, thread->tid) &&
            (!selection->states || selection->states & 1u << wall_clock_state(sample)))
            profile->samples.items[kept++] = *sample;
    }
    profile->samples.count = kept;

    kept = 0;
    VEC_FOREACH(moment, &profile->moments) {
        bool outside = moment->time_ns < from || moment->time_ns >= selection->to_ns;
        if (moment->type == MSHOT_RECORD_MARK && moment->source == profile->sources.count - 1 &&
            outside)
            profile_moment_deinit(moment);
        else
            profile->moments.items[kept++] = *moment;
    }
    profile->moments.count = kept;
}

enum verdict {
    NOT_TRIED,
    MATCHES,
    DIFFERS
};

struct matcher {
    struct frame_walk walk;
    regex_t regex;
    uint8_t *verdicts; /* for each function */
};

static bool matches(const struct matcher *matcher, const char *name)
{
    return regexec(&matcher->regex, name, 0, NULL, 0) == 0;
}

/* The state is whether any frame has matched so far. */
static uint32_t match_frame(struct frame_walk *walk, uint32_t matched,
                            const struct shown_frame *frame)
{
    struct matcher *matcher = CONTAINER_OF(walk, struct matcher, walk);
    if (matched || frame->kind != FRAME_CODE)
        return matched || matches(matcher, frame->name);
    uint8_t *verdict = &matcher->verdicts[frame->line->function];
    if (*verdict == NOT_TRIED)
        *verdict = matches(matcher, frame->name) ? MATCHES : DIFFERS;
    return *verdict == MATCHES;
}

struct error *profile_select_by_name(struct profile *profile, const struct profile_view *view,
                                     const char *pattern, bool keep)
{
    struct matcher matcher;
    int code = regcomp(&matcher.regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (code) {
        char reason[128];
        regerror(code, &matcher.regex, reason, sizeof reason);
        return error_hint(error_usage("'%s' is no regular expression: %s", pattern, reason),
                          "put a backslash before each of ( ) [ ] + * that is part of a name");
    }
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
    regfree(&matcher.regex);
    return NULL;
}
