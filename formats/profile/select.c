/* Drops the samples of a profile that the reader did not ask for. */
#include "formats/profile/select.h"

#include <regex.h>

#include "base/alloc.h"
#include "base/cleanup.h"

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
        end = MAX_OF(end, profile->samples.items[i].time_ns);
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

    size_t kept = first_sample;
    for (size_t i = first_sample; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        const struct profile_thread *thread = &profile->threads.items[sample->thread];
        if (sample->time_ns >= from && sample->time_ns < selection->to_ns &&
            allows(selection->pids, thread->pid) && allows(selection->tids, thread->tid))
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

static bool matches(const regex_t *regex, const char *name)
{
    return name && regexec(regex, name, 0, NULL, 0) == 0;
}

/* For each stack, whether any of its functions matches. */
static bool *match_stacks(const struct profile *profile, const regex_t *regex)
{
    AUTO_FREE bool *functions = alloc_zeroed(profile->functions.count, sizeof(bool));
    for (size_t i = 1; i < profile->functions.count; i++)
        functions[i] = matches(regex, profile->functions.items[i].name);
    bool *stacks = alloc_zeroed(profile->stacks.count, sizeof(bool));
    for (size_t i = 1; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        stacks[i] = stacks[stack->parent];
        for (size_t line = 0; line < profile->locations.items[stack->location].line_count; line++)
            stacks[i] |= functions[profile_lines(profile, stack->location)[line].function];
    }
    return stacks;
}

struct error *profile_select_by_name(struct profile *profile, const char *pattern, bool keep)
{
    regex_t regex;
    int code = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (code) {
        char reason[128];
        regerror(code, &regex, reason, sizeof reason);
        return error_hint(error_usage("'%s' is no regular expression: %s", pattern, reason),
                          "put a backslash before each of ( ) [ ] + * that is part of a name");
    }
    AUTO_FREE bool *stacks = match_stacks(profile, &regex);
    AUTO_FREE bool *threads = alloc_zeroed(profile->threads.count, sizeof(bool));
    for (size_t i = 0; i < profile->threads.count; i++)
        threads[i] = matches(&regex, profile->threads.items[i].process_name);
    bool truncated = matches(&regex, "[truncated]");
    regfree(&regex);

    size_t kept = 0;
    VEC_FOREACH(sample, &profile->samples) {
        bool match = stacks[sample->stack] || threads[sample->thread] ||
                     (truncated && sample->flags & MSHOT_SAMPLE_TRUNCATED);
        if (match == keep)
            profile->samples.items[kept++] = *sample;
    }
    profile->samples.count = kept;
    return NULL;
}
