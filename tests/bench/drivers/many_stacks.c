/* Writes a recording of a million samples in 100,000 distinct stacks, on eight threads.
 * Usage: many_stacks bushy|scattered OUT
 *
 * Bushy stacks branch off earlier ones near their ends, as a program's do. Scattered ones share
 * almost nothing. The first make the smallest SVG to beat, and the second the most frames. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "formats/ring/writer.h"
#include "tests/support/random.h"

#define SAMPLES      1000000
#define STACKS       100000
#define FUNCTIONS    5000
#define THREADS      8
#define MAX_DEPTH    32
#define SYMBOL_BYTES 64
#define JITTER_NS    30000

struct stack {
    uint16_t depth, functions[MAX_DEPTH]; /* outermost first */
};

static struct ring_module module = {.description = {.path = "[jit]", .kind = MSHOT_MODULE_JIT}};
static struct ring_symbol symbols[FUNCTIONS];
static struct ring_thread threads[THREADS];
static struct stack stacks[STACKS];
static uint64_t seed = 1;

static void check(struct error *error)
{
    if (error) {
        fprintf(stderr, "many_stacks: %s\n", error->message);
        exit(1);
    }
}

static void make_stack(size_t number, bool bushy)
{
    struct stack *stack = &stacks[number];
    size_t more = 8 + random_below(&seed, MAX_DEPTH - 8);
    if (bushy && number) {
        *stack = stacks[random_below(&seed, number)];
        stack->depth -= (uint16_t)random_below(&seed, MIN_OF(stack->depth, 5));
        stack->depth = MIN_OF(stack->depth, MAX_DEPTH - 4);
        more = 2 + random_below(&seed, 3);
    }
    while (more--)
        stack->functions[stack->depth++] = (uint16_t)random_below(&seed, FUNCTIONS);
}

static void add_sample(struct ring_writer *writer, size_t number)
{
    /* Every stack occurs, and the rest is spread evenly, which is the hardest to compress. */
    bool tours = number % (SAMPLES / STACKS) == 0;
    const struct stack *stack =
        &stacks[tours ? number / (SAMPLES / STACKS) : random_below(&seed, STACKS)];
    struct ring_frame frames[MAX_DEPTH];
    for (size_t i = 0; i < stack->depth; i++) {
        struct ring_symbol *symbol = &symbols[stack->functions[stack->depth - 1 - i]];
        frames[i] = (struct ring_frame){&module, symbol, symbol->start};
    }
    struct ring_sample sample = {
        .time_ns = number / THREADS * NS_PER_MS + random_below(&seed, JITTER_NS),
        .thread = &threads[number % THREADS],
        .frames = frames,
        .depth = stack->depth,
    };
    check(ring_writer_add_sample(writer, &sample));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        check(error_new("usage: many_stacks bushy|scattered OUT"));
    for (size_t i = 0; i < FUNCTIONS; i++)
        symbols[i] = (struct ring_symbol){alloc_format("unit%zu::function_%zu", i % 97, i),
                                          (i + 1) * SYMBOL_BYTES, .size = SYMBOL_BYTES};
    for (uint32_t i = 0; i < THREADS; i++)
        threads[i] = (struct ring_thread){1, 1 + i, "worker", "server", {0}, NULL};
    for (size_t i = 0; i < STACKS; i++)
        make_stack(i, strcmp(argv[1], "bushy") == 0);

    struct event_description clock = {
        .name = "cpu-clock", .period = NS_PER_MS, .flags = MSHOT_EVENT_IS_TIME};
    struct ring_writer *writer;
    check(ring_writer_open(
        &(struct ring_options){.path = argv[2], .events = &clock, .event_count = 1}, &writer));
    for (size_t i = 0; i < SAMPLES; i++)
        add_sample(writer, i);
    check(ring_writer_close(writer, NULL));
    return 0;
}
