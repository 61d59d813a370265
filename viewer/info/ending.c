/* What went wrong at the end of a profile's runs. */
#include "viewer/info/ending.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "viewer/info/names.h"
#include "viewer/info/text.h"

#define NAMED_CRASHES 3

/* Where the recording does not say, the signals that the recorder passes on count as its own. */
bool exit_ended_the_recording(const struct profile_moment *end)
{
    if (end->code != MSHOT_EXIT_CAUSE_UNKNOWN)
        return end->code == MSHOT_EXIT_BY_RECORDER;
    return end->signal == SIGINT || end->signal == SIGTERM || end->signal == SIGHUP ||
           end->signal == SIGQUIT;
}

void crash_describe(const struct profile_moment *crash, struct buffer *out)
{
    if (crash->text && *crash->text)
        buffer_append_text(out, crash->text);
    else if (crash->signal)
        buffer_append_text(out, signal_name(crash->signal).text);
    else
        buffer_append_text(out, "cause unknown");
    if (crash->has_fault_address)
        buffer_format(out, " (address 0x%" PRIx64 ")", crash->fault_address);
}

static const char *innermost_function(const struct profile *profile, uint32_t stack)
{
    uint32_t location = profile->stacks.items[stack].location;
    return profile->locations.items[location].line_count
               ? profile->functions.items[profile_lines(profile, location)->function].name
               : NULL;
}

/* An assert of firmware is its caller's. */
static void append_function(const struct profile *profile, const struct profile_moment *crash,
                            struct buffer *out)
{
    const char *name = innermost_function(profile, crash->stack);
    if (name && strcmp(name, "mshot_crash") == 0)
        name = innermost_function(profile, profile->stacks.items[crash->stack].parent);
    if (name)
        buffer_format(out, "%s in %s", crash->has_sampled_stack ? "; last sampled" : "", name);
}

static uint32_t pid_of(const struct profile *profile, const struct profile_moment *moment)
{
    return moment->thread == PROFILE_NO_THREAD ? 0 : profile->threads.items[moment->thread].pid;
}

/* A handler may have told of the crash that this exit follows. */
static bool is_known_crash(const struct ending *ending, const struct profile *profile,
                           const struct profile_moment *end)
{
    VEC_FOREACH(known, &ending->crashes) {
        const struct profile_moment *crash = *known;
        bool is_same_process = pid_of(profile, end) ? pid_of(profile, end) == pid_of(profile, crash)
                                                    : crash->stack || crash->text;
        if (crash->source == end->source && crash->run == end->run && is_same_process)
            return true;
    }
    return false;
}

static void append_who_and_when(const struct profile *profile, const struct profile_moment *moment,
                                struct buffer *out)
{
    if (moment->thread != PROFILE_NO_THREAD) {
        AUTO_FREE char *label = info_thread_label(profile, moment->thread);
        buffer_format(out, ", thread %s", label);
    }
    const struct profile_source *source = &profile->sources.items[moment->source];
    if (moment->run && source->runs.count > 1)
        buffer_format(out, ", in run %" PRIu32, moment->run);
    if (moment->time_ns && source->has_times)
        buffer_format(out, ", after %s", units_duration(moment->time_ns).text);
}

static void add_note(struct ending *ending, const char *lead, struct buffer *text, bool is_grave)
{
    VEC_PUSH(&ending->notes, (struct ending_note){lead, buffer_take(text), is_grave});
}

static void note_crashes(struct ending *ending, const struct profile *profile)
{
    size_t count = ending->crashes.count;
    if (!count)
        return;
    struct buffer text = {0};
    if (count > 1)
        buffer_format(&text, "%s times: ", units_count(count).text);
    for (size_t i = 0; i < MIN_OF(count, NAMED_CRASHES); i++) {
        const struct profile_moment *crash = ending->crashes.items[i];
        buffer_append_text(&text, i ? "; " : "");
        crash_describe(crash, &text);
        append_function(profile, crash, &text);
        append_who_and_when(profile, crash, &text);
    }
    if (count > NAMED_CRASHES)
        buffer_format(&text, "; and %s more", units_count(count - NAMED_CRASHES).text);
    add_note(ending, "Crashed", &text, true);
}

static int gravity_of(const struct profile_moment *end)
{
    return !end->signal ? 2 * (end->code != 0) : exit_ended_the_recording(end) ? 1 : 3;
}

static void note_exit(struct ending *ending, const struct profile *profile,
                      const struct profile_moment *end)
{
    struct buffer text = {0};
    if (end->signal)
        buffer_format(&text, "by %s", signal_name(end->signal).text);
    else
        buffer_format(&text, "with status %d", end->code);
    append_who_and_when(profile, end, &text);
    bool was_killed = end->signal && !exit_ended_the_recording(end);
    add_note(ending, was_killed ? "Killed" : "Ended", &text, was_killed);
}

static void note_unclosed(struct ending *ending, const struct profile *profile)
{
    VEC_FOREACH(source, &profile->sources) {
        if (!source->format_version || source->closed_cleanly ||
            source->run.route == MSHOT_ROUTE_FIRMWARE)
            continue;
        struct buffer text = {0};
        buffer_append_text(&text,
                           "the recording is still being written, or its recorder was killed");
        add_note(ending, "Not closed", &text, true);
        return;
    }
}

void ending_init(struct ending *ending, const struct profile *profile)
{
    *ending = (struct ending){0};
    VEC_FOREACH(moment, &profile->moments)
        if (moment->type == MSHOT_RECORD_CRASH)
            VEC_PUSH(&ending->crashes, moment);
    const struct profile_moment *worst = NULL;
    VEC_FOREACH(end, &profile->moments) {
        if (end->type != MSHOT_RECORD_EXIT)
            continue;
        if (!signal_is_crash(end->signal)) {
            if (gravity_of(end) > (worst ? gravity_of(worst) : 0))
                worst = end;
        } else if (!is_known_crash(ending, profile, end)) {
            VEC_PUSH(&ending->crashes, end);
        }
    }
    note_crashes(ending, profile);
    if (worst)
        note_exit(ending, profile, worst);
    note_unclosed(ending, profile);
}

void ending_deinit(struct ending *ending)
{
    VEC_FOREACH(note, &ending->notes)
        free(note->text);
    VEC_FREE(&ending->notes);
    VEC_FREE(&ending->crashes);
}
