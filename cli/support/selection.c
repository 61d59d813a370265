/* The options that choose among samples. */
#include "cli/support/selection.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/record/naming.h"
#include "cli/support/messages.h"
#include "formats/profile/wall_clock.h"
#include "sampler/live/procfs.h"

#define NO_EVENT         UINT32_MAX
#define EVENT_SEPARATORS ",{}"

#define MEMBER(member) offsetof(struct selection_options, member)

const struct option_spec selection_option_specs[] = {
    {'e', "event", OPTION_TEXT, MEMBER(event), "EVENT",
     "only this one (default: all, or the first where one is shown)"},
    {0, "from", OPTION_TEXT, MEMBER(from), "TIME",
     "after the start (10s, 2m), or by the clock (15:10, 2026-03-01T15:10)"},
    {0, "to", OPTION_TEXT, MEMBER(to), "TIME", "until then"},
    {0, "last", OPTION_DURATION, MEMBER(last), "TIME", "only this much before the end"},
    {0, "pid", OPTION_TEXT, MEMBER(pids), "PID,…", "only these processes"},
    {0, "tid", OPTION_TEXT, MEMBER(tids), "TID,…", "only these threads"},
    {0, "comm", OPTION_TEXT, MEMBER(process_name), "NAME", "only processes of this name"},
    {0, "state", OPTION_TEXT, MEMBER(state), "STATE",
     "of wall-clock samples: running, runnable or waiting"},
    {0, "focus", OPTION_TEXT, MEMBER(focus), "REGEX", "only stacks with a frame that matches"},
    {0, "ignore", OPTION_TEXT, MEMBER(ignore), "REGEX", "no stacks with a frame that matches"},
    {0, "hide", OPTION_LIST, MEMBER(hide), "REGEX",
     "give the cost of functions that match to their callers"},
    {0, "collapse-recursion", OPTION_FLAG, MEMBER(collapses_recursion), NULL,
     "show each function once in a stack"},
    {0, "run", OPTION_COUNT, MEMBER(run), "N",
     "one of several runs (default: all; of firmware, the one that crashed)"},
    {0},
};

static struct error *parse_ids(const char *option, const char *text, struct id_set *set)
{
    pid_list ids = {0};
    struct error *error = text ? pid_list_parse(text, &ids) : NULL;
    *set = (struct id_set){ids.items, ids.count};
    if (!error)
        return NULL;
    error_free(error); /* which speaks of -p */
    return error_usage("%s takes numbers such as 1234,5678, not '%s'", option, text);
}

static struct error *parse_edge(const char *text, struct span_edge *edge)
{
    if (span_parse_edge(text, edge))
        return NULL;
    return error_hint(error_usage("'%s' is not a time such as 10s, 2m, 15:10, 15:10:30 or "
                                  "'2026-03-01 15:10'",
                                  text),
                      "times of day are local, unless they end in Z or an offset such as +01:00");
}

static struct error *parse_states(const char *text, unsigned *states)
{
    AUTO_FREE char *words = text ? alloc_string(text) : NULL;
    for (char *rest = words, *word; (word = strsep(&rest, ","));) {
        enum wall_state state = 0;
        while (state < WALL_STATES && strcmp(word, wall_state_name(state)) != 0)
            state++;
        if (state == WALL_STATES)
            return error_usage("--state takes running, runnable or waiting, not '%s'", word);
        *states |= 1u << state;
    }
    return NULL;
}

struct error *selection_parse(const struct selection_options *options, struct selection *selection)
{
    *selection = (struct selection){
        .when = {.has_last = options->last.given, .last_ns = options->last.value},
        .process_name = options->process_name,
    };
    TRY(parse_states(options->state, &selection->states));
    TRY(parse_edge(options->from, &selection->when.from));
    TRY(parse_edge(options->to, &selection->when.to));
    TRY(span_check(&selection->when));
    TRY(parse_ids("--pid", options->pids, &selection->pids));
    return parse_ids("--tid", options->tids, &selection->tids);
}

void selection_deinit(struct selection *selection)
{
    free((void *)selection->pids.items);
    free((void *)selection->tids.items);
}

struct error *selection_check_source(const struct selection *selection,
                                     const struct profile *profile)
{
    const struct profile_source *source = &VEC_LAST(&profile->sources);
    if (selection->states && source->samples && !wall_clock_is_among_events(profile))
        return error_hint(error_new("%s has no wall-clock samples for --state", source->name),
                          "use it on what record -e wall-clock has written");
    if (span_is_limited(&selection->when) && !source->has_times)
        return error_hint(error_new("%s has no times for --from, --to or --last", source->name),
                          "use them on the recording that it came from");
    if ((selection->pids.count || selection->tids.count || selection->process_name) &&
        !source->format_version && !source->has_times)
        return error_hint(
            error_new("%s has no processes or threads for --pid, --tid or --comm", source->name),
            "use them on the recording that it came from, or use --focus");
    return NULL;
}

struct error *selection_apply_to_source(const struct selection_options *options,
                                        struct profile *profile, size_t first_sample)
{
    CLEANUP(selection_deinit) struct selection selection = {0};
    TRY(selection_parse(options, &selection));
    TRY(selection_check_source(&selection, profile));
    return profile_select(profile, first_sample, &selection);
}

struct error *selection_check(const struct selection_options *options)
{
    CLEANUP(selection_deinit) struct selection selection = {0};
    return selection_parse(options, &selection);
}

static void describe_option(const char *name, const char *value, struct buffer *out)
{
    if (!value)
        return;
    AUTO_FREE char *quoted = quote_for_shell(value);
    buffer_format(out, "%s--%s ", out->size ? " " : "", name);
    text_append_printable(out, quoted, strlen(quoted));
}

