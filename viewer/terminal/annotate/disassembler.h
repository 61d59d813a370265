/* Machine code to text, through Capstone. */
#ifndef VIEWER_TERMINAL_ANNOTATE_DISASSEMBLER_H
#define VIEWER_TERMINAL_ANNOTATE_DISASSEMBLER_H

#include "base/arena.h"
#include "formats/elf/file.h"

struct instruction {
    uint64_t address; /* the ELF's own */
    uint32_t size;
    const char *text;
    bool has_target, is_jump; /* the second: it has a target, and is no call */
    uint64_t target;          /* of a direct call or jump */
};

typedef VEC(struct instruction) instruction_list;

/* Appends the instructions of `code`, which lies in `file`, with their text in `arena`. Whatever
 * cannot be decoded is shown as bytes. Returns false if that is all of it, because Capstone does
 * not know the architecture. */
bool disassemble(struct elf_file *file, struct elf_bytes code, bool intel_syntax,
                 struct arena *arena, instruction_list *out);

#endif
