/* Spends 60%, 30% and 10% of its work in three known call paths: main;path_60;spin and so on.
 * Usage: shares [MILLISECONDS OF CPU TIME] */
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noinline))

static volatile unsigned long sink;

KEEP void spin(unsigned long steps)
{
    unsigned long value = sink;
    while (steps--) {
        value = value * 6364136223846793005u + 1;
        __asm__ volatile("" : "+r"(value));
    }
    sink = value;
}

/* The store after each call keeps it from becoming a jump. */
KEEP void path_60(unsigned long unit)
{
    spin(6 * unit);
    sink = 60;
}

KEEP void path_30(unsigned long unit)
{
    spin(3 * unit);
    sink = 30;
}

KEEP void path_10(unsigned long unit)
{
    spin(unit);
    sink = 10;
}

int main(int argc, char **argv)
{
    clock_t end = clock() + (argc > 1 ? atol(argv[1]) : 1000) * (CLOCKS_PER_SEC / 1000);
    /* A round spans many samples and its length varies, so it cannot fall in step with them. */
    for (unsigned long round = 0; clock() < end; round++) {
        unsigned long unit = 1000000 + round * 377777 % 1000000;
        path_60(unit);
        path_30(unit);
        path_10(unit);
    }
    return 0;
}
