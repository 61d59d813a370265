/* The code from which one rule is derived, and how much work that may still take. */
#ifndef UNWIND_FREESTANDING_DERIVE_CODE_H
#define UNWIND_FREESTANDING_DERIVE_CODE_H

#include "unwind/freestanding/derive/instruction.h"
#include "unwind/freestanding/walk.h"

#define CODE_MAX_CALLEES 48

enum return_verdict {
    NEVER_RETURNS,
    MAY_RETURN, /* as far as we can tell, such as a function of another module */
    RETURNS,
};

struct code_reader {
    const struct unwind_module *module; /* whose own addresses are used; NULL for generated code */
    struct unwind_space *space;         /* which reads generated code */
    struct unwind_stack window;         /* what was read last */
};

static inline struct code_reader code_reader_of_module(const struct unwind_module *module)
{
    const struct elf_bytes *text = &module->code;
    return (struct code_reader){.module = module,
                                .window = {text->address, text->address + text->size, text->data}};
}

struct code {
    struct code_reader reader;
    const struct unwind_architecture *architecture;
    int budget; /* of instructions to decode */

    unsigned depth; /* of the callees that are being looked into */
    unsigned callee_count;
    struct {
        uint64_t address;
        enum return_verdict verdict;
    } callees[CODE_MAX_CALLEES];
};

/* Copies what can be read of that many bytes, and zeros for the rest. Returns how many it read. */
size_t code_read(struct code_reader *reader, uint64_t address, uint8_t *bytes, size_t size);

/* FLOW_STOP where nothing can be read, or once the budget is spent. */
void code_decode(struct code *code, uint64_t address, struct instruction *instruction);

/* The call that ends at `return_address`. False if there is none. */
bool code_find_call(struct code *code, uint64_t return_address, uint64_t *call);

/* Whether the word at `slot` is filled by the loader with a function that never returns. */
bool code_imports_no_return(const struct code *code, uint64_t slot);

#endif
