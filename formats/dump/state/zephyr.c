/* A coredump is a header and then blocks, each of which begins with a letter. Its lines have
 * neither numbers nor checksums, so a lost one shows only when the blocks no longer fit together.
 */
#include "formats/dump/state/zephyr.h"

#include <elf.h>
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>

#include "base/cursor.h"
#include "base/text.h"
#include "formats/dump/state/state.h"
#include "formats/dump/text/hex.h"
#include "formats/firmware/freestanding/frames.h"

#define PREFIX "#CD:"

enum {
    HEADER_BYTES = 12,
    NEWEST_VERSION = 2,
    CHUNK_BYTES = 256,
    PC = 32,
    SKIP = 33,
    END = 34,
};

enum target {
    TARGET_CORTEX_M = 3,
    TARGET_RISCV = 4,
    TARGET_ARM64 = 6,
};

bool zephyr_log_take(struct zephyr_log *log, const char *line)
{
    const char *text = strstr(line, PREFIX);
    if (!text)
        return false;
    text += strlen(PREFIX);
    if (text_starts_with(text, "BEGIN#")) {
        struct dump_range last =
            log->prints.count ? VEC_LAST(&log->prints).place : (struct dump_range){0};
        VEC_PUSH(&log->prints, (struct zephyr_print){.place.address = last.address + last.size});
        log->is_inside = true;
    } else if (log->is_inside &&
               (text_starts_with(text, "END#") || text_starts_with(text, "ERROR"))) {
        VEC_LAST(&log->prints).has_end = text_starts_with(text, "END#");
        log->is_inside = false;
    }
    for (size_t left = log->is_inside && !strchr(text, '#') ? hex_count(text) / 2 : 0, size; left;
         left -= size, text += 2 * size) {
        uint8_t bytes[CHUNK_BYTES];
        struct dump_range *place = &VEC_LAST(&log->prints).place;
        size = MIN_OF(left, sizeof bytes);
        hex_decode(text, size, bytes);
        dump_memory_write(&log->memory, place->address + place->size, bytes, size);
        place->size += size;
    }
    return true;
}

void zephyr_log_deinit(struct zephyr_log *log)
{
    dump_memory_deinit(&log->memory);
    VEC_FREE(&log->prints);
}

bool zephyr_has_signature(const uint8_t head[4])
{
    return head[0] == 'Z' && head[1] == 'E' && head[2] && head[2] <= NEWEST_VERSION && !head[3];
}

/* DWARF's numbers, in the order of the block's words. A block may end early. Zephyr writes 0 for
 * the `optional` registers unless it was built to keep them. */
struct layout {
    enum target target;
    unsigned first_version, last_version, words; /* the last is 0 if any number will do */
    uint32_t optional;
    uint8_t numbers[34];
};

static const struct layout *find_layout(unsigned target, unsigned version, size_t words)
{
    static const struct layout layouts[] = {
        {TARGET_CORTEX_M,
         1,
         3,
         0,
         0xff0,
         {0, 1, 2, 3, 12, 14, PC, SKIP, 13, 4, 5, 6, 7, 8, 9, 10, 11, END}},
        {TARGET_RISCV, 1, 2, 19, 1 << 4, {1,  4,  5,  6,  7,  10, 11, 12, 13, 14,
                                          15, 16, 17, 28, 29, 30, 31, PC, 2,  END}},
        {TARGET_RISCV, 1, 1, 13, 1 << 4, {1, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, PC, 2, END}},
        {TARGET_RISCV, 3, 4, 33, 0x0ffc0318, {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                              12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
                                              24, 25, 26, 27, 28, 29, 30, 31, PC, END}},
        {TARGET_ARM64, 1, 2, 0, 1u << 29, {0,  1,  2,  3,  4,  5,  6,  7,    8,  9,  10, 11, 12,
                                           13, 14, 15, 16, 17, 18, 30, SKIP, PC, 29, 31, END}},
    };
    for (const struct layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++)
        if (layout->target == target && version >= layout->first_version &&
            version <= layout->last_version && (!layout->words || layout->words == words))
            return layout;
    return NULL;
}

struct reader {
    struct dump_memory *memory;
    uint64_t start, at, end;
    unsigned target, word_bytes;
    struct machine_state state;
    VEC(struct region {
        struct dump_range range;
        uint64_t offset;
    })
    regions;
};

static uint64_t number_at(struct reader *reader, uint64_t offset, size_t size)
{
    uint8_t bytes[sizeof(uint64_t)];
    dump_memory_read(reader->memory, offset, bytes, size);
    return bytes_number(bytes, size, false);
}

static uint64_t next_number(struct reader *reader, size_t size)
{
    reader->at += size;
    return number_at(reader, reader->at - size, size);
}

static void read_registers(struct reader *reader, unsigned version, size_t size)
{
    static const uint16_t machines[] = {
        [TARGET_CORTEX_M] = EM_ARM, [TARGET_RISCV] = EM_RISCV, [TARGET_ARM64] = EM_AARCH64};
    size_t word = reader->word_bytes;
    const struct layout *layout = find_layout(reader->target, version, size / word);
    if (!layout || reader->at + size > reader->end)
        return;
    struct machine_state *state = &reader->state;
    state->set = register_set_find(machines[reader->target], word);
    for (size_t i = 0; i < size / word && layout->numbers[i] != END; i++) {
        unsigned number = layout->numbers[i];
        uint64_t value = number_at(reader, reader->at + i * word, word);
        if (number == PC)
            state->pc = value;
        else if (number != SKIP && (value || !(layout->optional >> number & 1)))
            machine_state_set(state, number, value);
    }
}

