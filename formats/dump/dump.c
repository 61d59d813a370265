/* Finds the rings in a dump: first in its own bytes, then in the bytes that its text stands for. */
#include "formats/dump/dump.h"

#include <elf.h>
#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "formats/dump/state/core.h"
#include "formats/dump/state/zephyr.h"
#include "formats/dump/text/lines.h"
#include "formats/dump/text/listing.h"
#include "formats/dump/text/records.h"
#include "formats/dump/text/serial.h"
#include "formats/elf/freestanding/image.h"

#define EVERYWHERE      ((struct dump_range){0, UINT64_MAX})
#define MAX_PIPED_BYTES (UINT64_C(16) << 30)

enum {
    PIPE_STEP_BYTES = 256 << 10,
    LEAST_TEXT_LINES = 4, /* fewer lines may look like a dump by chance */
};

/* What the lines of a text stand for. */
struct decoded {
    struct serial_log log;
    struct zephyr_log zephyr;
    struct hex_records records;
    struct hex_listing listing;
    /* Bytes from checksummed records are kept apart from those of listings, so that stray output
     * which looks like a listing cannot overwrite them. */
    struct dump_memory checked, listed;
};

static void decoded_deinit(struct decoded *decoded)
{
    serial_log_deinit(&decoded->log);
    zephyr_log_deinit(&decoded->zephyr);
    hex_listing_deinit(&decoded->listing);
    dump_memory_deinit(&decoded->checked);
    dump_memory_deinit(&decoded->listed);
}

static enum dump_form binary_form(struct dump_memory *file)
{
    static const char *const compressed[] = {
        "\x1f\x8b\x08", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ", "PK\x03\x04", "BZh", "\x04\x22\x4d\x18"};
    uint8_t head[ELF_MAX_HEADER_BYTES];
    dump_memory_read(file, 0, head, sizeof head);
    for (size_t i = 0; i < COUNT_OF(compressed); i++)
        if (memcmp(head, compressed[i], strlen(compressed[i])) == 0)
            return DUMP_COMPRESSED;
    if (zephyr_has_signature(head))
        return DUMP_ZEPHYR;
    struct elf_header header;
    if (elf_header_parse(&header, head, sizeof head) == ELF_NOT_ELF)
        return DUMP_RAW;
    return header.type == ET_CORE ? DUMP_CORE : DUMP_PROGRAM;
}

static struct error *collect(struct dump *dump, struct dump_memory *memory,
                             struct dump_range bounds)
{
    CLEANUP(dump_search_deinit) struct dump_search search = {0};
    dump_search_memory(&search, memory, bounds);
    dump->newer_version = MAX_OF(dump->newer_version, search.newer_version);
    dump->gave_up |= search.gave_up;
    VEC_FOREACH(ring, &search.rings) {
        if (ring->intact_blocks) {
            VEC_PUSH(&dump->rings, *ring);
            ring->bytes = (struct buffer){0};
        } else if (ring->place.size) {
            dump->saw_ring = true;
            dump->missing_bytes = ring->missing_bytes;
        }
    }
    return dump_memory_check(memory);
}

static struct error *collect_serial(struct dump *dump, struct serial_log *log)
{
    dump->form = DUMP_SERIAL_LOG;
    dump->bad_lines = log->bad_lines;
    dump->saw_ring = true;
    CLEANUP(map_deinit) struct map last_print = {0};
    for (size_t i = 0; i < log->dumps.count; i++)
        map_insert(&last_print, log->dumps.items[i].address)->value = i;
    for (size_t i = 0; i < log->dumps.count; i++) {
        if (map_find(&last_print, log->dumps.items[i].address)->value != i)
            continue;
        size_t first = dump->rings.count;
        TRY(collect(dump, &log->memory, log->dumps.items[i]));
        /* Every line gives the ring's size, so it is known even without the header. */
        dump->missing_bytes = dump_memory_missing(&log->memory, log->dumps.items[i]);
        for (size_t j = first; j < dump->rings.count; j++) {
            dump->rings.items[j].place.size = log->dumps.items[i].size;
            dump->rings.items[j].missing_bytes = dump->missing_bytes;
        }
        dump->newest_is_lost = first == dump->rings.count;
        dump->lost_dumps += dump->newest_is_lost;
    }
    return NULL;
}

static struct error *collect_zephyr(struct dump *dump, struct zephyr_log *log)
{
    dump->form = DUMP_ZEPHYR;
    VEC_FOREACH(print, &log->prints) {
        dump->obstacle = zephyr_read(&log->memory, *print, &dump->rings);
        dump->lost_dumps += dump->obstacle != NULL;
    }
    dump->newest_is_lost = dump->obstacle;
    return dump_memory_check(&log->memory);
}

static struct error *decode_text(struct decoded *decoded, struct dump_memory *file)
{
    CLEANUP(dump_lines_deinit) struct dump_lines lines;
    dump_lines_init(&lines, file);
    for (const char *line; (line = dump_lines_next(&lines));)
        if (!serial_log_take(&decoded->log, line) && !zephyr_log_take(&decoded->zephyr, line) &&
            !hex_records_take(&decoded->records, line, &decoded->checked))
            hex_listing_take(&decoded->listing, line, &decoded->listed);
    serial_log_finish(&decoded->log);
    return dump_memory_check(file);
}

static struct error *collect_text(struct dump *dump, struct dump_memory *file)
{
    CLEANUP(decoded_deinit) struct decoded text = {0};
    TRY(decode_text(&text, file));
    if (text.log.dumps.count || text.log.bad_lines)
        TRY(collect_serial(dump, &text.log));
    if (!dump->rings.count && text.zephyr.prints.count)
        return collect_zephyr(dump, &text.zephyr);

