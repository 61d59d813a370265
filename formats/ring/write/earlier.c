/* The recording that a new run is appended to. */
#include "formats/ring/write/earlier.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "formats/ring/codec/content.h"
#include "formats/ring/scan.h"
#include "formats/ring/write/store.h"

#define OTHER_OUTPUT "choose another output with -o, or leave out --append to begin a new ring"

enum {
    /* A host's block is no longer than its lane, so each lies whole in some piece. */
    PIECE_OVERLAP = STORE_MAX_LANE_BYTES,
    PIECE_BYTES = 4 * PIECE_OVERLAP,
    MAX_MISSING_BLOCKS = 1 << 20,
};

static struct error *refuse(const struct earlier_ring *ring, const char *reason)
{
    return error_hint(error_new("cannot append to %s: %s", ring->name, reason), OTHER_OUTPUT);
}

static struct error *take_blocks(struct earlier_ring *ring, const struct ring_scan *scan,
                                 const uint8_t *piece, uint64_t piece_offset)
{
    VEC_FOREACH(block, &scan->blocks) {
        if (block->writer)
            return refuse(ring, "it was packed, or comes from a device");
        size_t head =
            block->sealed ? sizeof(struct mshot_block_header) : sizeof(struct mshot_lane_header);
        struct earlier_block found = {block->sequence, (uint32_t)(head + block->size),
                                      piece_offset + (uint64_t)(block->payload - piece) - head,
                                      !block->sealed};
        if (found.is_lane && found.offset != sizeof(struct mshot_ring_header))
            continue;
        if (found.is_lane) {
            seal_lane(&ring->sealed_lane, (const void *)piece);
            found.size = (uint32_t)ring->sealed_lane.size;
        }
        VEC_PUSH(&ring->blocks, found);
    }
    return NULL;
}

/* Each piece is scanned behind a copy of the header, which says whose blocks count. */
static struct error *find_blocks(struct earlier_ring *ring, const struct mshot_ring_header *header)
{
    AUTO_FREE uint8_t *bytes = alloc_bytes(sizeof *header + PIECE_BYTES);
    uint8_t *piece = bytes + sizeof *header;
    memcpy(bytes, header, sizeof *header);
    for (uint64_t offset = sizeof *header;; offset += PIECE_BYTES - PIECE_OVERLAP) {
        ssize_t got = pread(ring->fd, piece, PIECE_BYTES, (off_t)offset);
        if (got < 0)
            return error_from_errno(errno, "cannot read %s", ring->name);
        CLEANUP(ring_scan_deinit) struct ring_scan scan;
        TRY(ring_scan_init(&scan, bytes, sizeof *header + (size_t)got));
        TRY(take_blocks(ring, &scan, piece, offset));
        ring->ring_id = scan.ring_id;
        ring->capacity = scan.capacity;
        ring->was_closed = scan.closed;
        ring->overwritten_blocks = scan.overwritten_blocks;
        ring->total_blocks = scan.total_blocks;
        ring->total_samples = scan.total_samples;
        if (got < PIECE_BYTES)
            return NULL;
    }
}

static int compare_blocks(const void *left, const void *right)
{
    const struct earlier_block *a = left, *b = right;
    return a->sequence != b->sequence ? COMPARE(a->sequence, b->sequence)
                                      : COMPARE(a->is_lane, b->is_lane);
}

static void drop_twins(struct earlier_ring *ring)
{
    VEC_SORT(&ring->blocks, compare_blocks);
    size_t kept = 0;
    VEC_FOREACH(block, &ring->blocks) {
        if (!kept || ring->blocks.items[kept - 1].sequence != block->sequence)
            ring->blocks.items[kept++] = *block;
    }
    ring->blocks.count = kept;
}

struct opened {
    struct content content;
    uint8_t *records;
};

static void opened_deinit(struct opened *opened)
{
    content_deinit(&opened->content);
    free(opened->records);
}

static bool open_block(struct opened *opened, const struct buffer *block)
{
    size_t head = sizeof(struct mshot_block_header);
    if (block->size <= head)
        return false;
    opened->records = alloc_bytes(MSHOT_MAX_BLOCK_BYTES);
    size_t size = ZSTD_decompress(opened->records, MSHOT_MAX_BLOCK_BYTES, block->data + head,
                                  block->size - head);
    return size <= MSHOT_MAX_BLOCK_BYTES && content_parse(&opened->content, opened->records, size);
}

static struct sample_span samples_of(const struct content *content)
{
    VEC_FOREACH(record, &content->records) {
        if (record->type != MSHOT_RECORD_TOTALS)
            continue;
        struct record_fields fields;
        record_read_fields(record, &fields);
        uint64_t first = fields.numbers[MSHOT_TOTALS_FIRST_SAMPLE];
        return (struct sample_span){first, first + content->samples.count};
    }
    return (struct sample_span){0};
}

struct sample_span sealed_block_samples(const struct buffer *block)
{
    CLEANUP(opened_deinit) struct opened opened = {0};
    return open_block(&opened, block) ? samples_of(&opened.content) : (struct sample_span){0};
}

static const char *keep_text(struct earlier_ring *ring, struct cursor bytes)
{
    return cursor_has_more(&bytes)
               ? arena_copy(&ring->texts, bytes.at, (size_t)(bytes.end - bytes.at))
               : "";
}

