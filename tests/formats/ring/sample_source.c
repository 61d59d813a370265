/* Seeded samples to write, and the check that a profile holds nothing but them. */
#include "tests/formats/ring/sample_source.h"

#include "base/file.h"
#include "base/units.h"
#include "tests/support/random.h"

enum {
    DEEPEST = 24,
    PERIOD = 1000
};

static const struct event_description events[] = {{.name = "cycles", .period = PERIOD},
                                                  {.name = "cache-misses"}};
static struct ring_module modules[] = {
    {.description = {.path = "/bin/t", .build_id = {3, {1, 2, 3}}}},
    {.description = {.path = "/lib dir 3.1/libt.so",
                     .kind = MSHOT_MODULE_LIBRARY,
                     .file_bytes = 9}},
    {.description = {.path = "[kernel]", .kind = MSHOT_MODULE_KERNEL}},
};
static struct ring_symbol schedule = {
    .name = "schedule", .start = 0xffffffff81000000, .size = 0x1000};
static struct ring_thread threads[] = {
    {.pid = 7, .tid = 7, .name = "t", .process_name = "t"},
    {.pid = 7, .tid = 8, .name = "[io 0]", .process_name = "t"},
};

struct numbered {
    struct ring_sample sample;
    struct ring_frame frames[DEEPEST], precise, data;
};

static struct ring_frame random_frame(uint64_t *seed, size_t level)
{
    uint64_t kind = random_below(seed, 40);
    if (kind == 0)
        return (struct ring_frame){&modules[2], &schedule, schedule.start + random_below(seed, 64)};
    if (kind == 1)
        return (struct ring_frame){NULL, NULL, 0x7f0000000000 + random_below(seed, 1 << 20)};
    return (struct ring_frame){&modules[level / 4 % 2], NULL,
                               0x1000 * (level + 1) + random_below(seed, kind < 6 ? 900 : 2)};
}

static void make_sample(uint64_t number, struct numbered *made)
{
    uint64_t seed = number * 1000003;
    struct ring_sample *sample = &made->sample;
    *sample = (struct ring_sample){.time_ns = number * NS_PER_MS, .frames = made->frames};
    sample->thread = &threads[random_below(&seed, 2)];
    sample->event = random_below(&seed, 8) == 0;
    sample->weight =
        sample->event ? 1 + (random_next(&seed) >> random_below(&seed, 64) >> 1) : PERIOD;
    sample->flags = random_below(&seed, 16) == 0 ? MSHOT_SAMPLE_TRUNCATED : 0;
    sample->depth = random_below(&seed, DEEPEST);
    for (size_t level = 0; level < sample->depth; level++)
        made->frames[sample->depth - 1 - level] = random_frame(&seed, level);
    if (sample->event) {
        made->precise = random_frame(&seed, 3);
        made->data = random_frame(&seed, 50);
        sample->precise_pc = &made->precise;
        sample->data_address = &made->data;
        sample->has_cpu = true;
        sample->cpu = (uint32_t)random_below(&seed, 300);
    }
}

struct ring_options ring_options_for(const char *path, uint64_t capacity)
{
    scratch();
    return (struct ring_options){
        .path = path,
        .capacity = capacity,
        .run = {.route = MSHOT_ROUTE_PERF, .start_unix_ns = NS_PER_SECOND},
        .events = events,
        .event_count = COUNT_OF(events),
    };
}

struct ring_writer *open_ring(const char *path, uint64_t capacity)
{
    struct ring_writer *writer;
    struct ring_options options = ring_options_for(path, capacity);
    assert_ok(ring_writer_open(&options, &writer));
    return writer;
}

static struct error *add_without_flush(struct ring_writer *writer, uint64_t number)
{
    struct numbered made;
    make_sample(number, &made);
    return ring_writer_add_sample(writer, &made.sample);
}

struct error *add_numbered_sample(struct ring_writer *writer, uint64_t number)
{
    TRY(add_without_flush(writer, number));
    return ring_writer_flush(writer);
}

void add_samples(struct ring_writer *writer, uint64_t first, uint64_t count)
{
    struct error *error = NULL;
    for (uint64_t number = first; !error && number < first + count; number++)
        error = add_without_flush(writer, number);
    assert_ok(error);
    assert_ok(ring_writer_flush(writer));
}

struct buffer load_file(const char *path)
{
    struct buffer bytes = {0};
    assert_ok(file_read(path, SIZE_MAX, &bytes));
    return bytes;
}

struct buffer make_recording(uint64_t capacity, uint64_t count)
{
    struct ring_writer *writer = open_ring("made.mshot", capacity);
    add_samples(writer, 0, count);
    assert_ok(ring_writer_close(writer, NULL));
    return load_file("made.mshot");
}

static bool same_frame(const struct profile *profile, uint32_t number,
                       const struct ring_frame *frame)
{
    const struct profile_location *location = &profile->locations.items[number];
    const char *path = profile->modules.items[location->module].description.path;
    return location->address == frame->address &&
           strcmp(path, frame->module ? frame->module->description.path : "[unknown]") == 0 &&
           strcmp(profile->functions.items[location->symbol].name,
                  frame->symbol ? "schedule_[k]" : "") == 0;
}

static bool was_written(const struct profile *profile, const struct profile_sample *read)
{
    struct numbered made;
    make_sample(read->time_ns / NS_PER_MS, &made);
    const struct ring_sample *sample = &made.sample;
    const struct profile_thread *thread = &profile->threads.items[read->thread];
    const struct profile_extra *extra = &profile->extras.items[read->extra];
    bool same = read->time_ns == sample->time_ns && read->weight == sample->weight &&
                read->flags == sample->flags && thread->tid == sample->thread->tid &&
                strcmp(thread->name, sample->thread->name) == 0 &&
                strcmp(profile->events.items[read->event].name, events[sample->event].name) == 0;
    if (sample->event)
        same = same && extra->cpu == (int32_t)sample->cpu &&
               same_frame(profile, extra->precise_location, &made.precise) &&
               same_frame(profile, extra->data_location, &made.data);
    uint32_t stack = read->stack;
    for (size_t i = 0; same && i < sample->depth; i++, stack = profile->stacks.items[stack].parent)
        same = stack && same_frame(profile, profile->stacks.items[stack].location, &made.frames[i]);
    return same && !stack;
}

struct read_back verify_profile(const struct profile *profile)
{
    struct read_back result = {0};
    VEC_FOREACH(sample, &profile->samples) {
        bool in_order = sample == profile->samples.items || sample[-1].time_ns < sample->time_ns;
        if (!in_order || !was_written(profile, sample))
            cr_assert_fail("sample %zu was never written",
                           (size_t)(sample - profile->samples.items));
    }
    result.source = profile->sources.items[0];
    if (profile->samples.count) {
        result.first = profile->samples.items[0].time_ns / NS_PER_MS;
        result.last = VEC_LAST(&profile->samples).time_ns / NS_PER_MS;
    }
    return result;
}

struct read_back read_and_verify(const void *bytes, size_t size)
{
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    struct error *error = ring_scan_init(&scan, bytes, size);
    if (!error)
        error = ring_read(&profile, &scan, &(struct ring_read_options){0});
    error_free(error);
    return error ? (struct read_back){0} : verify_profile(&profile);
}
