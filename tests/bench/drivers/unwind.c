/* Copies the stacks of a command, then times warm walks of the copies by our rules and by
 * libunwind. Prints one row of a table: unwind LABEL COMMAND... */
#include <stdio.h>
#include <time.h>

#include "tests/unwind/support/tracee.h"

#define MAX_COPIES 400
#define BATCH      50
#define ROUNDS     15

static struct tracee tracee;
static struct stack_copy copies[MAX_COPIES];
static size_t copy_count;

static size_t walk_with_rules(const struct stack_copy *copy)
{
    static struct unwind_frame frames[TRACEE_MAX_DEPTH];
    return unwind_walk(&tracee.space, &copy->registers, &copy->stack, frames, COUNT_OF(frames))
        .depth;
}

static size_t walk_with_libunwind(const struct stack_copy *copy)
{
    static uint64_t pcs[TRACEE_MAX_DEPTH];
    return tracee_walk_with_libunwind(&tracee, copy, pcs, COUNT_OF(pcs));
}

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* A batch is walked once before it is timed, and is small enough to stay in the processor's caches.
 * All the copies together are not, and we would be timing the memory. */
static double ns_per_frame(size_t (*walk)(const struct stack_copy *), size_t *frames)
{
    double total = 0;
    *frames = 0;
    for (size_t first = 0; first < copy_count; first += BATCH) {
        size_t end = MIN_OF(first + BATCH, copy_count);
        for (size_t i = first; i < end; i++)
            walk(&copies[i]);
        double start = cpu_ns();
        for (size_t i = first; i < end; i++)
            *frames += walk(&copies[i]);
        total += cpu_ns() - start;
    }
    return total / (double)*frames;
}

int main(int count, const char **arguments)
{
    if (count < 3 || !tracee_start(&tracee, arguments + 2)) {
        fprintf(stderr, "cannot trace the command\n");
        return 1;
    }
    while (copy_count < MAX_COPIES && tracee_run_for(&tracee, 2000)) {
        struct stack_copy copy = tracee_copy_stack(&tracee, 1 << 20);
        if (walk_with_rules(&copy) == walk_with_libunwind(&copy))
            copies[copy_count++] = copy;
    }
    tracee_kill(&tracee);

    double ours = 1e9, theirs = 1e9;
    size_t frames = 0;
    for (int round = 0; round < ROUNDS && copy_count; round++) {
        double time = ns_per_frame(walk_with_rules, &frames);
        ours = MIN_OF(ours, time);
        time = ns_per_frame(walk_with_libunwind, &frames);
        theirs = MIN_OF(theirs, time);
    }
    printf("| %s | %.1f | %.1f ns | %.0f ns | %.0f times | 20 times |\n", arguments[1],
           (double)frames / (double)copy_count, ours, theirs, theirs / ours);
    return copy_count == 0;
}
