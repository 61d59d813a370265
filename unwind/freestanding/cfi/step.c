/* One step by the CFI itself: every register, any machine. */
#include "unwind/freestanding/cfi/expression.h"

unsigned cfi_stack_pointer(uint16_t machine)
{
    switch (machine) {
    case UNWIND_X86:
        return 4;
    case UNWIND_ARM:
        return 13;
    case UNWIND_AARCH64:
        return UNWIND_AARCH64_SP;
    case UNWIND_RISCV:
        return 2;
    case UNWIND_SPARC:
    case UNWIND_SPARC32PLUS:
        return 14;
    default:
        return UNWIND_X86_64_SP;
    }
}

static uint64_t resume_address(const struct unwind_module *module, uint64_t saved)
{
    enum {
        AARCH64_UPPER_HALF_BIT = 55,
        SPARC_CALL_AND_DELAY_SLOT = 8,
        CORTEX_M_EXC_RETURN_PREFIX = 0xffffff, /* such a value's lowest bit is no Thumb bit */
    };
    switch (module->machine) {
    case UNWIND_ARM:
        return saved >> 8 == CORTEX_M_EXC_RETURN_PREFIX ? saved : saved & ~UINT64_C(1);
    case UNWIND_AARCH64:
        return saved >> AARCH64_UPPER_HALF_BIT & 1 ? saved | ~unwind_aarch64.address_mask
                                                   : saved & unwind_aarch64.address_mask;
    case UNWIND_SPARC:
    case UNWIND_SPARC32PLUS:
        return saved ? cfi_wrap(module, saved + SPARC_CALL_AND_DELAY_SLOT) : 0;
    default:
        return saved;
    }
}

static enum unwind_status find_cfa(const struct cfi_frame *frame, const struct cfi_row *row,
                                   uint64_t *cfa)
{
    if (row->cfa_expression)
        return cfi_evaluate(frame, row->cfa_expression, NULL, cfa);
    uint64_t base = 0;
    enum unwind_status status = cfi_register(frame, row->cfa_register, &base);
    *cfa = cfi_wrap(frame->module, base + row->cfa_offset);
    return status;
}

static enum unwind_status unchanged(const struct cfi_frame *frame, unsigned column, uint64_t *value)
{
    *value = frame->registers->value[column];
    return unwind_register_known(frame->registers, column) ? UNWIND_FRAME : UNWIND_LOST_REGISTER;
}

static enum unwind_status load_saved(const struct cfi_frame *frame, unsigned column,
                                     uint64_t address, uint64_t *value)
{
    enum unwind_status status = cfi_load(frame, address, frame->module->word_size, value);

    /* An epilogue's CFI goes on naming the slot of a register that it has popped. That slot is
     * below the stack pointer, where a copy of the stack does not reach. */
    uint64_t sp;
    if (status != UNWIND_FRAME && frame->registers->interrupted &&
        cfi_register(frame, cfi_stack_pointer(frame->module->machine), &sp) == UNWIND_FRAME &&
        address < sp)
        return unchanged(frame, column, value);
    return status;
}

/* In a realigned frame, GCC says that the caller's frame pointer is where ours points, and goes on
 * saying so after it has been popped. By then it points outside the frame. */
static bool is_popped_frame_pointer(const struct cfi_frame *frame, unsigned column,
                                    uint64_t address, uint64_t cfa)
{
    const struct unwind_registers *registers = frame->registers;
    return frame->module->machine == UNWIND_X86_64 && column == UNWIND_X86_64_FP &&
           registers->interrupted && address == registers->value[column] &&
           (address < registers->value[UNWIND_X86_64_SP] || address >= cfa);
}

static enum unwind_status recover(const struct cfi_frame *frame, const struct cfi_row *row,
                                  uint64_t cfa, unsigned column, uint64_t *value)
{
    int64_t operand = row->value[column];
    switch (row->kind[column]) {
    case CFI_UNCHANGED:
        return unchanged(frame, column, value);
    case CFI_AT_OFFSET:
        return load_saved(frame, column, cfi_wrap(frame->module, cfa + operand), value);
    case CFI_IS_OFFSET:
        *value = cfi_wrap(frame->module, cfa + operand);
        return UNWIND_FRAME;
    case CFI_IN_REGISTER:
        return cfi_register(frame, operand, value);
    case CFI_AT_EXPRESSION: {
        uint64_t address;
        enum unwind_status status = cfi_evaluate(frame, operand, &cfa, &address);
        if (status != UNWIND_FRAME)
            return status;
        return is_popped_frame_pointer(frame, column, address, cfa)
                   ? unchanged(frame, column, value)
                   : load_saved(frame, column, address, value);
    }
    case CFI_IS_EXPRESSION:
        return cfi_evaluate(frame, operand, &cfa, value);
    default:
        return UNWIND_LOST_REGISTER;
    }
}

static enum unwind_status apply_row(const struct cfi_frame *frame, const struct cfi_row *row,
                                    struct unwind_registers *caller, uint64_t *cfa)
{
    unsigned return_column = frame->function->return_column;
    if (row->kind[return_column] == CFI_UNDEFINED)
        return UNWIND_ROOT;
    uint64_t value;
    enum unwind_status status = find_cfa(frame, row, cfa);
    if (status == UNWIND_FRAME)
        status = recover(frame, row, *cfa, return_column, &value);
    if (status != UNWIND_FRAME)
        return status;

    caller->interrupted = frame->function->is_signal_frame;
    caller->pc = caller->interrupted ? value : resume_address(frame->module, value);
    for (unsigned column = 0; column < CFI_COLUMN_COUNT; column++) {
        if (column != return_column && recover(frame, row, *cfa, column, &value) == UNWIND_FRAME)
            unwind_register_set(caller, column, value);
    }
    unsigned sp = cfi_stack_pointer(frame->module->machine);
    if (row->kind[sp] == CFI_UNCHANGED || row->kind[sp] == CFI_UNDEFINED)
        unwind_register_set(caller, sp, *cfa);
    return UNWIND_FRAME;
}

enum unwind_status cfi_step(const struct unwind_module *module, uint64_t bias,
                            struct cfi_memory *memory, struct unwind_registers *registers,
                            uint64_t *cfa)
{
    uint64_t address = cfi_wrap(module, unwind_site(registers) - bias), unwanted;
    struct cfi_function function;
    if (!cfi_find_function(module, address, &function))
        return UNWIND_NO_CFI;
    struct cfi_rows rows;
    cfi_rows_init(&rows, module, &function);
    if (!cfi_rows_seek(&rows, address))
        return UNWIND_BAD_CFI;

    struct cfi_frame frame = {module, &function, bias, memory, registers};
    struct unwind_registers caller = {0};
    enum unwind_status status = apply_row(&frame, &rows.row, &caller, cfa ? cfa : &unwanted);
    if (status == UNWIND_FRAME)
        *registers = caller;
    return status;
}
