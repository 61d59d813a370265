/* Unwinds the registers and the copy of the stack that a crash left. */
#include "unwind/firmware/backtrace.h"

#include "base/cursor.h"
#include "formats/firmware/freestanding/frames.h"
#include "unwind/firmware/spans.h"

struct unwinder {
    const struct firmware_image *image;
    const struct firmware_architecture *architecture;
    struct cfi_memory *memory;
    struct unwind_registers registers;
};

static bool read_word(struct unwinder *unwinder, uint64_t address, uint64_t *value)
{
    const struct elf_file *elf = unwinder->image->elf;
    uint8_t bytes[sizeof *value];
    if (!unwinder->memory->read(unwinder->memory, address, bytes, elf->word_bytes))
        return false;
    *value = bytes_number(bytes, elf->word_bytes, elf->big_endian);
    return true;
}

static bool leave_exception(struct unwinder *unwinder)
{
    struct unwind_registers *registers = &unwinder->registers;
    const struct firmware_architecture *architecture = unwinder->architecture;
    uint64_t sp = registers->value[architecture->stack_pointer], pc, link, xpsr;
    if (!read_word(unwinder, sp + offsetof(struct mshot_exception_frame, pc), &pc) ||
        !read_word(unwinder, sp + offsetof(struct mshot_exception_frame, lr), &link) ||
        !read_word(unwinder, sp + offsetof(struct mshot_exception_frame, xpsr), &xpsr))
        return false;
    sp += mshot_exception_frame_bytes((uint32_t)registers->pc, (uint32_t)xpsr);
    unwind_register_set(registers, architecture->stack_pointer, sp);
    unwind_register_set(registers, architecture->link, link);
    registers->pc = pc;
    registers->interrupted = true;
    return true;
}

/* Steps where the CFI is wrong. A rule restores only SP and FP, so the other registers become
 * unknown once the function has a frame in which it may have saved them. */
static enum unwind_status step_by_rule(struct unwinder *unwinder, const struct mshot_rule *rule)
{
    const struct firmware_image *image = unwinder->image;
    const struct firmware_architecture *architecture = unwinder->architecture;
    struct unwind_registers *registers = &unwinder->registers;
    unsigned base =
        rule->kind == MSHOT_RULE_FP ? image->frame_pointer : architecture->stack_pointer;
    if (rule->kind < MSHOT_RULE_SP || !unwind_register_known(registers, base) ||
        (!rule->return_slot && !registers->interrupted))
        return UNWIND_NO_CFI;

    uint64_t cfa = registers->value[base] + rule->offset * MSHOT_RULE_UNIT_BYTES;
    uint64_t link = registers->value[architecture->link],
             fp = registers->value[image->frame_pointer];
    if ((rule->return_slot &&
         !read_word(unwinder, cfa - rule->return_slot * MSHOT_RULE_UNIT_BYTES, &link)) ||
        (rule->fp_slot && !read_word(unwinder, cfa - rule->fp_slot * MSHOT_RULE_UNIT_BYTES, &fp)))
        return UNWIND_STACK_ENDED;
    registers->pc = (link & ~UINT64_C(1)) + architecture->return_offset_bytes;
    registers->interrupted = false;
    if (rule->offset)
        registers->known = 0;
    unwind_register_set(registers, architecture->stack_pointer, cfa);
    unwind_register_set(registers, image->frame_pointer, fp);
    return UNWIND_FRAME;
}

static enum unwind_status step(struct unwinder *unwinder, uint64_t frame)
{
    const struct firmware_image *image = unwinder->image;
    const struct firmware_architecture *architecture = unwinder->architecture;
    struct unwind_registers *registers = &unwinder->registers;
    struct rule_span span = firmware_span_at(image, frame);
    if (span.rule.kind == MSHOT_RULE_ROOT)
        return UNWIND_ROOT;

    /* A call through a bad pointer has changed nothing but the link register. */
    struct instruction call;
    uint64_t link_frame =
        firmware_frame_of_link(architecture, registers->value[architecture->link]);
    if (registers->interrupted && !firmware_function_at(image, frame) &&
        firmware_call_at(image, link_frame, &call) && !call.target)
        span.rule.kind = MSHOT_RULE_SP;

    uint64_t sp = registers->value[architecture->stack_pointer];
    bool was_interrupted = registers->interrupted;
    enum unwind_status status =
        span.overrides_cfi ? step_by_rule(unwinder, &span.rule)
                           : cfi_step(&image->unwind.module, 0, unwinder->memory, registers, NULL);
    if (status == UNWIND_FRAME &&
        registers->value[architecture->stack_pointer] < sp + !was_interrupted)
        return UNWIND_NO_PROGRESS;
    return status;
}

static uint64_t link_of_return(const struct unwinder *unwinder)
{
    return unwinder->registers.pc - unwinder->architecture->return_offset_bytes;
}

/* Some return addresses are no code: they mark the root, or an exception's frame. */
static enum unwind_status follow_special_return(struct unwinder *unwinder)
{
    uint64_t link = link_of_return(unwinder);
    bool has_exception_frames = unwinder->architecture->has_exception_frames;
    if (unwinder->registers.interrupted)
        return UNWIND_FRAME;
    if (!link || (has_exception_frames && (link | 1) == MSHOT_LINK_AT_RESET))
        return UNWIND_ROOT;
    if (!has_exception_frames || !mshot_is_exception_return((uint32_t)link))
        return UNWIND_FRAME;
    /* Only the stack that was in use is copied. */
    if (link & MSHOT_EXC_RETURN_PROCESS_STACK)
        return UNWIND_SWITCHED_STACK;
    return leave_exception(unwinder) ? UNWIND_FRAME : UNWIND_STACK_ENDED;
}

void firmware_backtrace(const struct firmware_image *image, const struct unwind_registers *at_crash,
                        struct cfi_memory *memory, size_t max_depth, struct firmware_stack *stack)
{
    const struct firmware_architecture *architecture = image->architecture;
    struct unwinder unwinder = {image, architecture, memory, *at_crash};
    struct unwind_registers *registers = &unwinder.registers;
    stack->truncated = true;
    if (!unwind_register_known(registers, architecture->stack_pointer) ||
        !unwind_register_known(registers, architecture->link))
        return;
    if (architecture->has_exception_frames && mshot_is_exception_return((uint32_t)registers->pc) &&
        !leave_exception(&unwinder))
        return;
    registers->pc &= ~UINT64_C(1);

    enum unwind_status status = UNWIND_FRAME;
    while (status == UNWIND_FRAME && stack->frames.count < max_depth) {
        uint64_t frame = registers->interrupted
                             ? registers->pc
                             : firmware_frame_of_link(architecture, link_of_return(&unwinder));
        VEC_PUSH(&stack->frames, frame);
        status = step(&unwinder, frame);
        if (status == UNWIND_FRAME)
            status = follow_special_return(&unwinder);
    }
    stack->truncated = status != UNWIND_ROOT;
}
