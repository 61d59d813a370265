/* Reads folded stacks. */
#include "formats/text/folded.h"

#include <ctype.h>
#include <string.h>

#include "base/map.h"

#define MAX_COUNT 1e18L

/* Folded text does not say what it counts. */
static const struct event_description folded_event = {.name = "samples", .period = 1};

struct count {
    uint64_t whole;
    unsigned thousandths;
};

struct folded_reader {
    struct profile *profile;
    name_demangler *demangle;
    struct map locations; /* the profile's copy of a name to its location */
    uint64_t total;
};

/* Takes the commas out of 1,234,567 and makes a point of that in 12,5. */
static const char *normalise_commas(char *text)
{
    char *first = strchr(text, ',');
    if (!first)
        return NULL;
    if (first == strrchr(text, ',') && !strchr(text, '.')) {
        *first = '.';
        bool could_be_thousands = strspn(first + 1, "0123456789") == 3 && *text != '0';
        return could_be_thousands
                   ? "the comma may mark thousands or a fraction; take it out or make it a point"
                   : NULL;
    }
    char *to = first;
    for (const char *from = first; *from; from++) {
        if (*from == ',' && strspn(from + 1, "0123456789") != 3)
            return "it does not end in a count";
        if (*from != ',')
            *to++ = *from;
    }
    *to = '\0';
    return NULL;
}

/* Returns why the word is no count, or NULL. */
static const char *parse_count(struct span word, struct count *count)
{
    char text[64] = "", *end;
    if (span_size(word) >= sizeof text)
        return "it does not end in a count";
    memcpy(text, word.at, span_size(word));
    if (text[0] == '-' && isdigit((unsigned char)text[1]))
        return "a count cannot be negative";
    if (strspn(text, "0123456789.,eE+-") != span_size(word) || text[0] == '-')
        return "it does not end in a count";
    const char *problem = normalise_commas(text);
    if (problem)
        return problem;
    long double value = strtold(text, &end);
    if (*end || end == text)
        return "it does not end in a count";
    if (value > MAX_COUNT)
        return "the count is above 10^18";
    count->whole = (uint64_t)value;
    count->thousandths = (unsigned)((value - (long double)count->whole) * 1000 + 0.5L);
    count->whole += count->thousandths / 1000;
    count->thousandths %= 1000;
    return value > 0 && !count->whole && !count->thousandths
               ? "the count is below 0.001; scale the file"
               : NULL;
}

/* Whether the name is what we write for a function that has none: libfoo.so+0x1a2b0. */
static bool is_placeholder(const char *name)
{
    const char *plus = strrchr(name, '+');
    return plus && strncmp(plus, "+0x", 3) == 0 && plus[3] &&
           !plus[3 + strspn(plus + 3, "0123456789abcdef")] &&
           memmem(name, (size_t)(plus - name), ".so", 3);
}

static uint32_t function_named(struct profile *profile, struct span text, const char *name)
{
    if (span_equals(text, FRAME_NAME_UNKNOWN))
        return profile_unnamed_function(profile, 0, 0);
    if (span_equals(text, FRAME_NAME_TRUNCATED))
        return profile_marker(profile, name);
    uint32_t number = profile_function(profile, 0, name);
    struct profile_function *function = &profile->functions.items[number];
    function->unnamed = is_placeholder(name);
    if (span_ends_with(text, "_[k]"))
        function->kind = FUNCTION_KERNEL;
    else if (span_ends_with(text, "_[j]"))
        function->kind = FUNCTION_JIT;
    return number;
}

static uint32_t location_named(struct folded_reader *reader, struct span text)
{
    struct profile *profile = reader->profile;
    const char *name = profile_name(profile, text.at, span_size(text));
    struct map_entry *entry = map_insert(&reader->locations, (uintptr_t)name);
    if (!entry->value)
        entry->value = profile_function_location(
            profile,
            function_named(profile, text,
                           import_name(profile, reader->demangle, text.at, span_size(text))));
    return (uint32_t)entry->value;
}

