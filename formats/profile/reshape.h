/* Rewrites the stacks of a named profile's samples, so that every reader sees fewer frames.
 * No sample is lost, and the stacks of crashes stay as they are. Markers, such as [truncated] and a
 * thread's state, are never removed. viewer/html/app/model/reshape.js does the same in the page. */
#ifndef FORMATS_PROFILE_RESHAPE_H
#define FORMATS_PROFILE_RESHAPE_H

#include "formats/profile/frames.h"
#include "formats/profile/wall_clock.h"

struct reshaping {
    /* For each function, or NULL. Its cost goes to its caller, or without one to [hidden]. */
    const bool *hidden;
    /* A call of a function that is on the stack already takes the place of the earlier call, and of
     * all between the two. */
    bool collapses_recursion;
};

static inline bool function_can_be_hidden(const struct profile_function *function)
{
    return (function->kind != FUNCTION_MARKER || function->unnamed) &&
           wall_state_of_frame(function->name) == WALL_RUNNING;
}

void profile_reshape(struct profile *profile, const struct profile_view *view,
                     const struct reshaping *reshaping);

#endif
