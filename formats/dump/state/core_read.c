/* Takes the registers and the stack from a board's ELF core. */
#include "formats/dump/state/core.h"

#include <elf.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/dump/state/state.h"
#include "formats/elf/freestanding/image.h"
#include "formats/elf/freestanding/note.h"

enum {
    MOST_NOTE_BYTES = 1 << 20,
    WINDOW_BYTES = 256 << 10,
    ID_NOTE_BYTES = 16 + BUILD_ID_MAX_BYTES,
    FIRST_FAULT = 2,
    LAST_FAULT = 7,
    EXCEPTION_MASK = 0x1ff,
};

typedef VEC(struct elf_segment) segment_list;

/* QEMU gives a 32-bit processor a 64-bit core if some memory lies high, so the size decides. */
static void take_registers(struct machine_state *state, uint16_t machine, struct cursor note)
{
    const struct register_set *set = register_set_find(machine, 4);
    if (!set || set->note_bytes != cursor_left(&note))
        set = register_set_find(machine, 8);
    if (!set || !set->note_bytes || set->note_bytes != cursor_left(&note))
        return;
    const uint8_t *words = note.at + register_set_note_offset(set);
    size_t size = set->word_bytes;
    state->set = set;
    state->pc = bytes_number(words + set->pc_in_note * size, size, false);
    for (unsigned i = !set->pc_in_note; i < set->count; i++)
        machine_state_set(state, i, bytes_number(words + i * size, size, false));
    /* Where an A-profile processor keeps its mode, these numbers do not occur. */
    unsigned exception =
        bytes_number(words + set->status_in_note * size, 2, false) & EXCEPTION_MASK;
    if (machine == EM_ARM && exception >= FIRST_FAULT && exception <= LAST_FAULT)
        state->exception = exception;
    else
        state->cause = "stopped, and the core does not say why";
}

/* False if they are a Linux process's. */
static bool read_notes(struct machine_state *state, uint16_t machine, struct dump_memory *file,
                       const struct elf_segment *segment)
{
    size_t size = MIN_OF(segment->file_bytes, MOST_NOTE_BYTES);
    AUTO_FREE uint8_t *bytes = alloc_bytes(size + 1);
    dump_memory_read(file, segment->offset, bytes, size);
    for (struct cursor notes = cursor_over(bytes, size); cursor_has_more(&notes);) {
        struct elf_note note = elf_note_next(&notes, 4);
        if (note.type == NT_AUXV || note.type == NT_FILE)
            return false;
        if (note.type == NT_PRSTATUS && !state->set)
            take_registers(state, machine, note.value);
    }
    return true;
}

/* Only if the memory holds just one: a bootloader's may lie beside the application's. */
static struct build_id find_build_id(struct dump_memory *file, uint64_t file_bytes)
{
    static const uint8_t type_and_name[] = {NT_GNU_BUILD_ID, 0, 0, 0, 'G', 'N', 'U', 0};
    const size_t before = 2 * sizeof(uint32_t);
    AUTO_FREE uint8_t *window = alloc_bytes(WINDOW_BYTES + ID_NOTE_BYTES);
    struct build_id only = {0}, id;
    for (uint64_t offset = 0; offset < file_bytes; offset += WINDOW_BYTES) {
        dump_memory_read(file, offset, window, WINDOW_BYTES + ID_NOTE_BYTES);
        const uint8_t *end = window + before + WINDOW_BYTES + sizeof type_and_name - 1;
        for (const uint8_t *at = window + before;
             (at = memmem(at, (size_t)(end - at), type_and_name, sizeof type_and_name)); at++) {
            if (!elf_notes_find_build_id(at - before, ID_NOTE_BYTES, 4, false, &id))
                continue;
            if (only.size && !build_id_equal(&only, &id))
                return (struct build_id){0};
            only = id;
        }
    }
    return only;
}

void core_read(struct dump_memory *file, uint64_t file_bytes, dump_rings *rings)
{
    uint8_t bytes[ELF_MAX_HEADER_BYTES];
    dump_memory_read(file, 0, bytes, sizeof bytes);
    struct elf_header header;
    if (elf_header_parse(&header, bytes, sizeof bytes) != ELF_SOUND || header.big_endian)
        return;
    AUTO_VEC segment_list loaded = {0};
    struct machine_state state = {0};
    bool has_notes = false;
    for (uint64_t i = 0, size = elf_segment_entry_bytes(&header); i < header.segment_count; i++) {
        dump_memory_read(file, header.segments_offset + i * size, bytes, size);
        struct elf_segment segment = elf_segment_parse(&header, bytes);
        segment.file_bytes =
            MIN_OF(segment.file_bytes, file_bytes - MIN_OF(file_bytes, segment.offset));
        if (segment.type == PT_LOAD)
            VEC_PUSH(&loaded, segment);
        if (segment.type != PT_NOTE || has_notes)
            continue;
        has_notes = true;
        if (!read_notes(&state, header.machine, file, &segment))
            return;
    }
    if (!state.set)
        return;
    /* QEMU may give only the physical address. */
    VEC_FOREACH(segment, &loaded) {
        uint64_t address = segment->address ? segment->address : segment->load_address;
        machine_state_add_memory(&state, (struct dump_range){address, segment->file_bytes}, file,
                                 segment->offset);
    }
    state.build_id = find_build_id(file, file_bytes);
    machine_state_finish(&state, rings);
}