static void take_settings(struct earlier_ring *ring, const struct content *content)
{
    VEC_FOREACH(record, &content->records) {
        struct record_fields fields;
        record_read_fields(record, &fields);
        const uint64_t *numbers = fields.numbers;
        if (record->type == MSHOT_RECORD_RUN)
            ring->run = (struct run_description){
                .number = (uint32_t)MAX_OF(numbers[MSHOT_RUN_NUMBER], 1),
                .route = (enum mshot_route)numbers[MSHOT_RUN_ROUTE],
                .machine = (uint16_t)numbers[MSHOT_RUN_MACHINE],
            };
        if (record->type == MSHOT_RECORD_EVENT && numbers[MSHOT_EVENT_INDEX] == ring->events.count)
            VEC_PUSH(&ring->events, (struct event_description){
                                        .name = keep_text(ring, fields.bytes[MSHOT_EVENT_NAME]),
                                        .period = numbers[MSHOT_EVENT_PERIOD],
                                        .frequency_hz = numbers[MSHOT_EVENT_FREQUENCY_HZ],
                                        .flags = (uint32_t)numbers[MSHOT_EVENT_FLAGS],
                                        .model = keep_text(ring, fields.bytes[MSHOT_EVENT_MODEL]),
                                    });
    }
}

static struct error *read_newest_block(struct earlier_ring *ring)
{
    AUTO_BUFFER struct buffer bytes = {0};
    CLEANUP(opened_deinit) struct opened opened = {0};
    const struct earlier_block *newest = &VEC_LAST(&ring->blocks);
    TRY(earlier_ring_read(ring, newest, &bytes));
    if (!open_block(&opened, &bytes) || newest->sequence == UINT32_MAX)
        return refuse(ring, "its newest block breaks the format");
    take_settings(ring, &opened.content);
    ring->total_blocks = MAX_OF(ring->total_blocks, newest->sequence + 1);
    ring->total_samples = MAX_OF(ring->total_samples, samples_of(&opened.content).end);
    /* A writer may be killed after it has counted a block, and before it has touched it. */
    ring->overwritten_blocks = MIN_OF(ring->overwritten_blocks, ring->blocks.items[0].sequence);
    if (ring->run.route == MSHOT_ROUTE_FIRMWARE)
        return refuse(ring, "it comes from a device");
    if (ring->total_blocks - ring->overwritten_blocks > ring->blocks.count + MAX_MISSING_BLOCKS ||
        ring->capacity < RING_MIN_CAPACITY || ring->capacity > RING_MAX_CAPACITY)
        return refuse(ring, "it is too badly damaged");
    return NULL;
}

struct error *earlier_ring_init(struct earlier_ring *ring, int fd, const char *name)
{
    *ring = (struct earlier_ring){.fd = fd, .name = name};
    struct mshot_ring_header header = {0};
    ssize_t got = pread(fd, &header, sizeof header, 0);
    if (got <= 0)
        return got ? error_from_errno(errno, "cannot read %s", name) : NULL;
    if (!ring_has_signature(&header, (size_t)got))
        return refuse(ring, "it is not a recording, or its header is damaged");
    if (!mshot_ring_header_is_valid(&header))
        return refuse(ring, header.version > MSHOT_FORMAT_VERSION ? "a newer microshot made it"
                                                                  : "its header is damaged");
    TRY(find_blocks(ring, &header));
    drop_twins(ring);
    return ring->blocks.count ? read_newest_block(ring) : NULL;
}

void earlier_ring_deinit(struct earlier_ring *ring)
{
    VEC_FREE(&ring->blocks);
    VEC_FREE(&ring->events);
    buffer_deinit(&ring->sealed_lane);
    arena_deinit(&ring->texts);
}

struct error *earlier_ring_read(const struct earlier_ring *ring, const struct earlier_block *block,
                                struct buffer *out)
{
    out->size = 0;
    if (block->is_lane) {
        buffer_append(out, ring->sealed_lane.data, ring->sealed_lane.size);
        return NULL;
    }
    ssize_t got =
        pread(ring->fd, buffer_reserve(out, block->size), block->size, (off_t)block->offset);
    if (got != (ssize_t)block->size)
        return error_from_errno(got < 0 ? errno : EIO, "cannot read %s", ring->name);
    out->size = block->size;
    return NULL;
}

/* All that must agree between runs, in words. */
static char *describe_events(const struct event_description *events, size_t count)
{
    struct buffer text = {0};
    for (const struct event_description *event = events; event < events + count; event++) {
        buffer_format(&text, "%s%s", text.size ? " and " : "", event->name);
        if (event->frequency_hz)
            buffer_format(&text, " at %" PRIu64 " Hz", event->frequency_hz);
        else
            buffer_format(&text, " with a period of %" PRIu64, event->period);
        if (event->model && *event->model)
            buffer_format(&text, ", simulated with %s", event->model);
        buffer_append_text(&text, event->flags & MSHOT_EVENT_NO_KERNEL ? ", without kernel time"
                                  : event->flags & MSHOT_EVENT_NO_USER ? ", in the kernel only"
                                                                       : ", with kernel time");
    }
    return buffer_take(&text);
}

struct error *earlier_ring_check(const struct earlier_ring *ring,
                                 const struct ring_options *options)
{
    if (ring->run.machine != options->run.machine)
        return refuse(ring, "it was recorded on another architecture");
    if (options->capacity && options->capacity < ring->capacity)
        return error_hint(error_new("cannot append to %s: its ring of %s cannot shrink to %s",
                                    ring->name, units_size(ring->capacity).text,
                                    units_size(options->capacity).text),
                          "leave out --ring, or choose another output with -o");
    AUTO_FREE char *before = describe_events(ring->events.items, ring->events.count);
    AUTO_FREE char *now = describe_events(options->events, options->event_count);
    if (strcmp(before, now) == 0)
        return NULL;
    return error_hint(error_new("cannot append to %s: it holds %s, and this run would add %s",
                                ring->name, before, now),
                      "give the same events, rate and privileges as before, or " OTHER_OUTPUT);
}
