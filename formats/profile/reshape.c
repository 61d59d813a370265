/* Rewrites the stacks of samples. */
#include "formats/profile/reshape.h"

#include "base/alloc.h"
#include "base/cleanup.h"

struct reshaper {
    struct profile *profile;
    const struct profile_view *view;
    const struct reshaping *reshaping;
    bool *was_met; /* for each function: only then can a call of it be recursive */

    /* The stack that is being made: `callers`, then those lines of one location that are kept. */
    uint32_t callers;
    VEC(struct profile_line) kept; /* outermost first */

    struct string_set part_keys;
    VEC(uint32_t) parts; /* the location for each key */
    struct buffer key;
};

/* A location at the same address, with only some of its lines. They are given outermost first.
 * It stays out of the profile's index, where the address must go on finding all of them. */
static uint32_t part_of(struct reshaper *reshaper, uint32_t location,
                        const struct profile_line *lines, size_t count)
{
    struct profile *profile = reshaper->profile;
    reshaper->key.size = 0;
    buffer_append(&reshaper->key, &location, sizeof location);
    buffer_append(&reshaper->key, lines, count * sizeof *lines);
    uint32_t number =
        string_set_number(&reshaper->part_keys, reshaper->key.data, reshaper->key.size);
    if (number < reshaper->parts.count)
        return reshaper->parts.items[number];

    struct profile_location part = profile->locations.items[location];
    part.first_line = (uint32_t)profile->lines.count;
    part.line_count = (uint16_t)count;
    while (count--)
        VEC_PUSH(&profile->lines, lines[count]);
    VEC_PUSH(&reshaper->parts, (uint32_t)profile->locations.count);
    VEC_PUSH(&profile->locations, part);
    return VEC_LAST(&reshaper->parts);
}

/* Adds the lines that are kept to the callers. */
static void close_location(struct reshaper *reshaper, uint32_t location)
{
    uint32_t shown;
    frames_shown_lines(reshaper->profile, reshaper->view, location, &shown);
    size_t count = reshaper->kept.count;
    if (count && count < shown)
        location = part_of(reshaper, location, reshaper->kept.items, count);
    if (count || !shown)
        reshaper->callers = profile_stack(reshaper->profile, reshaper->callers, location);
    reshaper->kept.count = 0;
}

/* If the function is on the stack, removes that call and all below it. */
static void cut_back_to(struct reshaper *reshaper, uint32_t function)
{
    const struct profile *profile = reshaper->profile;
    for (size_t i = 0; i < reshaper->kept.count; i++) {
        if (reshaper->kept.items[i].function == function) {
            reshaper->kept.count = i;
            return;
        }
    }
    for (uint32_t at = reshaper->callers; at; at = profile->stacks.items[at].parent) {
        struct profile_stack stack = profile->stacks.items[at];
        uint32_t count, found = 0;
        const struct profile_line *lines =
            frames_shown_lines(profile, reshaper->view, stack.location, &count);
        while (found < count && lines[found].function != function)
            found++;
        if (found == count)
            continue;
        reshaper->callers = stack.parent;
        reshaper->kept.count = 0;
        while (--count > found)
            VEC_PUSH(&reshaper->kept, lines[count]);
        close_location(reshaper, stack.location);
        return;
    }
}

static uint32_t extend(struct reshaper *reshaper, uint32_t callers, uint32_t location)
{
    const struct profile *profile = reshaper->profile;
    const struct reshaping *reshaping = reshaper->reshaping;
    uint32_t count;
    /* By number, since the lines move when more are added. */
    size_t first = (size_t)(frames_shown_lines(profile, reshaper->view, location, &count) -
                            profile->lines.items);
    reshaper->callers = callers;
    while (count--) {
        struct profile_line line = profile->lines.items[first + count];
        const struct profile_function *function = &profile->functions.items[line.function];
        if (reshaping->hidden && reshaping->hidden[line.function] &&
            function_can_be_hidden(function))
            continue;
        if (reshaping->collapses_recursion && reshaper->was_met[line.function])
            cut_back_to(reshaper, line.function);
        reshaper->was_met[line.function] = function->kind != FUNCTION_MARKER;
        VEC_PUSH(&reshaper->kept, line);
    }
    close_location(reshaper, location);
    return reshaper->callers;
}

static bool ends_in_code(const struct profile *profile, uint32_t stack)
{
    uint32_t location = profile->stacks.items[stack].location;
    return stack && (!profile->locations.items[location].line_count ||
                     function_can_be_hidden(
                         &profile->functions.items[profile_lines(profile, location)->function]));
}

void profile_reshape(struct profile *profile, const struct profile_view *view,
                     const struct reshaping *reshaping)
{
    size_t count = profile->stacks.count;
    AUTO_FREE bool *was_met = alloc_zeroed(profile->functions.count, sizeof *was_met);
    AUTO_FREE uint32_t *reshaped = alloc_zeroed(count, sizeof *reshaped);
    struct reshaper reshaper = {profile, view, reshaping, .was_met = was_met};
    for (size_t i = 1; i < count; i++) {
        struct profile_stack stack = profile->stacks.items[i];
        reshaped[i] = extend(&reshaper, reshaped[stack.parent], stack.location);
    }
    uint32_t hidden = 0;
    VEC_FOREACH(sample, &profile->samples) {
        uint32_t stack = reshaped[sample->stack];
        if (ends_in_code(profile, sample->stack) && !ends_in_code(profile, stack)) {
            if (!hidden)
                hidden =
                    profile_function_location(profile, profile_marker(profile, FRAME_NAME_HIDDEN));
            stack = profile_stack(profile, stack, hidden);
        }
        sample->stack = stack;
    }
    VEC_FREE(&reshaper.kept);
    VEC_FREE(&reshaper.parts);
    string_set_deinit(&reshaper.part_keys);
    buffer_deinit(&reshaper.key);
}
