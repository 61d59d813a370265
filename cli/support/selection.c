/* The options that choose among samples. */
#include "cli/support/selection.h"

#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "cli/support/messages.h"
#include "formats/text/folded.h"
#include "sampler/process/procfs.h"

#define MEMBER(member) offsetof(struct selection_options, member)

const struct option_spec selection_option_specs[] = {
    {'e', "event", OPTION_TEXT, MEMBER(event), "EVENT",
     "of a recording's events (default: the first)"},
    {0, "from", OPTION_DURATION, MEMBER(from), "TIME",
     "from this long after the start: 500ms, 10s, 2m"},
    {0, "to", OPTION_DURATION, MEMBER(to), "TIME", "until this long after the start"},
    {0, "last", OPTION_DURATION, MEMBER(last), "TIME", "only this much before the end"},
    {0, "pid", OPTION_TEXT, MEMBER(pids), "PID,…", "only these processes"},
    {0, "tid", OPTION_TEXT, MEMBER(tids), "TID,…", "only these threads"},
    {0, "focus", OPTION_TEXT, MEMBER(focus), "REGEX", "only stacks with a frame that matches"},
    {0, "ignore", OPTION_TEXT, MEMBER(ignore), "REGEX", "no stacks with a frame that matches"},
    {0, "run", OPTION_COUNT, MEMBER(run), "N",
     "of a firmware's runs (default: the one that crashed)"},
    {0},
};

struct error *selection_apply_to_source(const struct selection_options *options,
                                        struct profile *profile, size_t first_sample)
{
    const struct profile_source *source = &VEC_LAST(&profile->sources);
    bool by_time = options->from.given || options->to.given || options->last.given;
    if (!by_time && !options->pids && !options->tids)
        return NULL;
    if (by_time && !source->has_times)
        return error_hint(error_new("%s has no times for --from, --to or --last", source->name),
                          "use them on the recording that it came from");
    if (!source->format_version && !source->has_times)
        return error_hint(
            error_new("%s has no processes or threads for --pid or --tid", source->name),
            "use them on the recording that it came from, or use --focus");
    if (options->to.given && options->to.value <= options->from.value)
        return error_usage("--to must be later than --from");

    AUTO_VEC pid_list pids = {0};
    AUTO_VEC pid_list tids = {0};
    if (options->pids)
        TRY(pid_list_parse(options->pids, &pids));
    if (options->tids)
        TRY(pid_list_parse(options->tids, &tids));
    profile_select(profile, first_sample,
                   &(struct selection){
                       .from_ns = options->from.value,
                       .to_ns = options->to.given ? options->to.value : UINT64_MAX,
                       .last_ns = options->last.given ? options->last.value : UINT64_MAX,
                       .pids = {pids.items, pids.count},
                       .tids = {tids.items, tids.count},
                   });
    return NULL;
}

/* Where the first `length` bytes of `name` stand in the list as a whole item, or NULL. An event's
 * own name may hold commas, so the list is searched and not split. */
static const char *find_in_list(const char *list, const char *name, size_t length)
{
    for (const char *at = list; (at = memmem(at, strlen(at), name, length)) && *at; at++)
        if ((at == list || strchr(",{", at[-1])) && strchr(",}", at[length]))
            return at;
    return NULL;
}

/* `-e cycles` also means cycles:u, unless some event is named exactly. */
static bool mark_named_events(const struct profile *profile, const char *list, bool *chosen,
                              uint32_t *first)
{
    const char *earliest = NULL;
    for (int loosely = 0; loosely < 2 && !earliest; loosely++) {
        for (uint32_t i = 0; i < profile->events.count; i++) {
            const char *name = profile->events.items[i].name, *colon = strrchr(name, ':');
            const char *at =
                find_in_list(list, name, loosely && colon ? (size_t)(colon - name) : strlen(name));
            chosen[i] = at;
            if (at && (!earliest || at < earliest)) {
                earliest = at;
                *first = i;
            }
        }
    }
    return earliest;
}

static char *list_events(const struct profile *profile, const bool *which, uint32_t but)
{
    struct buffer names = {0};
    for (uint32_t i = 0; i < profile->events.count; i++)
        if ((!which || which[i]) && i != but)
            buffer_format(&names, "%s%s", names.size ? ", " : "", profile->events.items[i].name);
    return buffer_take(&names);
}

static bool is_folded(const struct profile *profile, uint32_t event)
{
    return profile->counts_are_weights &&
           strcmp(profile->events.items[event].name, FOLDED_EVENT) == 0;
}

struct error *selection_choose_event(const struct selection_options *options,
                                     struct profile *profile, bool shows_one, uint32_t *event)
{
    if (!profile->events.count)
        profile_event(profile, &(struct event_description){.name = "[unknown]"});
    AUTO_FREE bool *chosen = alloc_zeroed(profile->events.count, sizeof *chosen);
    AUTO_FREE bool *sampled = alloc_zeroed(profile->events.count, sizeof *sampled);
    *event = 0;
    if (options->event && !mark_named_events(profile, options->event, chosen, event)) {
        AUTO_FREE char *names = list_events(profile, NULL, UINT32_MAX);
        return error_hint(error_new("the input has no event %s", options->event), "it has: %s",
                          names);
    }

    size_t kept = 0;
    VEC_FOREACH(sample, &profile->samples) {
        bool folded = is_folded(profile, sample->event);
        if (!options->event || chosen[sample->event] || folded) {
            sampled[sample->event] = !folded;
            profile->samples.items[kept++] = *sample;
        }
    }
    profile->samples.count = kept;
    for (size_t i = profile->events.count; !options->event && i--;)
        *event = sampled[i] ? (uint32_t)i : *event;

    AUTO_FREE char *others = list_events(profile, sampled, *event);
    if (*others && (shows_one || profile->counts_are_weights))
        message("showing %s; choose another event with -e: %s", profile->events.items[*event].name,
                others);
    return NULL;
}