static uint32_t checksum_up_to(struct reader *reader, uint64_t end)
{
    uint32_t checksum = 0;
    uint8_t bytes[CHUNK_BYTES];
    for (uint64_t at = reader->start, size; at < end; at += size) {
        size = MIN_OF(end - at, sizeof bytes);
        dump_memory_read(reader->memory, at, bytes, size);
        checksum = libdeflate_crc32(checksum, bytes, size);
    }
    return checksum;
}

/* False if no block begins here. */
static bool read_block(struct reader *reader)
{
    uint64_t start = reader->at, size;
    unsigned letter = next_number(reader, 1), version = next_number(reader, 2);
    switch (letter) {
    case 'A':
    case 'T':
    case 'F': /* another processor's registers, after its number and its thread */
        size = next_number(reader, 2) + (letter == 'F' ? 4 + reader->word_bytes : 0);
        if (letter == 'A' && !reader->state.set)
            read_registers(reader, version, size);
        break;
    case 'M': {
        uint64_t address = next_number(reader, reader->word_bytes);
        size = next_number(reader, reader->word_bytes) - address;
        if (version != 1 || size > UINT32_MAX || reader->at > reader->end)
            return false;
        VEC_PUSH(&reader->regions,
                 (struct region){{address, MIN_OF(size, reader->end - reader->at)}, reader->at});
        break;
    }
    case 'C':
        if (next_number(reader, 4) != checksum_up_to(reader, start))
            reader->state.warning = "the coredump fails its CRC, so the stack may be wrong";
        return true;
    default:
        return false;
    }
    reader->at += size;
    return true;
}

static void read_blocks(struct reader *reader, bool has_end)
{
    bool fits = true;
    while (fits && reader->at < reader->end)
        fits = read_block(reader);
    if (fits && reader->at == reader->end && has_end)
        return;
    if (fits && !has_end) {
        reader->state.warning = "the coredump is cut short, so the stack may be too";
        return;
    }
    /* Somewhere in the last block that began, the bytes have slipped. */
    reader->regions.count -= reader->regions.count != 0;
    reader->state.warning = "lines of the coredump are missing or damaged, so its memory from "
                            "there on is left out";
}

/* Early versions give the address of the frame that the exception pushed, not the task's SP. */
static void pass_exception_frame(struct reader *reader)
{
    struct machine_state *state = &reader->state;
    uint64_t *sp = &state->registers[state->set->stack_pointer];
    VEC_FOREACH(region, &reader->regions) {
        uint64_t below = *sp - region->range.address, frame = region->offset + below;
        struct mshot_exception_frame saved;
        if (below > region->range.size || region->range.size - below < sizeof saved)
            continue;
        dump_memory_read(reader->memory, frame, &saved, sizeof saved);
        if (saved.pc == state->pc && saved.r12 == state->registers[12] &&
            saved.lr == state->registers[14])
            *sp += mshot_exception_frame_bytes(MSHOT_EXC_RETURN_NO_FPU_STATE, saved.xpsr);
        return;
    }
}

static const char *describe_reason(uint64_t reason)
{
    static const char *const reasons[] = {
        "Zephyr: CPU exception (K_ERR_CPU_EXCEPTION)",
        "Zephyr: unhandled interrupt (K_ERR_SPURIOUS_IRQ)",
        "Zephyr: stack overflow (K_ERR_STACK_CHK_FAIL)",
        "Zephyr: kernel oops (K_ERR_KERNEL_OOPS)",
        "Zephyr: kernel panic (K_ERR_KERNEL_PANIC)",
    };
    return reason < COUNT_OF(reasons) ? reasons[reason] : NULL;
}

const char *zephyr_read(struct dump_memory *memory, struct zephyr_print print, dump_rings *rings)
{
    uint8_t header[HEADER_BYTES];
    uint64_t start = print.place.address;
    dump_memory_read(memory, start, header, sizeof header);
    if (print.place.size < sizeof header || !zephyr_has_signature(header) ||
        (header[6] != 5 && header[6] != 6))
        return "its header is missing, damaged, or of a later Zephyr";
    struct reader reader = {memory,
                            start,
                            start + sizeof header,
                            start + print.place.size,
                            .target = bytes_number(header + 4, 2, false),
                            .word_bytes = (1u << header[6]) / 8};
    read_blocks(&reader, print.has_end);
    struct machine_state *state = &reader.state;
    if (state->set) {
        char numbered[64];
        uint64_t reason = bytes_number(header + 8, 4, false);
        snprintf(numbered, sizeof numbered, "Zephyr: fatal error %u", (unsigned)reason);
        state->cause = describe_reason(reason) ? describe_reason(reason) : numbered;
        if (reader.target == TARGET_CORTEX_M)
            pass_exception_frame(&reader);
        VEC_FOREACH(region, &reader.regions)
            machine_state_add_memory(state, region->range, memory, region->offset);
        machine_state_finish(state, rings);
    }
    VEC_FREE(&reader.regions);
    return state->set ? NULL : "it has no registers of a Cortex-M, RISC-V or AArch64 that we know";
}
