/* DWARF call frame information, for any machine, word size and byte order. Damaged input gives a
 * failure, never a read outside the module's sections. Allocates nothing and takes no lock, so all
 * of it may be called from a signal handler. Addresses are the ELF's own unless said otherwise. */
#ifndef UNWIND_FREESTANDING_CFI_CFI_H
#define UNWIND_FREESTANDING_CFI_CFI_H

#include "unwind/freestanding/module.h"
#include "unwind/freestanding/registers.h"

/* A frame description entry (FDE), with what it inherits from its CIE. */
struct cfi_function {
    uint64_t start, end;
    bool is_signal_frame;

    /* Private. */
    bool in_debug_frame;
    uint8_t pointer_encoding;
    uint32_t offset; /* in its section */
    uint32_t return_column;
    uint32_t code_alignment;
    int32_t data_alignment;
    uint32_t initial_start, initial_end, program_start, program_end;
};

/* The function that holds `address`. */
bool cfi_find_function(const struct unwind_module *module, uint64_t address,
                       struct cfi_function *function);

/* Every function, in the order of the sections. `*cursor` starts as 0. */
bool cfi_next_function(const struct unwind_module *module, uint64_t *cursor,
                       struct cfi_function *function);

/* A cursor that skips the functions which .eh_frame_hdr lists. An index needs only the rest. */
uint64_t cfi_first_unlisted(const struct unwind_module *module);

enum cfi_location_kind {
    CFI_UNCHANGED,
    CFI_UNDEFINED,
    CFI_AT_OFFSET,     /* *(CFA + value) */
    CFI_IS_OFFSET,     /* CFA + value */
    CFI_IN_REGISTER,   /* register number `value` */
    CFI_AT_EXPRESSION, /* `value` is the expression's offset in the section */
    CFI_IS_EXPRESSION,
};

/* x86-64 has its return address in a column of its own, which is below this too. */
#define CFI_COLUMN_COUNT UNWIND_REGISTER_COUNT

/* How to find the caller from any address in [start, end). */
struct cfi_row {
    uint64_t start, end;
    int64_t cfa_offset;
    uint32_t cfa_register;
    uint32_t cfa_expression;        /* its offset in the section; 0 if the CFA is a sum */
    uint8_t kind[CFI_COLUMN_COUNT]; /* enum cfi_location_kind */
    int32_t value[CFI_COLUMN_COUNT];
};

#define CFI_MAX_REMEMBERED 4

/* The rows of one function, in ascending order. It takes 1.2 KiB. */
struct cfi_rows {
    struct cfi_row row;
    bool damaged; /* why cfi_rows_next() returned false before the function's end */

    /* Private. */
    const struct unwind_module *module;
    const struct cfi_function *function;
    uint32_t position, remembered_count;
    struct cfi_row initial, remembered[CFI_MAX_REMEMBERED];
};

void cfi_rows_init(struct cfi_rows *rows, const struct unwind_module *module,
                   const struct cfi_function *function);
bool cfi_rows_next(struct cfi_rows *rows);
bool cfi_rows_seek(struct cfi_rows *rows, uint64_t address); /* forwards only */

/* The memory of the program, by its running addresses. Embed it to keep state. */
struct cfi_memory {
    /* Copies the bytes as they are, in the target's byte order. */
    bool (*read)(struct cfi_memory *self, uint64_t address, void *bytes, size_t size);
};

/* Replaces `registers` with the caller's if it returns UNWIND_FRAME. The module runs `bias` bytes
 * from its own addresses. A register whose saved value cannot be read becomes unknown, which fails
 * only a step that needs it; so does the link register, which the call overwrote. The new `pc` is
 * where the caller resumes: without the Thumb bit or a pointer's signature, and on SPARC past the
 * delay slot. It is not judged: a zero, or a Cortex-M EXC_RETURN (its bit 0 cleared), is the
 * caller's to notice. On SPARC the register windows must have been flushed to the stack. `cfa` may
 * be NULL. */
enum unwind_status cfi_step(const struct unwind_module *module, uint64_t bias,
                            struct cfi_memory *memory, struct unwind_registers *registers,
                            uint64_t *cfa);

/* DWARF's number of the machine's stack pointer. */
unsigned cfi_stack_pointer(uint16_t machine);

#endif
