/* Writes a crash's registers and memory as an ELF core, for gdb. */
#include "formats/dump/state/core.h"

#include <elf.h>
#include <signal.h>
#include <string.h>

#include "formats/firmware/register_sets.h"

enum {
    SIGNAL_OFFSET = 12,
    STATUS_IN_FAULT = 2, /* on every Arm processor: see formats/firmware/freestanding/fault.h */
    CORTEX_M_THUMB = 1 << 24,
    NOTE_HEAD_BYTES = 20,
    LINE_BYTES = 64,
    MOST_COPIES = 1024,
};

static void put_at(char *place, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        place[i] = (char)(value >> 8 * i);
}

static char *append_zeros(struct buffer *out, size_t size)
{
    char *start = memset(buffer_reserve(out, size), 0, size);
    out->size += size;
    return start;
}

#define PUT_OF(place, type, member, value)                                                         \
    put_at((place) + offsetof(type, member), value, sizeof(((type *)0)->member))
#define PUT(is_wide, place, kind, member, value)                                                   \
    ((is_wide) ? PUT_OF(place, Elf64_##kind, member, value)                                        \
               : PUT_OF(place, Elf32_##kind, member, value))

static size_t header_bytes(bool is_wide)
{
    return is_wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
}

static size_t segment_bytes(bool is_wide)
{
    return is_wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
}

static void put_header(struct buffer *out, const struct register_set *set, size_t segments)
{
    bool is_wide = set->word_bytes == 8;
    char *header = append_zeros(out, header_bytes(is_wide));
    const uint8_t identity[] = {
        ELFMAG0,     ELFMAG1,   ELFMAG2, ELFMAG3, is_wide ? ELFCLASS64 : ELFCLASS32,
        ELFDATA2LSB, EV_CURRENT};
    memcpy(header, identity, sizeof identity);
    PUT(is_wide, header, Ehdr, e_type, ET_CORE);
    PUT(is_wide, header, Ehdr, e_machine, set->machine);
    PUT(is_wide, header, Ehdr, e_version, EV_CURRENT);
    PUT(is_wide, header, Ehdr, e_phoff, header_bytes(is_wide));
    PUT(is_wide, header, Ehdr, e_ehsize, header_bytes(is_wide));
    PUT(is_wide, header, Ehdr, e_phentsize, segment_bytes(is_wide));
    PUT(is_wide, header, Ehdr, e_phnum, segments);
}

static void put_segment(struct buffer *out, bool is_wide, uint32_t type, uint64_t offset,
                        struct dump_range range)
{
    char *entry = append_zeros(out, segment_bytes(is_wide));
    PUT(is_wide, entry, Phdr, p_type, type);
    PUT(is_wide, entry, Phdr, p_flags, PF_R | PF_W);
    PUT(is_wide, entry, Phdr, p_offset, offset);
    PUT(is_wide, entry, Phdr, p_vaddr, range.address);
    PUT(is_wide, entry, Phdr, p_paddr, range.address);
    PUT(is_wide, entry, Phdr, p_filesz, range.size);
    PUT(is_wide, entry, Phdr, p_memsz, type == PT_LOAD ? range.size : 0);
}

static void put_note(struct buffer *out, const struct register_set *set,
                     const struct profile_moment *crash)
{
    char *head = append_zeros(out, NOTE_HEAD_BYTES + set->note_bytes);
    PUT_OF(head, Elf32_Nhdr, n_namesz, sizeof "CORE");
    PUT_OF(head, Elf32_Nhdr, n_descsz, set->note_bytes);
    PUT_OF(head, Elf32_Nhdr, n_type, NT_PRSTATUS);
    memcpy(head + sizeof(Elf32_Nhdr), "CORE", sizeof "CORE");

    char *note = head + NOTE_HEAD_BYTES, *words = note + register_set_note_offset(set);
    size_t size = set->word_bytes;
    put_at(note + SIGNAL_OFFSET, SIGTRAP, sizeof(uint16_t));
    put_at(note + register_set_thread_offset(set), 1, sizeof(uint32_t));
    VEC_FOREACH(saved, &crash->registers)
        if (saved->number < set->count)
            put_at(words + saved->number * size, saved->value, size);
    put_at(words + set->pc_in_note * size, crash->pc, size);
    uint64_t status = crash->fault_status.count > STATUS_IN_FAULT
                          ? crash->fault_status.items[STATUS_IN_FAULT]
                          : 0;
    if (set->status_in_note)
        put_at(words + set->status_in_note * size,
               status || set->machine != EM_ARM ? status : CORTEX_M_THUMB, size);
}

/* gdb reads a stack in lines, and takes the whole of one from wherever its first byte is. */
static struct dump_range whole_lines(const struct profile_memory *copy)
{
    uint64_t before = copy->address % LINE_BYTES;
    return (struct dump_range){copy->address - before,
                               (before + copy->size + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES};
}

static void put_memory(struct buffer *out, struct dump_range range,
                       const struct profile_moment *crash)
{
    char *bytes = append_zeros(out, range.size);
    VEC_FOREACH(copy, &crash->memory) {
        uint64_t start = MAX_OF(copy->address, range.address);
        uint64_t in_copy = start - copy->address, in_range = start - range.address;
        if (in_copy < copy->size && in_range < range.size)
            memcpy(bytes + in_range, copy->bytes + in_copy,
                   MIN_OF(copy->size - in_copy, range.size - in_range));
    }
}

struct error *core_write(const struct profile_source *source, const struct profile_moment *crash,
                         struct buffer *out)
{
    const struct register_set *set = register_set_find(source->run.machine, source->word_bytes);
    if (!set || !set->note_bytes || source->big_endian)
        return error_new("cores are written only for little-endian Arm, AArch64 and RISC-V");
    if (!crash->registers.count || !crash->pc)
        return error_new("the crash has no PC and registers, as after a watchdog's reset or when a "
                         "stack overflows");
    if (crash->memory.count > MOST_COPIES)
        return error_new("the crash has more than %d pieces of memory", MOST_COPIES);
    bool is_wide = set->word_bytes == 8;
    size_t segments = 1 + crash->memory.count, note_bytes = NOTE_HEAD_BYTES + set->note_bytes;
    uint64_t offset = header_bytes(is_wide) + segments * segment_bytes(is_wide);
    put_header(out, set, segments);
    put_segment(out, is_wide, PT_NOTE, offset, (struct dump_range){0, note_bytes});
    offset += note_bytes;
    VEC_FOREACH(copy, &crash->memory) {
        put_segment(out, is_wide, PT_LOAD, offset, whole_lines(copy));
        offset += whole_lines(copy).size;
    }
    put_note(out, set, crash);
    VEC_FOREACH(copy, &crash->memory)
        put_memory(out, whole_lines(copy), crash);
    return NULL;
}
