/* A recording. A checksum stops nearly every mutation, so the input is also read as the records of
 * a block, and its samples must survive being written as columns. */
#include "formats/ring/codec/columns.h"
#include "formats/ring/freestanding/lane.h"
#include "formats/ring/reader.h"
#include "tests/fuzz/target.h"

#include "base/alloc.h"

static void read_ring(const void *bytes, size_t size)
{
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    if (succeeded(ring_scan_init(&scan, bytes, size)) &&
        succeeded(ring_read(&profile, &scan, &(struct ring_read_options){0})))
        show_profile(&profile);
}

static void read_as_lane(const uint8_t *data, size_t size)
{
    size_t lane_size = sizeof(struct mshot_lane_header) + size + 1;
    AUTO_FREE void *memory = alloc_zeroed(1, lane_size);
    struct mshot_lane lane;
    mshot_lane_open(&lane, memory, lane_size, 1, 0, 0);
    for (size_t i = 0; i < size; i++)
        mshot_lane_put_byte(&lane, data[i]);
    FUZZ_REQUIRE(mshot_lane_commit(&lane));
    read_ring(memory, lane_size);
}

static void require_same(const struct content *a, const struct content *b, size_t i)
{
    const struct content_sample *x = &a->samples.items[i], *y = &b->samples.items[i];
    FUZZ_REQUIRE(x->time == y->time && x->thread == y->thread && x->weight == y->weight &&
                 x->event == y->event && x->flags == y->flags && x->extra_mask == y->extra_mask);
    for (unsigned kind = 1; kind < MSHOT_EXTRA_END; kind++)
        FUZZ_REQUIRE(!(x->extra_mask & 1u << kind) || x->extras[kind] == y->extras[kind]);
    for (uint32_t m = x->node, n = y->node; m || n;
         m = a->nodes.items[m].parent, n = b->nodes.items[n].parent)
        FUZZ_REQUIRE(m && n && a->nodes.items[m].frame == b->nodes.items[n].frame);
}

static void rewrite_as_columns(const uint8_t *data, size_t size)
{
    CLEANUP(content_deinit) struct content before = {0};
    CLEANUP(content_deinit) struct content after = {0};
    AUTO_BUFFER struct buffer columns = {0};
    if (!content_parse(&before, data, size))
        return;
    columns_encode(&before, &columns, &(struct column_ends){0});
    FUZZ_REQUIRE(content_parse(&after, columns.data, columns.size) &&
                 after.samples.count == before.samples.count);
    for (size_t i = 0; i < before.samples.count; i++)
        require_same(&before, &after, i);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_ring(data, size);
    read_as_lane(data, size);
    rewrite_as_columns(data, size);
    return 0;
}
