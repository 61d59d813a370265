/* growing STEPS PERCENT: four functions take 30%, 35%, 25% and 10% of the steps, in turns. The
 * first does PERCENT of its usual work. */
#include <stdint.h>
#include <stdlib.h>

#define TURNS 40

static volatile uint64_t sink;

#define WORKER(name, seed)                                                                         \
    __attribute__((noinline)) static void name(uint64_t steps)                                     \
    {                                                                                              \
        uint64_t state = sink + (seed);                                                            \
        while (steps--)                                                                            \
            state = (state ^ state >> 29) * 0x9e3779b97f4a7c15;                                    \
        sink = state;                                                                              \
    }

WORKER(parse, 1)
WORKER(layout, 2)
WORKER(paint, 3)
WORKER(save, 4)

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t hundredth = strtoull(argv[1], NULL, 10) / TURNS / 100;
    uint64_t percent = strtoull(argv[2], NULL, 10);
    for (int turn = 0; turn < TURNS; turn++) {
        parse(30 * hundredth * percent / 100);
        layout(35 * hundredth);
        paint(25 * hundredth);
        save(10 * hundredth);
    }
    return 0;
}
