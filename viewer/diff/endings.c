/* Whether the runs of both sides ended alike. */
#include "viewer/diff/endings.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/signals.h"
#include "viewer/info/ending.h"

/* The first of each kind among the moments of one side. */
struct endings {
    const struct profile_moment *exit;    /* of any kind */
    const struct profile_moment *failure; /* an exit by a signal, or with a status other than 0 */
    const struct profile_moment *death;   /* an exit by a signal that the recorder did not send */
    const struct profile_moment *crash;   /* of any process */
    bool exits_differ;
    bool is_unclosed;
};

static bool are_alike(const struct profile_moment *a, const struct profile_moment *b)
{
    return a->signal == b->signal && (a->signal || a->code == b->code);
}

static struct endings find_endings(const struct profile *profile)
{
    struct endings found = {0};
    VEC_FOREACH(moment, &profile->moments) {
        const struct profile_source *source = &profile->sources.items[moment->source];
        if (source->is_one_span &&
            (moment->time_ns < source->span.from_ns || moment->time_ns >= source->span.to_ns))
            continue;
        if (moment->type == MSHOT_RECORD_CRASH && !found.crash)
            found.crash = moment;
        if (moment->type != MSHOT_RECORD_EXIT)
            continue;
        if (!found.exit)
            found.exit = moment;
        if (!found.failure && (moment->signal || moment->code))
            found.failure = moment;
        if (!found.death && moment->signal && !exit_ended_the_recording(moment))
            found.death = moment;
        found.exits_differ |= !are_alike(found.exit, moment);
    }
    VEC_FOREACH(source, &profile->sources)
        found.is_unclosed |= !source->closed_cleanly && source->run.route != MSHOT_ROUTE_FIRMWARE;
    return found;
}

static char *describe(const struct profile_moment *end, bool is_of_child)
{
    struct buffer text = {0};
    if (is_of_child)
        buffer_append_text(&text, "a process of ");
    if (end->run)
        buffer_format(&text, "run %" PRIu32 " ", end->run);
    else
        buffer_append_text(&text, "the run ");
    if (end->type == MSHOT_RECORD_CRASH) {
        buffer_append_text(&text, "crashed: ");
        crash_describe(end, &text);
    } else if (end->signal) {
        buffer_format(&text, "%s %s",
                      signal_is_crash(end->signal) ? "crashed with" : "was ended by",
                      signal_name(end->signal).text);
    } else {
        buffer_format(&text, "exited with status %d", end->code);
    }
    return buffer_take(&text);
}

static char *find_trouble(const struct endings *own, const struct endings *other, bool is_after,
                          bool same_work)
{
    if (own->death)
        return describe(own->death, false);
    /* Firmware and a program that records itself have no exit. */
    if (own->crash && !own->exit)
        return describe(own->crash, false);
    bool differ = own->exits_differ || other->exits_differ ||
                  (own->exit && other->exit && !are_alike(own->exit, other->exit));
    if (own->failure && differ)
        return describe(own->failure, false);
    /* A script may hide the status of a program that it runs. */
    if (own->crash && !other->crash && other->exit && is_after)
        return describe(own->crash, true);
    if (own->is_unclosed && !other->is_unclosed && same_work)
        return alloc_string("the recording was never closed, so the run was killed or goes on");
    return NULL;
}

void endings_compare(const struct profile *before, const struct profile *after, bool same_work,
                     char *troubles[2])
{
    struct endings earlier = find_endings(before), later = find_endings(after);
    troubles[0] = find_trouble(&earlier, &later, false, same_work);
    troubles[1] = find_trouble(&later, &earlier, true, same_work);
}
