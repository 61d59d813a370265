/* What a sample's flags say of the walk that gave its stack. */
#ifndef SAMPLER_ASSEMBLER_FREESTANDING_WALK_FLAGS_H
#define SAMPLER_ASSEMBLER_FREESTANDING_WALK_FLAGS_H

#include "formats/ring/freestanding/records.h"
#include "unwind/freestanding/walk.h"

static inline enum mshot_cut cut_by_status(enum unwind_status end)
{
    switch (end) {
    case UNWIND_TOO_DEEP:
        return MSHOT_CUT_DEPTH;
    case UNWIND_STACK_ENDED:
        return MSHOT_CUT_UNREADABLE;
    case UNWIND_NO_CFI:
        return MSHOT_CUT_NO_RULE;
    case UNWIND_LOST_REGISTER:
        return MSHOT_CUT_REGISTER;
    case UNWIND_SWITCHED_STACK:
        return MSHOT_CUT_SWITCHING;
    case UNWIND_CODE_CHANGED:
        return MSHOT_CUT_MAPPINGS;
    default:
        return MSHOT_CUT_BAD_STEP;
    }
}

static inline uint16_t walk_flags(const struct unwind_result *walk)
{
    return (walk->end == UNWIND_ROOT ? 0 : MSHOT_SAMPLE_CUT_BY(cut_by_status(walk->end))) |
           (walk->used_frame_pointer ? MSHOT_SAMPLE_FRAME_POINTER : 0) |
           (walk->used_instructions ? MSHOT_SAMPLE_BY_INSTRUCTIONS : 0);
}

#endif