    const struct hex_records *records = &text.records;
    if (!dump->rings.count && records->intel_lines + records->motorola_lines) {
        dump->form = records->intel_lines ? DUMP_INTEL_HEX : DUMP_S_RECORDS;
        dump->bad_lines = records->bad_lines;
        TRY(collect(dump, &text.checked, EVERYWHERE));
    }
    if (dump->rings.count)
        return NULL;

    TRY(collect(dump, &text.listed, EVERYWHERE));
    if (!dump->rings.count && text.listing.has_words) {
        CLEANUP(decoded_deinit) struct decoded turned = {.listing.other_order = true};
        dump_memory_deinit(&text.listed);
        TRY(decode_text(&turned, file));
        TRY(collect(dump, &turned.listed, EVERYWHERE));
    }
    if (dump->rings.count || (dump->form == DUMP_RAW && text.listing.lines >= LEAST_TEXT_LINES)) {
        dump->form = DUMP_LISTING;
        dump->bad_lines = 0;
    }
    return NULL;
}

/* A dump may be read twice, which a pipe does not allow. */
static struct error *copy_pipe(int fd, int *copy, off_t *size)
{
    AUTO_FREE char *bytes = alloc_bytes(PIPE_STEP_BYTES);
    *copy = dump_temporary_file();
    int errnum = *copy < 0 ? errno : 0;
    *size = 0;
    for (ssize_t got; !errnum && (got = read(fd, bytes, PIPE_STEP_BYTES)); *size += got) {
        if (got < 0)
            return error_from_errno(errno, "cannot read it");
        if ((uint64_t)*size > MAX_PIPED_BYTES)
            return error_hint(error_new("it goes on past 16 GiB"), "save the dump as a file");
        errnum = file_write_at(*copy, bytes, (size_t)got, *size);
    }
    if (errnum)
        return error_hint(error_from_errno(errnum, "cannot keep it in a temporary file"),
                          "set TMPDIR to a folder that has room");
    return NULL;
}

struct error *dump_read(struct dump *dump, int fd)
{
    *dump = (struct dump){.files = 1};
    AUTO_CLOSE int copy = -1;
    off_t size = lseek(fd, 0, SEEK_END);
    if (size < 0)
        TRY(copy_pipe(fd, &copy, &size));
    dump->file_bytes = (uint64_t)size;

    /* A core's segments lie in it as they lay in memory, so it is searched like raw bytes, and a
     * damaged table of them costs nothing. */
    struct dump_memory file = dump_memory_view(copy >= 0 ? copy : fd, dump->file_bytes);
    dump->form = binary_form(&file);
    TRY(collect(dump, &file, EVERYWHERE));
    if (dump->rings.count && dump->form != DUMP_CORE)
        dump->form = DUMP_RAW; /* raw memory can begin like another format */
    if (dump->rings.count)
        return NULL;
    if (dump->form == DUMP_CORE)
        core_read(&file, dump->file_bytes, &dump->rings);
    if (dump->form == DUMP_ZEPHYR)
        dump->obstacle =
            zephyr_read(&file, (struct zephyr_print){{0, dump->file_bytes}, true}, &dump->rings);
    if (dump->saw_ring || dump->form != DUMP_RAW)
        return dump_memory_check(&file);
    return collect_text(dump, &file);
}

void dump_add(struct dump *dump, struct dump *more)
{
    VEC_FOREACH(ring, &more->rings)
        VEC_PUSH(&dump->rings, *ring);
    more->rings.count = 0;
    dump->form = more->form;
    dump->files += more->files;
    dump->bad_lines += more->bad_lines;
    dump->lost_dumps += more->lost_dumps;
    dump->gave_up |= more->gave_up;
    dump->newest_is_lost = more->newest_is_lost;
}

void dump_deinit(struct dump *dump)
{
    dump_search_deinit(&(struct dump_search){.rings = dump->rings});
    *dump = (struct dump){0};
}

const char *dump_form_name(enum dump_form form)
{
    static const char *const names[] = {
        [DUMP_RAW] = "raw memory",           [DUMP_CORE] = "a core file",
        [DUMP_PROGRAM] = "a program",        [DUMP_COMPRESSED] = "a compressed file",
        [DUMP_INTEL_HEX] = "Intel HEX",      [DUMP_S_RECORDS] = "S-records",
        [DUMP_LISTING] = "a hex listing",    [DUMP_SERIAL_LOG] = "a serial log",
        [DUMP_ZEPHYR] = "a Zephyr coredump",
    };
    return names[form];
}