static const char *read_stack(struct folded_reader *reader, struct span frames,
                              struct profile_sample *sample)
{
    for (size_t depth = 0; frames.at < frames.end; depth++) {
        const char *end = memchr(frames.at, ';', span_size(frames));
        struct span frame = span_trim((struct span){frames.at, end ? end : frames.end});
        frames.at = end ? end + 1 : frames.end;
        if (depth == FOLDED_MAX_DEPTH)
            return "the stack is deeper than 65,536 frames";
        if (span_equals(frame, FRAME_NAME_TRUNCATED))
            sample->flags |= MSHOT_SAMPLE_TRUNCATED;
        if (span_size(frame))
            sample->stack =
                profile_stack(reader->profile, sample->stack, location_named(reader, frame));
    }
    return sample->stack ? NULL : "there is no stack before the count";
}

static const char *weigh(struct folded_reader *reader, struct count count,
                         struct profile_sample *sample)
{
    static const char too_much[] = "the counts add up to more than 64 bits hold";
    struct profile *profile = reader->profile;
    if (count.thousandths && !profile->weights_are_thousandths) {
        if (reader->total > UINT64_MAX / 1000)
            return too_much;
        reader->total *= 1000;
        VEC_FOREACH(earlier, &profile->samples)
            earlier->weight *= earlier->event == sample->event ? 1000 : 1;
        profile->weights_are_thousandths = true;
    }
    unsigned __int128 weight = count.whole;
    if (profile->weights_are_thousandths)
        weight = weight * 1000 + count.thousandths;
    if (weight > UINT64_MAX - reader->total)
        return too_much;
    sample->weight = (uint64_t)weight;
    reader->total += sample->weight;
    return NULL;
}

/* What difffolded.pl writes. A name may end in a number too, but hardly that of every leaf. */
static bool has_two_counts(struct lines *lines)
{
    bool all = true, has_stack = false;
    for (struct span line; all && lines_next(lines, &line);) {
        struct count count;
        for (int i = 0; i < 2; i++)
            all &= !parse_count(span_take_last_word(&line), &count) && span_size(line);
        all &= !span_ends_with(line, ";");
        has_stack |= memchr(line.at, ';', span_size(line)) != NULL;
    }
    lines_rewind(lines);
    return all && has_stack;
}

void folded_read(struct profile *profile, struct lines *lines, name_demangler *demangle)
{
    if (has_two_counts(lines)) {
        lines->refusal = "each line has two counts, so it is a difference of two profiles";
        lines->way_out = "give those two to microshot diff; if the first number is part of a name, "
                         "put a ; after it";
    }
    struct folded_reader reader = {.profile = profile, .demangle = demangle};
    const struct profile_sample blank = {
        .thread = profile_thread(profile, &(struct profile_thread){0}),
        .event = (uint16_t)profile_event(profile, &folded_event),
    };
    VEC_FOREACH(earlier, &profile->samples)
        reader.total += earlier->event == blank.event ? earlier->weight : 0;
    VEC_PUSH(&profile->sources, (struct profile_source){.name = profile_text(profile, lines->name),
                                                        .closed_cleanly = true});
    profile->counts_are_weights = true;
    profile->folded_event = blank.event;

    for (struct span line; lines_next(lines, &line);) {
        struct span frames = line;
        struct profile_sample sample = blank;
        struct count count;
        const char *problem = parse_count(span_take_last_word(&frames), &count);
        if (!problem)
            problem = read_stack(&reader, frames, &sample);
        if (!problem)
            problem = weigh(&reader, count, &sample);
        if (problem) {
            lines_reject(lines, line, problem);
            continue;
        }
        lines->good++;
        VEC_LAST(&profile->sources).samples += count.whole;
        if (sample.weight)
            VEC_PUSH(&profile->samples, sample);
    }
    VEC_LAST(&profile->sources).received = VEC_LAST(&profile->sources).samples;
    map_deinit(&reader.locations);
}

uint32_t folded_unify(struct profile *profile, uint32_t event)
{
    uint32_t folded = profile->folded_event;
    size_t kept = 0;
    VEC_FOREACH(sample, &profile->samples) {
        if (sample->event != folded && sample->event != event)
            continue;
        if (sample->event != folded)
            sample->weight = profile_count_unit(profile) *
                             (uint64_t)MAX_OF(profile->extras.items[sample->extra].periods, 1);
        sample->event = 0;
        profile->samples.items[kept++] = *sample;
    }
    profile->samples.count = kept;
    profile->events.count = profile->event_identities.count = 0;
    return profile->folded_event = profile_event(profile, &folded_event);
}
