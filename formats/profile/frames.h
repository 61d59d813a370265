/* The frames that are shown for a sample of a named profile. Every reader gets them here.
 *
 * From the outermost, they are: the process, the thread if it is wanted, [truncated] if the stack
 * is, and then each call on the stack, followed by the calls that were inlined into it. Folded text
 * has no frames but its own. */
#ifndef FORMATS_PROFILE_FRAMES_H
#define FORMATS_PROFILE_FRAMES_H

#include "base/map.h"
#include "formats/profile/profile.h"

#define FRAME_NAME_TRUNCATED "[truncated]"
#define FRAME_NAME_UNKNOWN   "[unknown]"
#define FRAME_NAME_HIDDEN    "[hidden]"

/* What the user chose to see of a profile. */
struct profile_view {
    uint32_t event;
    bool no_inline; /* leave inlined functions out */
    bool threads;   /* the thread's name follows the process's */
    /* In a call tree, like names from different modules, and overloads, get nodes of their own. */
    bool tells_functions_apart;
};

enum frame_kind {
    FRAME_CODE,
    FRAME_PROCESS,
    FRAME_THREAD,
    FRAME_TRUNCATED,
    FRAME_UNKNOWN, /* stands for an empty stack */
    FRAME_KINDS
};

struct shown_frame {
    enum frame_kind kind;
    const char *name;
    /* The rest is zero unless the frame is code. */
    const struct profile_line *line;
    uint32_t location;
    uint32_t inline_depth; /* 0 for the function that was really called */
};

/* The frame's function. For a frame that is not code, a marker is added to the profile. */
static inline uint32_t frame_function(struct profile *profile, const struct shown_frame *frame)
{
    return frame->kind == FRAME_CODE      ? frame->line->function
           : frame->kind == FRAME_UNKNOWN ? profile_unnamed_function(profile, 0, 0)
                                          : profile_marker(profile, frame->name);
}

/* Leads a reader through the frames of samples, from the outermost. The reader embeds it.
 *
 * `step` takes a state, such as the number of a node in the reader's tree, and returns the state
 * after one more frame. Samples share most of their frames, so results are remembered: `step` must
 * give the same answer each time, and cannot count samples. A state is below UINT32_MAX. */
struct frame_walk {
    uint32_t (*step)(struct frame_walk *walk, uint32_t state, const struct shown_frame *frame);
    const struct profile *profile;
    struct profile_view view;

    struct frame_result *threads; /* two for each: before a whole stack, and a truncated one */
    struct frame_result *stacks;  /* the latest for each */
    struct map other_results;     /* by state and stack, for a stack that follows several states */
    VEC(uint32_t) path;
};

/* While the walk lasts, the profile must gain no threads, stacks or lines. */
void frame_walk_init(struct frame_walk *walk, const struct profile *profile,
                     const struct profile_view *view,
                     uint32_t (*step)(struct frame_walk *, uint32_t, const struct shown_frame *));
void frame_walk_deinit(struct frame_walk *walk);

/* The state after the sample's innermost frame, beginning with `state`. */
uint32_t frame_walk_sample(struct frame_walk *walk, uint32_t state,
                           const struct profile_sample *sample);

/* Appends all the code frames of one stack, such as a crash's, from the innermost. */
typedef VEC(struct shown_frame) frame_list;
void frames_of_stack(const struct profile *profile, uint32_t stack, frame_list *frames);

/* Those of a location's lines that are shown as frames, from the innermost. */
static inline const struct profile_line *frames_shown_lines(const struct profile *profile,
                                                            const struct profile_view *view,
                                                            uint32_t location, uint32_t *count)
{
    uint32_t all = profile->locations.items[location].line_count;
    *count = view->no_inline ? MIN_OF(all, 1) : all;
    return profile_lines(profile, location) + (all - *count);
}

#endif
