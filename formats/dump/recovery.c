/* Makes a recording of a dump. */
#include "formats/dump/recovery.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "formats/dump/advice.h"
#include "formats/dump/choice.h"
#include "formats/dump/join.h"
#include "formats/elf/cache.h"
#include "formats/ring/freestanding/lane.h"

enum {
    ANNEX_WRITER = RING_FIRST_ANNEX_WRITER + 0x80,
    NOTE_BYTES = 8 * MSHOT_MAX_NAME_BYTES,
    IMAGE_BYTES = 2 * MSHOT_MAX_NAME_BYTES,
};

/* A remark goes to the user now, and into the recording for whoever reads it later. */
static void PRINTF_LIKE(3, 4)
    remark(struct mshot_lane *annex, struct notifier *notifier, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    notify(notifier, "%s", text);
    mshot_lane_put_byte(annex, MSHOT_RECORD_NOTE);
    mshot_lane_put_text(annex, MSHOT_MOMENT_TEXT, text);
    mshot_lane_end_record(annex);
    mshot_lane_commit(annex);
}

static void tell_losses(const struct dump *dump, uint64_t missing_bytes,
                        const struct dump_contents *contents, struct mshot_lane *annex,
                        struct notifier *notifier)
{
    if (dump->newest_is_lost)
        remark(annex, notifier, "the log's last dump has no intact block; this is an earlier one");
    size_t earlier = dump->lost_dumps - dump->newest_is_lost;
    if (earlier)
        remark(annex, notifier,
               "nothing could be read of %s dump%s in the log, which may have held a crash",
               units_count(earlier).text, dump_plural(earlier));
    if (dump->gave_up)
        remark(annex, notifier, "the dump was so damaged that not all of it was searched");
    if (dump->bad_lines)
        notify(notifier, "skipped %s damaged line%s", units_count(dump->bad_lines).text,
               dump_plural(dump->bad_lines));
    if (missing_bytes)
        remark(annex, notifier,
               "the dump lacked %s byte%s of the ring; the newest samples or a crash "
               "may have been there",
               units_count(missing_bytes).text, dump_plural(missing_bytes));
    if (contents->damaged_blocks && contents->damaged_samples)
        notify(notifier, "lost %s damaged or missing block%s, with at least %s sample%s",
               units_count(contents->damaged_blocks).text, dump_plural(contents->damaged_blocks),
               units_count(contents->damaged_samples).text, dump_plural(contents->damaged_samples));
    else if (contents->damaged_blocks)
        notify(notifier, "lost %s damaged or missing block%s",
               units_count(contents->damaged_blocks).text, dump_plural(contents->damaged_blocks));
    if (contents->is_firmware && contents->damaged_blocks && !contents->crashed && !missing_bytes)
        remark(annex, notifier, "no crash was found, but one may have been in a damaged block");
}

static struct build_id_text id_or_none(const struct build_id *id)
{
    return id->size ? build_id_hex(id) : (struct build_id_text){"none"};
}

static struct error *check_elf(const struct dump_contents *contents, const struct elf_file *elf,
                               const struct recovery_options *options, struct mshot_lane *annex)
{
    if (contents->build_id.size ? build_id_equal(&contents->build_id, &elf->build_id)
                                : !contents->machine || contents->machine == elf->machine) {
        if (!contents->build_id.size)
            remark(annex, options->notifier, "%s, so nothing shows that %s is the one that ran",
                   contents->is_made_up
                       ? "the dump has no build ID"
                       : "the firmware stored no build ID (link with -Wl,--build-id)",
                   elf->path);
        return NULL;
    }
    if (!options->force)
        return error_hint(
            error_new("%s is not the firmware that ran\n"
                      "  build ID in the dump: %s\n"
                      "  build ID of the ELF:  %s",
                      elf->path, id_or_none(&contents->build_id).text,
                      id_or_none(&elf->build_id).text),
            "give the ELF of that build, or add --force to go on with names that may be wrong");
    remark(annex, options->notifier, "names may be wrong: build %s ran, and %s is build %s",
           id_or_none(&contents->build_id).text, elf->path, id_or_none(&elf->build_id).text);
    return NULL;
}

/* Readers find the ELF by its path if there is no cache, and in the cache if the file has been
 * rebuilt since. So both are stored. */
static void attach_elf(const struct elf_file *elf, bool is_main, struct mshot_lane *annex)
{
    AUTO_FREE char *absolute = realpath(elf->path, NULL);
    const char *path = absolute ? absolute : elf->path;
    struct build_cache *cache = build_cache_new();
    build_cache_store(cache, elf, path);
    build_cache_free(cache);

    mshot_lane_put_byte(annex, MSHOT_RECORD_MODULE);
    if (!is_main) {
        mshot_lane_put_number(annex, MSHOT_MODULE_SIZE, 1);
        mshot_lane_put_number(annex, MSHOT_MODULE_KIND, MSHOT_MODULE_LIBRARY);
    }
    mshot_lane_put_text(annex, MSHOT_MODULE_PATH, path);
    mshot_lane_put_bytes(annex, MSHOT_MODULE_BUILD_ID, elf->build_id.bytes, elf->build_id.size);
    mshot_lane_put_number(annex, MSHOT_MODULE_FILE_BYTES, elf->file_bytes);
    mshot_lane_put_number(annex, MSHOT_MODULE_FILE_MTIME_NS, elf->mtime_ns);
    mshot_lane_end_record(annex);
    mshot_lane_commit(annex);
}

