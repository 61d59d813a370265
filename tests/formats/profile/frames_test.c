/* The frames of a sample, whatever was walked before it. */
#include "formats/profile/frames.h"

#include <criterion/criterion.h>

#include "base/alloc.h"

static struct profile profile;
static struct frame_walk walk;
static VEC(char *) paths; /* a state is a number in here */
static uint32_t stack, app, tool;

static uint32_t append_frame(struct frame_walk *self, uint32_t state,
                             const struct shown_frame *frame)
{
    (void)self;
    static const char kinds[FRAME_KINDS] = "CPTXU";
    VEC_PUSH(&paths, alloc_format("%s %c%u:%s", paths.items[state], kinds[frame->kind],
                                  frame->inline_depth, frame->name));
    return (uint32_t)paths.count - 1;
}

/* main calls work, into which helper is inlined. The thread of `tool` has no name. */
static void build(void)
{
    profile_init(&profile);
    uint32_t main = profile_function_location(&profile, profile_function(&profile, 0, "main"));
    uint32_t work = profile_location(&profile, 0, 0x10, 0);
    struct profile_line lines[] = {{.function = profile_function(&profile, 0, "helper")},
                                   {.function = profile_function(&profile, 0, "work")}};
    profile_set_lines(&profile, work, lines, 2);
    stack = profile_stack(&profile, profile_stack(&profile, 0, main), work);
    app = profile_thread(&profile, &(struct profile_thread){"app", "worker", 1, 2, 0, NULL, NULL});
    tool = profile_thread(&profile, &(struct profile_thread){"tool", NULL, 3, 3, 0, NULL, NULL});
    VEC_PUSH(&paths, "");
}

TestSuite(frames, .init = build);

static const char *shown(uint32_t thread, uint32_t innermost, uint16_t flags)
{
    struct profile_sample sample = {.stack = innermost, .thread = thread, .flags = flags};
    uint32_t state = frame_walk_sample(&walk, 0, &sample);
    return paths.items[state];
}

Test(frames, come_in_order_with_their_kinds)
{
    frame_walk_init(&walk, &profile, &(struct profile_view){.threads = true}, append_frame);
    cr_assert_str_eq(shown(app, stack, MSHOT_SAMPLE_TRUNCATED),
                     " P0:app T0:worker X0:[truncated] C0:main C0:work C1:helper");
    cr_assert_str_eq(shown(tool, 0, 0), " P0:tool T0:[unknown] U0:[unknown]");
}

Test(frames, of_folded_text_are_only_its_own)
{
    uint32_t folded = profile_thread(&profile, &(struct profile_thread){0});
    frame_walk_init(&walk, &profile, &(struct profile_view){.threads = true, .no_inline = true},
                    append_frame);
    cr_assert_str_eq(shown(folded, stack, MSHOT_SAMPLE_TRUNCATED), " C0:main C0:work");
}

Test(frames, of_a_stack_that_threads_share_stay_apart_and_are_not_walked_again)
{
    frame_walk_init(&walk, &profile, &(struct profile_view){0}, append_frame);
    size_t steps = 0;
    for (int round = 0; round < 5; round++) {
        cr_assert_str_eq(shown(app, stack, 0), " P0:app C0:main C0:work C1:helper");
        cr_assert_str_eq(shown(tool, stack, 0), " P0:tool C0:main C0:work C1:helper");
        steps = round < 2 ? paths.count : steps;
    }
    cr_assert_eq(paths.count, steps);
}

Test(frames, of_one_stack_are_listed_from_the_innermost)
{
    AUTO_VEC frame_list frames = {0};
    frames_of_stack(&profile, stack, &frames);
    cr_assert_eq(frames.count, 3);
    cr_assert_str_eq(frames.items[0].name, "helper");
    cr_assert(frames.items[0].inline_depth == 1 && frames.items[1].inline_depth == 0);
    cr_assert_str_eq(frames.items[2].name, "main");
}
