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

static bool is_series(const struct dump *dump)
{
    return dump->form == DUMP_SERIAL_LOG || dump->form == DUMP_ZEPHYR || dump->files > 1;
}

static const char *kind_of(const struct dump *dump)
{
    return is_series(dump) ? "dump" : "ring";
}

struct elf_file *dump_matching_elf(const struct recovery_options *options,
                                   const struct build_id *id)
{
    for (size_t i = 0; i < options->elf_count; i++)
        if (build_id_equal(id, &options->elves[i]->build_id))
            return options->elves[i];
    return NULL;
}

/* A ring that a given ELF wrote ranks highest. Next, in a log, comes the newest dump that is nearly
 * whole, since a capture often stops in the middle of one. In memory, where earlier firmware may
 * have left blocks, it is a ring that has its header. After that the fullest wins. */
static uint64_t rank_ring(const struct dump *dump, const struct dump_ring *ring, bool ran_this_elf)
{
    uint64_t rank = (uint64_t)ran_this_elf << 63, preferred = UINT64_C(1) << 62;
    if (is_series(dump) && ring->missing_bytes <= ring->place.size / NEARLY_WHOLE_ONE_IN)
        return rank | preferred;
    return rank | (!is_series(dump) && ring->place.size ? preferred : 0) | ring->bytes.size;
}

struct error *dump_take_ring(const struct dump *dump, const struct recovery_options *options,
                             const struct dump_ring **chosen)
{
    size_t count = dump->rings.count;
    if (options->pick > count)
        return error_usage("--pick %zu: %s holds only %zu %s%s", options->pick, options->name,
                           count, kind_of(dump), dump_plural(count));
    *chosen = &dump->rings.items[options->pick ? options->pick - 1 : 0];
    if (options->pick || count == 1)
        return NULL;
    uint64_t best_rank = 0;
    VEC_FOREACH(ring, &dump->rings) {
        struct dump_contents contents = contents_or_nothing(ring);
        uint64_t rank = rank_ring(dump, ring, dump_matching_elf(options, &contents.build_id));
        if (rank >= best_rank) {
            best_rank = rank;
            *chosen = ring;
        }
    }
    return NULL;
}

static void list_newest(const struct dump *dump, const struct recovery_options *options,
                        struct buffer *list)
{
    size_t count = dump->rings.count;
    for (size_t i = count - MIN_OF(count, MAX_LISTED); i < count; i++) {
        const struct dump_ring *ring = &dump->rings.items[i];
        struct dump_contents contents = contents_or_nothing(ring);
        bool is_foreign = options->elf_count && contents.build_id.size &&
                          !dump_matching_elf(options, &contents.build_id);
        buffer_format(list, "\n  %zu: %s sample%s%s%s", i + 1, units_count(contents.samples).text,
                      dump_plural(contents.samples), contents.crashed ? " and a crash" : "",
                      is_foreign ? ", of another build" : "");
        if (ring->missing_bytes && contents.is_firmware)
            buffer_format(list, ", %s missing", units_size(ring->missing_bytes).text);
    }
}

void dump_tell_choice(const struct dump *dump, const struct recovery_options *options,
                      const struct dump_ring *chosen, size_t joined)
{
    size_t count = dump->rings.count, number = (size_t)(chosen - dump->rings.items) + 1;
    if (options->pick || joined == count)
        return;
    AUTO_BUFFER struct buffer list = {0};
    list_newest(dump, options, &list);
    if (joined == 1)
        notify(options->notifier, "%s holds %zu %ss; taking number %zu (--pick N takes another)%s",
               options->name, count, kind_of(dump), number, buffer_text(&list));
    else
        notify(
            options->notifier,
            "%s holds %zu %ss; taking number %zu and %zu that go with it\n"
            "  the others are of another power-on, build or board: --pick N --join takes those%s",
            options->name, count, kind_of(dump), number, joined - 1, buffer_text(&list));
}
