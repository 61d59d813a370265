/* Looks into a dump's rings and chooses one. */
#include "formats/dump/choice.h"

#include "base/cleanup.h"
#include "base/units.h"
#include "formats/ring/reader.h"

enum {
    NEARLY_WHOLE_ONE_IN = 16, /* a dump is nearly whole if it lacks at most this share */
    MAX_LISTED = 8,
};

struct error *dump_inspect(const struct ring_scan *scan, const char *name,
                           struct dump_contents *contents)
{
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    TRY(ring_read(&profile, scan, &(struct ring_read_options){.name = name}));
    const struct profile_source *source = &VEC_LAST(&profile.sources);
    *contents = (struct dump_contents){
        .is_firmware = source->run.route == MSHOT_ROUTE_FIRMWARE,
        .build_id = profile.modules.items[source->first_module].description.build_id,
        .machine = source->run.machine,
        .samples = source->runs.count ? 0 : source->samples,
        .damaged_blocks = source->damaged_blocks,
        .damaged_samples = source->damaged_samples,
        .runs = source->runs.count,
    };
    VEC_FOREACH(run, &source->runs)
        contents->samples += run->samples;
    VEC_FOREACH(moment, &profile.moments)
        contents->crashed |= moment->type == MSHOT_RECORD_CRASH;
    return NULL;
}

static struct dump_contents contents_or_nothing(const struct dump_ring *ring)
{
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    struct dump_contents contents = {0};
    struct error *error = ring_scan_init(&scan, ring->bytes.data, ring->bytes.size);
    error_free(error ? error : dump_inspect(&scan, NULL, &contents));
    return contents;
}

/* A ring that the given ELF wrote ranks highest. Next, in a serial log, comes the newest dump that
 * is nearly whole, since a capture often stops in the middle of one. In memory, where earlier
 * firmware may have left blocks, it is a ring that has its header. After that the fullest wins.
 * Dumps are never merged, because the board may have lost power between two of them. */
static uint64_t rank_ring(const struct dump *dump, const struct dump_ring *ring, bool ran_this_elf)
{
    uint64_t rank = (uint64_t)ran_this_elf << 63, preferred = UINT64_C(1) << 62;
    if (dump->form == DUMP_SERIAL_LOG &&
        ring->missing_bytes <= ring->place.size / NEARLY_WHOLE_ONE_IN)
        return rank | preferred;
    return rank | (dump->form != DUMP_SERIAL_LOG && ring->place.size ? preferred : 0) |
           ring->bytes.size;
}

static size_t choose_ring(const struct dump *dump, const struct recovery_options *options,
                          const char *kind)
{
    AUTO_BUFFER struct buffer list = {0};
    size_t best = 0, count = dump->rings.count;
    uint64_t best_rank = 0;
    for (size_t i = 0; i < count; i++) {
        const struct dump_ring *ring = &dump->rings.items[i];
        struct dump_contents contents = contents_or_nothing(ring);
        bool ours = options->elf && build_id_equal(&contents.build_id, &options->elf->build_id);
        uint64_t rank = rank_ring(dump, ring, ours);
        if (rank >= best_rank) {
            best_rank = rank;
            best = i;
        }
        if (count - i > MAX_LISTED)
            continue;
        buffer_format(&list, "\n  %zu: %s sample%s%s%s", i + 1, units_count(contents.samples).text,
                      dump_plural(contents.samples), contents.crashed ? " and a crash" : "",
                      options->elf && !ours ? ", of another build" : "");
        if (ring->missing_bytes && contents.is_firmware)
            buffer_format(&list, ", %s missing", units_size(ring->missing_bytes).text);
    }
    notify(options->notifier, "%s holds %zu %ss; taking number %zu (--pick N takes another)%s",
           options->name, count, kind, best + 1, buffer_text(&list));
    return best;
}

struct error *dump_take_ring(const struct dump *dump, const struct recovery_options *options,
                             const struct dump_ring **ring)
{
    size_t count = dump->rings.count;
    const char *kind = dump->form == DUMP_SERIAL_LOG ? "dump" : "ring";
    if (options->pick > count)
        return error_usage("--pick %zu: %s holds only %zu %s%s", options->pick, options->name,
                           count, kind, dump_plural(count));
    *ring = dump->rings.items;
    if (count > 1)
        *ring += options->pick ? options->pick - 1 : choose_ring(dump, options, kind);
    return NULL;
}