void selection_describe(const struct selection_options *options, struct buffer *out)
{
    for (const struct option_spec *spec = selection_option_specs; spec->name; spec++)
        if (spec->kind == OPTION_TEXT && spec->offset != MEMBER(event))
            describe_option(spec->name,
                            *(const char *const *)((const char *)options + spec->offset), out);
    if (options->last.given)
        buffer_format(out, "%s--last %.9gs", out->size ? " " : "",
                      (double)options->last.value / NS_PER_SECOND);
    if (options->run.given)
        buffer_format(out, "%s--run %" PRIu64, out->size ? " " : "", options->run.value);
    for (size_t i = 0; i < options->hide.count; i++)
        describe_option("hide", options->hide.items[i], out);
    if (options->collapses_recursion)
        buffer_format(out, "%s--collapse-recursion", out->size ? " " : "");
}

/* The length of the first name in a list. Between slashes, a comma is part of the name. */
static size_t first_name_length(const char *list)
{
    size_t length = strcspn(list, ",}/");
    const char *close = list[length] == '/' ? strchr(list + length + 1, '/') : NULL;
    if (close && strncmp(list, "mem:", strlen("mem:")) != 0) /* whose slash gives a length */
        length = (size_t)(close - list);
    return length + strcspn(list + length, ",}");
}

enum likeness {
    SAME_NAME,
    BUT_FOR_PERIOD,    /* cycles, for cycles/period=1000/ */
    BUT_FOR_MODIFIERS, /* cycles, for cycles:u */
    LIKENESSES
};

static bool is_like(const char *name, const struct event_identity *wanted,
                    const struct profile *profile, uint32_t event, enum likeness likeness)
{
    const struct event_identity *identity = &profile->event_identities.items[event];
    return likeness == SAME_NAME        ? strcmp(name, profile->events.items[event].name) == 0
           : likeness == BUT_FOR_PERIOD ? events_are_alike(wanted, identity)
                                        : strcmp(name, identity->base) == 0;
}

/* Marks the events that are most like `wanted`, and returns the first, or NO_EVENT. */
static uint32_t mark_event(const struct profile *profile, const char *wanted, bool *chosen)
{
    CLEANUP(string_set_deinit) struct string_set strings = {0};
    struct event_identity identity = event_identify(&strings, wanted);
    uint32_t first = NO_EVENT;
    for (enum likeness likeness = 0; likeness < LIKENESSES && first == NO_EVENT; likeness++) {
        for (uint32_t i = 0; i < profile->events.count; i++) {
            if (is_like(wanted, &identity, profile, i, likeness)) {
                chosen[i] = true;
                first = MIN_OF(first, i);
            }
        }
    }
    return first;
}

static char *list_events(const struct profile *profile, const bool *which, uint32_t but)
{
    struct buffer names = {0};
    for (uint32_t i = 0; i < profile->events.count; i++)
        if ((!which || which[i]) && i != but)
            buffer_format(&names, "%s%s", names.size ? ", " : "", profile->events.items[i].name);
    return buffer_take(&names);
}

static struct error *mark_listed_events(const struct profile *profile, const char *list,
                                        bool *chosen, uint32_t *first)
{
    *first = NO_EVENT;
    const char *at = list + strspn(list, EVENT_SEPARATORS);
    do {
        size_t length = first_name_length(at);
        AUTO_FREE char *wanted = alloc_copy(at, length);
        uint32_t event = mark_event(profile, wanted, chosen);
        if (event == NO_EVENT) {
            AUTO_FREE char *names = list_events(profile, NULL, NO_EVENT);
            const char *input =
                profile->sources.count == 1 ? profile->sources.items[0].name : "the input";
            return error_hint(error_new("%s has no event %s", input, wanted), "it has: %s", names);
        }
        *first = *first == NO_EVENT ? event : *first;
        at += length + strspn(at + length, EVENT_SEPARATORS);
    } while (*at);
    return NULL;
}

struct error *selection_choose_event(const struct selection_options *options,
                                     struct profile *profile, enum event_use use, uint32_t *event)
{
    if (!profile->events.count)
        profile_event(profile, &(struct event_description){.name = "[unknown]"});
    AUTO_FREE bool *chosen = alloc_zeroed(profile->events.count, sizeof *chosen);
    AUTO_FREE bool *sampled = alloc_zeroed(profile->events.count, sizeof *sampled);
    *event = 0;
    if (options->event)
        TRY(mark_listed_events(profile, options->event, chosen, event));

    size_t kept = 0;
    VEC_FOREACH(sample, &profile->samples) {
        bool folded = profile->counts_are_weights && sample->event == profile->folded_event;
        if (!options->event || use == EVENTS_COUNT_ALL || chosen[sample->event] || folded) {
            sampled[sample->event] = !folded;
            profile->samples.items[kept++] = *sample;
        }
    }
    profile->samples.count = kept;
    kept = 0;
    VEC_FOREACH(sum, &profile->thread_sums) {
        if (sampled[sum->event])
            profile->thread_sums.items[kept++] = *sum;
    }
    profile->thread_sums.count = kept;
    for (size_t i = profile->events.count; !options->event && i--;)
        *event = sampled[i] ? (uint32_t)i : *event;

    AUTO_FREE char *others = list_events(profile, sampled, *event);
    if (*others && (use == EVENTS_SHOW_ONE || profile->counts_are_weights))
        message("showing %s; choose another event with -e: %s", profile->events.items[*event].name,
                others);
    return NULL;
}
