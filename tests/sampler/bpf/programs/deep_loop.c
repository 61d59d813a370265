/* Spins at the bottom of a recursion: deep_loop FRAMES KIB MILLISECONDS [signal]
 *
 * It watches the clock as it spins, and prints how many interruptions it saw and their median
 * length in nanoseconds. While it is sampled, that is the time that a sample takes from it. */
#include <alloca.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define APART       __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

enum {
    STEP_NS = 10,
    SHORTEST_NS = 1500,
    LONGEST_NS = 400000,
    ROUNDS_PER_CHECK = 20000,
    FRAME_BYTES = 384,
};

static unsigned gaps[LONGEST_NS / STEP_NS];
static uint64_t wanted_ns;

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

APART static void spin(int signal)
{
    while (read_ns(CLOCK_THREAD_CPUTIME_ID) < wanted_ns) {
        uint64_t before = read_ns(CLOCK_MONOTONIC);
        for (int round = 0; round < ROUNDS_PER_CHECK; round++) {
            uint64_t now = read_ns(CLOCK_MONOTONIC), gap = now - before;
            if (gap >= SHORTEST_NS && gap < LONGEST_NS)
                gaps[gap / STEP_NS]++;
            before = now;
        }
    }
    KEEP(signal);
}

APART static void descend(int frames, int in_handler)
{
    char used[FRAME_BYTES];
    KEEP(used);
    if (frames > 1)
        descend(frames - 1, in_handler);
    else if (in_handler)
        raise(SIGUSR1);
    else
        spin(0);
    KEEP(used);
}

static void print_gaps(void)
{
    unsigned count = 0, median = 0;
    for (size_t i = 0; i < LONGEST_NS / STEP_NS; i++)
        count += gaps[i];
    for (unsigned below = 0; below < count / 2; median++)
        below += gaps[median];
    printf("%u %u\n", count, median * STEP_NS);
}

int main(int count, char **arguments)
{
    if (count < 4)
        return 2;
    int frames = atoi(arguments[1]);
    long rest = atol(arguments[2]) * 1024 - (long)frames * FRAME_BYTES;
    wanted_ns = strtoull(arguments[3], NULL, 10) * 1000000;
    signal(SIGUSR1, spin);
    KEEP(alloca(rest > 0 ? rest : 1));
    descend(frames, count > 4);
    print_gaps();
}
