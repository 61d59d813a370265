/* Why stacks were cut, where, and what would help. */
#include "formats/profile/cuts.h"

#include "base/cleanup.h"
#include "base/map.h"

const struct cut_words *cut_words(enum mshot_cut cause)
{
    static const struct cut_words words[MSHOT_CUT_CAUSES] = {
        [MSHOT_CUT_UNKNOWN] = {"unknown", "the recording does not say why", NULL},
        [MSHOT_CUT_DEPTH] = {"depth", "more frames than are followed", NULL},
        [MSHOT_CUT_COPY] = {"stack_copy", "deeper than the part that was copied",
                            "try --via bpf or --via signal, or up to --stack-size 64K"},
        [MSHOT_CUT_NO_RULE] = {"no_rule", "there is no CFI, and the instructions do not tell",
                               "give the code CFI or a frame pointer; for a JVM, use --runtimes"},
        [MSHOT_CUT_BAD_STEP] = {"bad_step", "a step led to something that is no caller",
                                "check the function's CFI; for a JVM, use --runtimes"},
        [MSHOT_CUT_REGISTER] = {"lost_register", "a register that the frame needs was not kept",
                                NULL},
        [MSHOT_CUT_OTHER_STACK] = {"other_stack",
                                   "the caller is on another stack, and only one is copied",
                                   "try --via bpf or --via signal"},
        [MSHOT_CUT_SWITCHING] = {"switching_stacks", "the thread was moving between two stacks",
                                 NULL},
        [MSHOT_CUT_RED_ZONE] = {"red_zone",
                                "the frame's address is below the stack pointer, where nothing "
                                "is copied",
                                "try --via bpf or --via signal"},
        [MSHOT_CUT_UNREADABLE] = {"unreadable_stack",
                                  "the stack could not be read, as while it grows", NULL},
        [MSHOT_CUT_MAPPINGS] = {"changed_mappings", "the process had just replaced some code",
                                NULL},
        [MSHOT_CUT_REFUSED] = {"not_permitted", "ptrace's rules forbade reading a waiting thread",
                               NULL},
        [MSHOT_CUT_WOKE] = {"woke", "the wait was over before its stack had been copied", NULL},
    };
    return &words[cause];
}

const char *cut_advice(enum mshot_cut cause, enum mshot_route route)
{
    bool is_of_copy =
        cause == MSHOT_CUT_COPY || cause == MSHOT_CUT_OTHER_STACK || cause == MSHOT_CUT_RED_ZONE;
    if (is_of_copy && route == MSHOT_ROUTE_BPF)
        return "this route copies a stack only if the kernel lacks its rules, or if its thread "
               "waits";
    /* There, only a waiting thread's stack is copied, as it would be on any route. */
    if (is_of_copy && (route == MSHOT_ROUTE_SIGNAL || route == MSHOT_ROUTE_PROC))
        return NULL;
    return cut_words(cause)->advice;
}

static uint32_t outermost_function(const struct profile *profile, uint32_t stack)
{
    while (profile->stacks.items[stack].parent)
        stack = profile->stacks.items[stack].parent;
    uint32_t location = profile->stacks.items[stack].location;
    uint32_t count = profile->locations.items[location].line_count;
    return count ? profile_lines(profile, location)[count - 1].function : CUT_NO_FUNCTION;
}

static int compare_places(const void *left, const void *right)
{
    const struct cut_place *a = left, *b = right;
    return a->samples != b->samples     ? COMPARE(b->samples, a->samples)
           : a->function != b->function ? COMPARE(a->function, b->function)
                                        : COMPARE(a->cause, b->cause);
}

static uint64_t key_of(enum mshot_cut cause, uint32_t number)
{
    return (uint64_t)cause << 32 | number;
}

void cuts_init(struct cuts *cuts, const struct profile *profile, uint32_t event)
{
    CLEANUP(map_deinit) struct map by_stack = {0};
    CLEANUP(map_deinit) struct map places = {0};
    *cuts = (struct cuts){0};
    VEC_FOREACH(sample, &profile->samples) {
        if (sample->event != event || !(sample->flags & MSHOT_SAMPLE_TRUNCATED))
            continue;
        enum mshot_cut cause = cut_of(sample->flags);
        struct map_entry *known = map_insert(&by_stack, key_of(cause, sample->stack));
        if (!known->value) {
            uint32_t function = outermost_function(profile, sample->stack);
            struct map_entry *place = map_insert(&places, key_of(cause, function));
            if (!place->value) {
                VEC_PUSH(&cuts->places, (struct cut_place){cause, function, 0});
                place->value = cuts->places.count;
            }
            known->value = place->value;
        }
        cuts->places.items[known->value - 1].samples += profile_sample_count(profile, sample);
    }
    uint64_t unit = profile_count_unit(profile);
    VEC_FOREACH(place, &cuts->places) {
        cuts->samples[place->cause] += place->samples;
        place->samples = (place->samples + unit - 1) / unit;
    }
    for (size_t cause = 0; cause < MSHOT_CUT_CAUSES; cause++)
        cuts->samples[cause] = (cuts->samples[cause] + unit - 1) / unit;
    VEC_SORT(&cuts->places, compare_places);
}

void cuts_deinit(struct cuts *cuts)
{
    VEC_FREE(&cuts->places);
}