static struct error *name_firmware(const struct dump_contents *contents,
                                   const struct recovery_options *options, struct mshot_lane *annex)
{
    if (options->elf_count && !contents->is_firmware) {
        notify(options->notifier, "this ring names its own files, so --elf is not used");
    } else if (options->elf_count) {
        const struct elf_file *firmware =
            contents->build_id.size ? dump_matching_elf(options, &contents->build_id) : NULL;
        firmware = firmware ? firmware : options->elves[0];
        TRY(check_elf(contents, firmware, options, annex));
        for (size_t i = 0; i < options->elf_count; i++)
            attach_elf(options->elves[i], options->elves[i] == firmware, annex);
    } else if (contents->is_firmware) {
        AUTO_ELF struct elf_file *cached = build_cache_open(
            &(struct module_description){.path = "", .build_id = contents->build_id});
        if (!cached && contents->is_made_up)
            return error_usage(
                "%s has only registers and memory: add --elf FIRMWARE to unwind them",
                options->name);
        if (!cached)
            notify(options->notifier,
                   "functions will have no names: add --elf FIRMWARE (build ID %s)",
                   id_or_none(&contents->build_id).text);
    }
    return NULL;
}

/* Not 0 if the dump is itself a recording that we made. */
static uint32_t next_annex_number(const struct ring_scan *scan)
{
    uint32_t next = 0;
    VEC_FOREACH(block, &scan->blocks) {
        if (block->writer == ANNEX_WRITER)
            next = block->sequence + 1;
    }
    return next;
}

static void join_deinit(struct dump_join *join)
{
    buffer_deinit(&join->bytes);
}

static struct error *choose_and_join(const struct dump *dump,
                                     const struct recovery_options *options, struct dump_join *join)
{
    const struct dump_ring *ring = NULL;
    TRY(dump_take_ring(dump, options, &ring));
    if (dump->rings.count > 1 && (!options->pick || options->joins)) {
        dump_join(join, dump, ring);
    } else {
        *join = (struct dump_join){.newest = ring, .joined = 1};
        buffer_append(&join->bytes, ring->bytes.data, ring->bytes.size);
    }
    dump_tell_choice(dump, options, ring, join->joined);
    return NULL;
}

struct error *recovery_make(struct recovery *recovery, const struct dump *dump,
                            const struct recovery_options *options)
{
    *recovery = (struct recovery){0};
    struct elf_file *elf = options->elf_count ? options->elves[0] : NULL;
    if (!dump->rings.count)
        return dump_explain_failure(dump, options->name, elf);
    CLEANUP(join_deinit) struct dump_join join = {0};
    TRY(choose_and_join(dump, options, &join));
    const struct dump_ring *ring = join.newest;
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    TRY(ring_scan_init(&scan, join.bytes.data, join.bytes.size));
    struct dump_contents contents;
    TRY(dump_inspect(&scan, options->name, &contents));
    contents.is_made_up = ring->is_made_up;

    size_t annex_bytes = NOTE_BYTES + options->elf_count * IMAGE_BYTES;
    AUTO_FREE void *annex_memory = alloc_zeroed(1, annex_bytes);
    struct mshot_lane annex;
    uint32_t annex_number = next_annex_number(&scan);
    mshot_lane_open(&annex, annex_memory, annex_bytes, scan.ring_id, ANNEX_WRITER, annex_number);
    TRY(name_firmware(&contents, options, &annex));
    if (!scan.has_header)
        remark(&annex, options->notifier,
               "the ring's header was damaged or not dumped, and other parts may be missing too");
    if (ring->warning)
        notify(options->notifier, "%s", ring->warning);
    if (join.gaps)
        remark(&annex, options->notifier,
               "in %s place%s two dumps have no block in common; they were joined because their "
               "counts go on, and the samples between them count as overwritten",
               units_count(join.gaps).text, dump_plural(join.gaps));
    /* Only firmware's ring has its full size from the start. */
    bool size_is_known = contents.is_firmware && !annex_number;
    tell_losses(dump, size_is_known ? ring->missing_bytes : 0, &contents, &annex,
                options->notifier);

    if (!scan.has_header && elf) {
        scan.word_bytes = elf->word_bytes;
        scan.big_endian = elf->big_endian;
    }
    ring_scan_write(&scan, &recovery->recording);
    if (mshot_lane_committed_bytes(annex.header))
        ring_append_block(&recovery->recording, scan.ring_id, ANNEX_WRITER, annex_number,
                          mshot_lane_records(annex.header),
                          mshot_lane_committed_bytes(annex.header));
    recovery->samples = contents.samples;
    recovery->joined = join.joined;
    recovery->runs = contents.runs;
    recovery->crashed = contents.crashed;
    return NULL;
}
