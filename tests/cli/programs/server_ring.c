/* Writes the recording of a made-up server, which begins on 2026-03-01 at 15:00 UTC, or at
 * the Unix time $START.
 * Usage: server_ring OUT SAMPLES SECONDS [STACKS]
 *
 * The samples are spread evenly. In the seventh tenth of the time, every other one is of the
 * process `backup` in compress(). The rest are of eight threads of `server`, in 2,000 stacks unless
 * STACKS is given. Times, weights and CPUs vary as those of a real machine do. */
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/units.h"
#include "formats/ring/writer.h"
#include "tests/support/random.h"

enum {
    THREADS = 8,
    FUNCTIONS = 1000,
    SYMBOL_BYTES = 64,
    SHARED_DEPTH = 8,
    DEPTH = 12,
    BRANCHES = 7,
    CPUS = 8,
    WEIGHT_JITTER = 16,
};

static struct ring_module module = {.description = {.path = "[jit]", .kind = MSHOT_MODULE_JIT}};
static struct ring_symbol symbols[FUNCTIONS];
static struct ring_thread threads[THREADS], backup = {.pid = 200, .tid = 200, "backup", "backup"};

static void check(struct error *error)
{
    if (error) {
        fprintf(stderr, "server_ring: %s\n", error->message);
        exit(1);
    }
}

static struct ring_frame frame_of(size_t function)
{
    return (struct ring_frame){&module, &symbols[function], symbols[function].start};
}

/* Below the frames that all stacks share, the digits of its number choose its calls. */
static void make_stack(uint64_t number, struct ring_frame *frames)
{
    size_t function = 0;
    for (size_t depth = 0; depth < DEPTH; depth++) {
        uint64_t choice = depth < SHARED_DEPTH ? 0 : depth + 1 < DEPTH ? number % BRANCHES : number;
        number /= depth < SHARED_DEPTH ? 1 : BRANCHES;
        function = 1 + (function * BRANCHES + choice) % (FUNCTIONS - 1);
        frames[DEPTH - 1 - depth] = frame_of(function);
    }
}

int main(int argc, char **argv)
{
    uint64_t samples, length_ns, stacks = 2000, seed = 1, start = 1772377200;
    if ((getenv("START") && !units_parse_count(getenv("START"), &start)) || argc < 4 ||
        !units_parse_count(argv[2], &samples) || !samples ||
        !units_parse_duration(argv[3], &length_ns) ||
        (argc > 4 && !units_parse_count(argv[4], &stacks)))
        check(error_new("usage: server_ring OUT SAMPLES SECONDS [STACKS]"));
    for (size_t i = 0; i < FUNCTIONS; i++)
        symbols[i] = (struct ring_symbol){.name = i ? alloc_format("handle_%zu", i) : "compress",
                                          .start = (i + 1) * SYMBOL_BYTES,
                                          .size = SYMBOL_BYTES};
    for (uint32_t i = 0; i < THREADS; i++)
        threads[i] = (struct ring_thread){.pid = 100, .tid = 100 + i, "worker", "server"};

    uint64_t step_ns = length_ns / samples;
    struct event_description clock = {.name = "cpu-clock", .flags = MSHOT_EVENT_IS_TIME};
    struct ring_writer *writer;
    check(ring_writer_open(&(struct ring_options){.path = argv[1],
                                                  .run = {.route = MSHOT_ROUTE_PERF,
                                                          .start_unix_ns = start * NS_PER_SECOND},
                                                  .events = &clock,
                                                  .event_count = 1},
                           &writer));
    for (uint64_t i = 0; i < samples; i++) {
        struct ring_frame frames[DEPTH];
        struct ring_sample sample = {
            .time_ns = i * step_ns + random_below(&seed, step_ns / 128 + 1),
            .thread = &threads[random_below(&seed, THREADS)],
            .weight = step_ns + random_below(&seed, WEIGHT_JITTER),
            .frames = frames,
            .depth = DEPTH,
            .has_cpu = true,
            .cpu = (uint32_t)random_below(&seed, CPUS),
        };
        make_stack(random_below(&seed, stacks), frames);
        if (i * 10 / samples == 6 && i % 2) {
            sample.thread = &backup;
            frames[0] = frame_of(0);
        }
        check(ring_writer_add_sample(writer, &sample));
    }
    check(ring_writer_close(writer, NULL));
    return 0;
}
