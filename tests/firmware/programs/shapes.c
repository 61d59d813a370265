/* Functions with every shape of frame, short enough that samples land on each instruction. The
 * test knows who may call whom. */
#include <stdarg.h>

#include "examples/firmware/common/board.h"
#include "examples/firmware/common/scheduler.h"

#define RETURN_HERE() __asm__ volatile("" ::: "memory")

#ifdef FIXED_FRAMES
#define VARYING_ARRAY                                                                              \
    (unsigned[])                                                                                   \
    {                                                                                              \
        zero, 0                                                                                    \
    }
#else
#define VARYING_ARRAY __builtin_alloca(zero + 8)
#endif

static volatile unsigned sink, zero;

static NOT_INLINED unsigned leaf(unsigned value)
{
    return value * 3 + zero;
}

static NOT_INLINED unsigned leaf_with_frame(unsigned value)
{
    volatile unsigned local[3];
    local[value % 2] = value;
    return local[value % 2];
}

static NOT_INLINED unsigned early_return(unsigned value)
{
    if (value & 1)
        return 7;
    return leaf(value) + value;
}

static NOT_INLINED unsigned tail_caller(unsigned value)
{
    return leaf_with_frame(leaf(value) + value);
}

static NOT_INLINED unsigned variadic(unsigned count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    unsigned sum = leaf(va_arg(arguments, unsigned));
    va_end(arguments);
    return sum + count;
}

static NOT_INLINED unsigned large_frame(unsigned value)
{
    volatile unsigned local[150];
    local[value % 2] = leaf(value);
    return local[value % 2];
}

static NOT_INLINED unsigned many_registers(unsigned value)
{
    unsigned a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;
    return (((((leaf(value) ^ a) + b) * c ^ d) + e) * f) ^ g;
}

static NOT_INLINED unsigned floating(unsigned value)
{
#if defined(__arm__) && defined(__ARM_FP)
    float kept = (float)sink;
    return (unsigned)(kept * (float)leaf(value));
#else
    return leaf(value) + 1;
#endif
}

static NOT_INLINED unsigned varying_frame(unsigned value)
{
    volatile unsigned *local = VARYING_ARRAY;
    local[0] = many_registers(value);
    return local[0];
}

static NOT_INLINED unsigned dispatch(unsigned value)
{
    volatile unsigned *local = VARYING_ARRAY;
    local[0] = early_return(value) + tail_caller(value) + variadic(1, value) + large_frame(value) +
               floating(value) + varying_frame(value);
    return local[0];
}

static NOT_INLINED void exercise(void)
{
    for (unsigned i = 0; i < 400; i++)
        sink = dispatch(i);
    RETURN_HERE();
}

static void task(void)
{
    while (samples_taken < 1500) {
        exercise();
        mshot_idle();
    }
    mshot_pause();
    board_halt();
}

int main(void)
{
    board_init();
    mshot_start(board_reset_reason());
    scheduler_add("shapes", task);
    board_start_sampling();
    scheduler_start();
}
