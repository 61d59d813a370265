/* For counting a sample's instructions: every stack has DEPTH frames, and shares none but the
 * outermost with the one before. */
#include "examples/firmware/common/board.h"
#include "examples/firmware/common/scheduler.h"

#ifndef DEPTH
#define DEPTH 4
#endif

enum {
    FRAMES_UP_TO_MAIN = 3
};

#define DEFINE_DESCENT(name)                                                                       \
    static NOT_INLINED void name(unsigned depth, uint32_t samples)                                 \
    {                                                                                              \
        if (depth > 1)                                                                             \
            name(depth - 1, samples);                                                              \
        while (samples_taken == samples)                                                           \
            continue;                                                                              \
    }

DEFINE_DESCENT(descend_left)
DEFINE_DESCENT(descend_right)

int main(void)
{
    board_init();
    mshot_start(board_reset_reason());
#ifdef IN_A_TASK
    scheduler_add("sensor", NULL);
    scheduler_switch(NULL); /* the hook now names that task */
#endif
    board_start_sampling();
    for (;;) {
        descend_left(DEPTH - FRAMES_UP_TO_MAIN, samples_taken);
        descend_right(DEPTH - FRAMES_UP_TO_MAIN, samples_taken);
    }
}
