/* Joins a sample's precise PC to its stack. */
#include "formats/profile/precise.h"

static uint32_t outermost_function(const struct profile *profile, uint32_t location)
{
    size_t count = profile->locations.items[location].line_count;
    return count ? profile_lines(profile, location)[count - 1].function : 0;
}

static uint32_t with_precise_pc(struct profile *profile, uint32_t stack, uint32_t location)
{
    uint32_t function = outermost_function(profile, location);
    for (uint32_t frame = stack, tried = 0; frame && tried < 2; tried++) {
        struct profile_stack node = profile->stacks.items[frame];
        if (outermost_function(profile, node.location) == function)
            return profile_stack(profile, node.parent, location);
        frame = node.parent;
    }
    uint32_t skid = profile_function_location(profile, profile_marker(profile, "[skid]"));
    return profile_stack(profile, profile_stack(profile, stack, skid), location);
}

void profile_apply_precise_pcs(struct profile *profile)
{
    VEC_FOREACH(sample, &profile->samples) {
        uint32_t location = profile->extras.items[sample->extra].precise_location;
        if (location)
            sample->stack = with_precise_pc(profile, sample->stack, location);
    }
}
