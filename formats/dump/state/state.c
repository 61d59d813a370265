/* Makes a ring of a processor's state, so that it is chosen, checked and unwound like any crash. */
#include "formats/dump/state/state.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/firmware/freestanding/fault.h"
#include "formats/ring/freestanding/lane.h"
#include "formats/ring/scan.h"

enum {
    MOST_STACK_BYTES = 256 << 10,
    MOST_WHOLE_BYTES = 1 << 20,
    OTHER_RECORD_BYTES = 4096,
};

void machine_state_add_memory(struct machine_state *state, struct dump_range range,
                              struct dump_memory *file, uint64_t offset)
{
    struct buffer *fields = &state->memory_fields;
    if (range.size > MOST_WHOLE_BYTES || fields->size + range.size > MOST_WHOLE_BYTES) {
        uint64_t below = state->registers[state->set->stack_pointer] - range.address;
        if (below >= range.size || fields->size > MOST_WHOLE_BYTES + MOST_STACK_BYTES)
            return;
        offset += below;
        range = (struct dump_range){range.address + below,
                                    MIN_OF(range.size - below, MOST_STACK_BYTES)};
    }
    if (!range.size)
        return;
    buffer_append_varint(fields, MSHOT_MOMENT_STACK_ADDRESS << 1);
    buffer_append_varint(fields, range.address);
    buffer_append_varint(fields, MSHOT_MOMENT_STACK_BYTES << 1 | 1);
    buffer_append_varint(fields, range.size);
    dump_memory_read(file, offset, buffer_reserve(fields, range.size), range.size);
    fields->size += range.size;
}

static void put_crash(struct mshot_lane *lane, const struct machine_state *state)
{
    AUTO_BUFFER struct buffer registers = {0};
    for (unsigned i = 0; i < state->set->count; i++) {
        if (state->known >> i & 1) {
            buffer_append_varint(&registers, i);
            buffer_append_varint(&registers, state->registers[i]);
        }
    }
    mshot_lane_put_byte(lane, MSHOT_RECORD_CRASH);
    mshot_lane_put_number(lane, MSHOT_MOMENT_PC, state->pc);
    mshot_lane_put_text(lane, MSHOT_MOMENT_TEXT, state->cause);
    if (state->exception)
        mshot_lane_put_bytes(lane, MSHOT_MOMENT_FAULT_STATUS,
                             (uint8_t[]){MSHOT_FAULT_CORTEX_M, state->exception}, 2);
    mshot_lane_put_bytes(lane, MSHOT_MOMENT_REGISTERS, registers.data, registers.size);
    for (size_t i = 0; i < state->memory_fields.size; i++)
        mshot_lane_put_byte(lane, (uint8_t)state->memory_fields.data[i]);
    mshot_lane_end_record(lane);
}

static void put_records(struct mshot_lane *lane, const struct machine_state *state)
{
    mshot_lane_put_byte(lane, MSHOT_RECORD_RUN);
    mshot_lane_put_number(lane, MSHOT_RUN_NUMBER, 1);
    mshot_lane_put_number(lane, MSHOT_RUN_ROUTE, MSHOT_ROUTE_FIRMWARE);
    mshot_lane_put_number(lane, MSHOT_RUN_MACHINE, state->set->machine);
    mshot_lane_put_number(lane, MSHOT_RUN_WORD_BYTES, state->set->word_bytes);
    mshot_lane_end_record(lane);

    mshot_lane_put_byte(lane, MSHOT_RECORD_MODULE);
    mshot_lane_put_bytes(lane, MSHOT_MODULE_BUILD_ID, state->build_id.bytes, state->build_id.size);
    mshot_lane_end_record(lane);

    put_crash(lane, state);
    if (state->warning) {
        mshot_lane_put_byte(lane, MSHOT_RECORD_NOTE);
        mshot_lane_put_text(lane, MSHOT_MOMENT_TEXT, state->warning);
        mshot_lane_end_record(lane);
    }
    mshot_lane_commit(lane);
}

void machine_state_finish(struct machine_state *state, dump_rings *rings)
{
    size_t size = state->memory_fields.size + OTHER_RECORD_BYTES;
    AUTO_FREE void *memory = alloc_zeroed(1, size);
    struct mshot_lane lane;
    mshot_lane_open(&lane, memory, size, 0, 0, 0);
    put_records(&lane, state);
    buffer_deinit(&state->memory_fields);

    struct dump_ring ring = {.intact_blocks = 1, .is_made_up = true, .warning = state->warning};
    ring_scan_write(&(struct ring_scan){.word_bytes = state->set->word_bytes}, &ring.bytes);
    ring_append_block(&ring.bytes, 0, 0, 0, mshot_lane_records(lane.header),
                      mshot_lane_committed_bytes(lane.header));
    VEC_PUSH(rings, ring);
}
