/* The frames that are shown for a sample. */
#include "formats/profile/frames.h"

#include "base/alloc.h"
#include "base/cleanup.h"

/* Where some frames led from the state `from`. */
struct frame_result {
    uint32_t from;
    uint32_t to_plus_one; /* 0 until they have been walked */
};

static bool is_known(const struct frame_result *result, uint32_t from)
{
    return result->to_plus_one && result->from == from;
}

static struct shown_frame code_frame(const struct profile *profile, uint32_t location,
                                     const struct profile_line *line, uint32_t inline_depth)
{
    return (struct shown_frame){FRAME_CODE, profile->functions.items[line->function].name, line,
                                location, inline_depth};
}

static uint32_t step_to_marker(struct frame_walk *walk, uint32_t state, enum frame_kind kind,
                               const char *name)
{
    return walk->step(
        walk, state, &(struct shown_frame){.kind = kind, .name = name ? name : FRAME_NAME_UNKNOWN});
}

static uint32_t walk_thread(struct frame_walk *walk, uint32_t state,
                            const struct profile_thread *thread, bool truncated)
{
    if (!thread->process_name)
        return state;
    state = step_to_marker(walk, state, FRAME_PROCESS, thread->process_name);
    if (walk->view.threads)
        state = step_to_marker(walk, state, FRAME_THREAD, thread->name);
    return truncated ? step_to_marker(walk, state, FRAME_TRUNCATED, FRAME_NAME_TRUNCATED) : state;
}

static uint32_t walk_location(struct frame_walk *walk, uint32_t state, uint32_t location)
{
    uint32_t count;
    const struct profile_line *lines =
        frames_shown_lines(walk->profile, &walk->view, location, &count);
    if (!count)
        return step_to_marker(walk, state, FRAME_UNKNOWN, NULL);
    for (uint32_t depth = 0; depth < count; depth++) {
        struct shown_frame frame =
            code_frame(walk->profile, location, &lines[count - 1 - depth], depth);
        state = walk->step(walk, state, &frame);
    }
    return state;
}

/* Goes on from the deepest of the stack's callers that was last walked from the same state. */
static uint32_t walk_stack(struct frame_walk *walk, uint32_t from, uint32_t stack)
{
    const struct profile_stack *stacks = walk->profile->stacks.items;
    struct frame_result *results = walk->stacks;
    for (; stack && !is_known(&results[stack], from); stack = stacks[stack].parent)
        VEC_PUSH(&walk->path, stack);
    uint32_t state = stack ? results[stack].to_plus_one - 1 : from;
    for (size_t i = walk->path.count; i--;) {
        stack = walk->path.items[i];
        state = walk_location(walk, state, stacks[stack].location);
        results[stack] = (struct frame_result){from, state + 1};
    }
    walk->path.count = 0;
    return state;
}

uint32_t frame_walk_sample(struct frame_walk *walk, uint32_t state,
                           const struct profile_sample *sample)
{
    bool truncated = sample->flags & MSHOT_SAMPLE_TRUNCATED;
    struct frame_result *thread = &walk->threads[sample->thread * 2 + truncated];
    if (!is_known(thread, state))
        *thread = (struct frame_result){
            state,
            1 + walk_thread(walk, state, &walk->profile->threads.items[sample->thread], truncated)};
    state = thread->to_plus_one - 1;

    const struct frame_result *latest = &walk->stacks[sample->stack];
    if (is_known(latest, state))
        return latest->to_plus_one - 1;
    if (!sample->stack)
        return step_to_marker(walk, state, FRAME_UNKNOWN, NULL);
    if (!latest->to_plus_one)
        return walk_stack(walk, state, sample->stack);
    struct map_entry *other =
        map_insert(&walk->other_results, (uint64_t)state << 32 | sample->stack);
    if (!other->value)
        other->value = walk_stack(walk, state, sample->stack) + 1;
    return (uint32_t)other->value - 1;
}

void frame_walk_init(struct frame_walk *walk, const struct profile *profile,
                     const struct profile_view *view,
                     uint32_t (*step)(struct frame_walk *, uint32_t, const struct shown_frame *))
{
    *walk = (struct frame_walk){
        .step = step,
        .profile = profile,
        .view = *view,
        .threads = alloc_zeroed(profile->threads.count * 2, sizeof *walk->threads),
        .stacks = alloc_zeroed(profile->stacks.count, sizeof *walk->stacks),
    };
}

void frame_walk_deinit(struct frame_walk *walk)
{
    free(TAKE(walk->threads));
    free(TAKE(walk->stacks));
    map_deinit(&walk->other_results);
    VEC_FREE(&walk->path);
}

void frames_of_stack(const struct profile *profile, uint32_t stack, frame_list *frames)
{
    for (; stack; stack = profile->stacks.items[stack].parent) {
        uint32_t location = profile->stacks.items[stack].location, count;
        const struct profile_line *lines =
            frames_shown_lines(profile, &(struct profile_view){0}, location, &count);
        for (uint32_t i = 0; i < count; i++)
            VEC_PUSH(frames, code_frame(profile, location, &lines[i], count - 1 - i));
    }
}
