/* A stand-in for a board. The header comes first, then one lane, then the sealed blocks. */
#include "tests/support/device_ring.h"

#include <stdio.h>

#include "formats/dump/freestanding/device.h"
#include "formats/ring/freestanding/block.h"
#include "tests/support/shell.h"

enum {
    LANE_START = 64,
    LANE_BYTES = 1024,
    ROOM_FOR_A_ROW = 64,
    CLOCK_HZ = 1000,
};

struct device_firmware device_firmware_link(const char *name, uint32_t id)
{
    write_text("firmware.c",
               "__attribute__((section(\"" MSHOT_RING_SECTION "\"))) char mshot_ring[RING_BYTES];\n"
               "void first(void) {}\nvoid second(void) {}\nvoid third(void) {}\n"
               "void reset(void) { first(); second(); third(); }\n");
    char option[16] = "none";
    struct device_firmware firmware = {.build_id.size = id ? sizeof id : 0};
    if (id)
        snprintf(option, sizeof option, "0x%08x", id);
    for (size_t i = 0; i < sizeof id; i++)
        firmware.build_id.bytes[i] = (uint8_t)(id >> 8 * (sizeof id - 1 - i));
    const char *addresses =
        shell_ok("cc -g -static -nostdlib -DRING_BYTES=%d firmware.c -o %s -Wl,-e,reset "
                 "-Wl,--build-id=%s,--section-start=" MSHOT_RING_SECTION "=%#x && "
                 "nm %s | awk '$3 ~ /^(first|reset|second|third)$/ { print $1 }'",
                 DEVICE_RING_BYTES, name, option, DEVICE_RING_ADDRESS, name);
    cr_assert_eq(sscanf(addresses, "%lx %lx %lx %lx", &firmware.functions[0], &firmware.reset,
                        &firmware.functions[1], &firmware.functions[2]),
                 4);
    return firmware;
}

static void put_totals(struct device_ring *ring, uint32_t first_sample)
{
    mshot_lane_put_byte(&ring->lane, MSHOT_RECORD_TOTALS);
    mshot_lane_put_number(&ring->lane, MSHOT_TOTALS_FIRST_SAMPLE, first_sample);
    mshot_lane_put_number(&ring->lane, MSHOT_TOTALS_THROTTLED, ring->throttled);
    mshot_lane_end_record(&ring->lane);
    ring->stored_throttled = ring->throttled;
}

static void open_lane(struct device_ring *ring)
{
    struct mshot_lane *lane = &ring->lane;
    const struct mshot_ring_header *header = (const void *)ring->memory;
    mshot_lane_open(lane, ring->memory + LANE_START, LANE_BYTES, mshot_le32(header->ring_id), 0,
                    ring->sequence++);
    ring->state.frames = ring->frames;
    mshot_row_state_reset(&ring->state, 0);

    mshot_lane_put_byte(lane, MSHOT_RECORD_RUN);
    mshot_lane_put_number(lane, MSHOT_RUN_NUMBER, 1);
    mshot_lane_put_number(lane, MSHOT_RUN_ROUTE, MSHOT_ROUTE_FIRMWARE);
    mshot_lane_put_number(lane, MSHOT_RUN_CLOCK_HZ, CLOCK_HZ);
    mshot_lane_end_record(lane);
    put_totals(ring, ring->samples);

    mshot_lane_put_byte(lane, MSHOT_RECORD_EVENT);
    mshot_lane_put_text(lane, MSHOT_EVENT_NAME, ring->event.name);
    mshot_lane_put_number(lane, MSHOT_EVENT_PERIOD, ring->event.period);
    mshot_lane_put_number(lane, MSHOT_EVENT_FLAGS, ring->event.flags);
    mshot_lane_end_record(lane);

    const struct build_id *id = &ring->firmware->build_id;
    mshot_lane_put_byte(lane, MSHOT_RECORD_MODULE);
    mshot_lane_put_bytes(lane, MSHOT_MODULE_BUILD_ID, id->bytes, id->size);
    mshot_lane_end_record(lane);

    mshot_lane_put_byte(lane, MSHOT_RECORD_THREAD);
    mshot_lane_put_text(lane, MSHOT_THREAD_NAME, "app");
    mshot_lane_end_record(lane);
    cr_assert(mshot_lane_commit(lane));
}

static void seal_lane(struct device_ring *ring)
{
    const struct mshot_lane_header *lane = ring->lane.header;
    struct mshot_block_header *block = (void *)(ring->memory + ring->sealed_end);
    cr_assert_leq(ring->sealed_end + sizeof *block + MSHOT_RAW_FRAME_BYTES(LANE_BYTES),
                  DEVICE_RING_BYTES, "the ring is full");
    size_t size = mshot_block_store_raw((uint8_t *)(block + 1), mshot_lane_records(lane),
                                        mshot_lane_committed_bytes(lane));
    mshot_block_publish(block, &lane->id, size);
    ring->sealed_end += (sizeof *block + size + 3) & ~(size_t)3;
}

void device_ring_init(struct device_ring *ring, const struct device_firmware *firmware,
                      struct event_description event)
{
    _Static_assert(sizeof(struct mshot_ring_header) <= LANE_START, "the lane follows the header");
    *ring = (struct device_ring){
        .firmware = firmware, .event = event, .sealed_end = LANE_START + LANE_BYTES};
    uint32_t ring_id =
        mshot_checksum(MSHOT_CHECKSUM_START, firmware->build_id.bytes, firmware->build_id.size);
    mshot_ring_header_init((void *)ring->memory, ring_id, DEVICE_RING_BYTES);
    open_lane(ring);
}

void device_ring_add(struct device_ring *ring, uintptr_t pc, uint64_t weight, bool kernel_mode)
{
    if (ring->lane.end - ring->lane.next < ROOM_FOR_A_ROW) {
        seal_lane(ring);
        open_lane(ring);
    }
    if (ring->throttled != ring->stored_throttled)
        put_totals(ring, 0);
    const uintptr_t frames[] = {pc, ring->firmware->reset};
    mshot_row_put(&ring->lane, &ring->state,
                  &(struct mshot_row){.time = ring->samples++,
                                      .weight = weight == ring->event.period ? 0 : weight,
                                      .flags = kernel_mode ? MSHOT_SAMPLE_KERNEL_MODE : 0,
                                      .frames = frames,
                                      .depth = COUNT_OF(frames)});
    if (!mshot_lane_commit(&ring->lane))
        cr_assert_fail("a row did not fit");
}
