/* Makes a long recording from a short one by storing its samples over and over.
 * Usage: replay INPUT OUTPUT SAMPLES */
#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "formats/ring/reader.h"
#include "formats/ring/writer.h"

struct replay {
    struct profile profile;
    struct ring_module *modules;
    struct ring_symbol *symbols; /* by function */
    struct ring_thread *threads;
    struct ring_frame frames[MSHOT_MAX_DEPTH];
};

static struct error *load(struct replay *replay, const char *path)
{
    struct profile *profile = &replay->profile;
    AUTO_BUFFER struct buffer bytes = {0};
    CLEANUP(ring_scan_deinit) struct ring_scan scan = {0};
    profile_init(profile);
    TRY(file_read(path, SIZE_MAX, &bytes));
    TRY(ring_scan_init(&scan, bytes.data, bytes.size));
    TRY(ring_read(profile, &scan, &(struct ring_read_options){0}));

    replay->modules = alloc_zeroed(profile->modules.count, sizeof *replay->modules);
    replay->symbols = alloc_zeroed(profile->functions.count, sizeof *replay->symbols);
    replay->threads = alloc_zeroed(profile->threads.count, sizeof *replay->threads);
    for (size_t i = 0; i < profile->modules.count; i++)
        replay->modules[i].description = profile->modules.items[i].description;
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        replay->threads[i] = (struct ring_thread){thread->pid,          thread->tid, thread->name,
                                                  thread->process_name, {0},         NULL};
    }
    /* A symbol spans the addresses that were seen in it. */
    VEC_FOREACH(location, &profile->locations) {
        if (!location->symbol || location == profile->locations.items)
            continue;
        struct ring_symbol *symbol = &replay->symbols[location->symbol];
        uint64_t end = MAX_OF(symbol->start + symbol->size, location->address + 1);
        symbol->start = symbol->name ? MIN_OF(symbol->start, location->address) : location->address;
        symbol->size = end - symbol->start;
        symbol->name = profile->functions.items[location->symbol].name;
    }
    return profile->samples.count ? NULL : error_new("%s holds no samples", path);
}

static struct error *store(struct replay *replay, struct ring_writer *writer, uint64_t number)
{
    const struct profile *profile = &replay->profile;
    const struct profile_sample *old = &profile->samples.items[number % profile->samples.count];
    struct ring_sample sample = {
        .time_ns =
            old->time_ns + number / profile->samples.count * VEC_LAST(&profile->samples).time_ns,
        .thread = &replay->threads[old->thread],
        .event = old->event,
        .flags = old->flags,
        .weight = old->weight,
        .frames = replay->frames,
    };
    for (uint32_t stack = old->stack; stack; stack = profile->stacks.items[stack].parent) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        replay->frames[sample.depth++] = (struct ring_frame){
            location->module ? &replay->modules[location->module] : NULL,
            location->symbol ? &replay->symbols[location->symbol] : NULL, location->address};
    }
    return ring_writer_add_sample(writer, &sample);
}

static struct error *run(const char *input, const char *output, uint64_t count)
{
    static struct replay replay;
    TRY(load(&replay, input));
    struct ring_writer *writer;
    TRY(ring_writer_open(&(struct ring_options){.path = output,
                                                .run = replay.profile.sources.items[0].run,
                                                .events = replay.profile.events.items,
                                                .event_count = replay.profile.events.count},
                         &writer));
    for (uint64_t number = 0; number < count; number++)
        TRY(store(&replay, writer, number));
    return ring_writer_close(writer, NULL);
}

int main(int argc, char **argv)
{
    struct error *error = argc == 4 ? run(argv[1], argv[2], strtoull(argv[3], NULL, 10))
                                    : error_new("usage: replay INPUT OUTPUT SAMPLES");
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
