/* Finds how control comes to a cold block or to the handler of an exception. */
#include "unwind/freestanding/derive/way_in.h"

#include "base/macros.h"
#include "unwind/freestanding/derive/entry.h"
#include "unwind/freestanding/derive/path.h"

enum {
    JUMP_REACH = 4 << 20, /* a search of this much takes some milliseconds */
    MAX_BLOCK_BYTES = 1024,
    MAX_JUMPS = 4,
    STACK_ALIGNMENT = 16,
};

/* Keeps the jumps to the highest addresses, highest first. */
static void keep_jump(struct jump *jumps, struct jump found)
{
    for (unsigned i = 0; i < MAX_JUMPS && found.to != jumps[i].to; i++) {
        if (found.to > jumps[i].to) {
            struct jump lower = jumps[i];
            jumps[i] = found;
            found = lower;
        }
    }
}

/* Of x86-64, where compilers split functions: jmp and jcc with a distance of four bytes. Bytes that
 * only look like one are most unlikely to hit so small a range. */
static void find_far_jumps(const struct elf_bytes *text, uint64_t address, struct jump *jumps)
{
    uint64_t offset = address - text->address, end = MIN_OF(offset + JUMP_REACH, text->size);
    for (uint64_t at = offset - MIN_OF(offset, JUMP_REACH) + 2; at + 4 <= end; at++) {
        int32_t distance;
        __builtin_memcpy(&distance, text->data + at, sizeof distance);
        uint64_t to = at + 4 + distance;
        if (offset - to >= MAX_BLOCK_BYTES)
            continue;
        uint8_t opcode = text->data[at - 1];
        unsigned size = opcode == 0xe9 ? 1 : opcode >> 4 == 8 && text->data[at - 2] == 0x0f ? 2 : 0;
        if (size && offset - at >= MAX_BLOCK_BYTES)
            keep_jump(jumps, (struct jump){text->address + at - size, text->address + to});
    }
}

/* Control leaves `from` for `to`, with the frame as it is. */
__attribute__((noinline)) static bool extend(struct code *code, struct way_in *way, uint64_t from,
                                             uint64_t to)
{
    const struct unwind_architecture *arch = code->architecture;
    struct path path = {.goal = PATH_WITHIN_FRAME, .start = to, .address = way->address};
    const struct value *registers = path.state.registers;
    int64_t moved;
    if (!path_find(code, &path) ||
        !value_difference(registers[arch->sp], value_of_register(arch->sp), &moved))
        return false;
    way->address = from;
    way->sp_moved += moved;
    way->changes_fp |= !value_equals(registers[arch->fp], value_of_register(arch->fp));
    way->changes_extra |= !value_equals(registers[arch->extra], value_of_register(arch->extra));
    return true;
}

/* A function is entered with its stack a return address out of line, and aligns it for a call. */
__attribute__((noinline)) static bool has_frame_already(struct code *code, uint64_t address)
{
    unsigned sp = code->architecture->sp;
    struct path path = {.goal = PATH_TO_CALL, .start = address};
    int64_t moved;
    return path_find(code, &path) &&
           value_difference(path.state.registers[sp], value_of_register(sp), &moved) &&
           moved % STACK_ALIGNMENT == 0;
}

bool way_in_by_jump(struct code *code, struct way_in *way)
{
    struct jump jumps[MAX_JUMPS] = {{0}};
    if (code->architecture->machine != UNWIND_X86_64)
        return false;
    find_far_jumps(&code->reader.module->code, way->address, jumps);
    keep_jump(jumps, entry_find_jump(code, way->address));
    for (unsigned i = 0; i < MAX_JUMPS && jumps[i].to; i++)
        if (extend(code, way, jumps[i].from, jumps[i].to))
            return true;
    return false;
}

/* A handler lies behind the calls that it serves, and begins with the frame that they have. */
bool way_in_by_exception(struct code *code, struct way_in *way)
{
    if (code->architecture->has_link_register)
        return false;
    struct handler handler = entry_find_handler(code, way->address);
    return handler.call && has_frame_already(code, handler.start) &&
           extend(code, way, handler.call, handler.start);
}
