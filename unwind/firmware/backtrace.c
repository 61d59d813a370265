/* Unwinds the registers and the copy of the stack that a crash left. */
#include "unwind/firmware/backtrace.h"

#include "base/cursor.h"
#include "formats/firmware/freestanding/frames.h"
#include "unwind/firmware/spans.h"

enum {
    MOST_SEARCHED_BYTES = 4096,
    LEAST_CHAIN_FRAMES = 3, /* of a chain that leaves the copy before it reaches a root */
};

struct unwinder {
    const struct firmware_image *image;
    const struct firmware_architecture *architecture;
    struct cfi_memory *memory;
    struct unwind_registers registers;
    uint64_t process_stack; /* 0 if it is not known, or has been entered */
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
    if (mshot_other_side((uint32_t)registers->pc) ||
        mshot_has_secure_frame((uint32_t)registers->pc))
        return false; /* the firmware's own walk handles TrustZone */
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
    registers->pc = architecture->has_exception_frames && mshot_is_exception_return((uint32_t)link)
                        ? link
                        : (link & ~UINT64_C(1)) + architecture->return_offset_bytes;
    registers->interrupted = false;
    if (rule->offset)
        registers->known = 0;
    unwind_register_set(registers, architecture->stack_pointer, cfa);
    unwind_register_set(registers, image->frame_pointer, fp);
    return UNWIND_FRAME;
}

static enum unwind_status step(struct unwinder *unwinder, uint64_t frame)
{
    const struct firmware_image *image = unwinder->image =
        firmware_image_of(unwinder->image, frame);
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
    if (link & MSHOT_EXC_RETURN_PROCESS_STACK) {
        if (!unwinder->process_stack)
            return UNWIND_SWITCHED_STACK;
        unwinder->registers.value[unwinder->architecture->stack_pointer] = unwinder->process_stack;
        unwinder->process_stack = 0;
    }
    return leave_exception(unwinder) ? UNWIND_FRAME : UNWIND_STACK_ENDED;
}

static enum unwind_status add_frames(struct unwinder *unwinder, size_t max_depth,
                                     struct firmware_stack *stack)
{
    const struct unwind_registers *registers = &unwinder->registers;
    enum unwind_status status = UNWIND_FRAME;
    while (status == UNWIND_FRAME && stack->frames.count < max_depth) {
        uint64_t frame = registers->interrupted ? registers->pc
                                                : firmware_frame_of_link(unwinder->architecture,
                                                                         link_of_return(unwinder));
        VEC_PUSH(&stack->frames, frame);
        status = step(unwinder, frame);
        if (status == UNWIND_FRAME)
            status = follow_special_return(unwinder);
    }
    stack->truncated = status != UNWIND_ROOT;
    return status;
}

void firmware_backtrace(const struct firmware_image *image, const struct unwind_registers *at_crash,
                        struct cfi_memory *memory, size_t max_depth, struct firmware_stack *stack)
{
    const struct firmware_architecture *architecture = image->architecture;
    struct unwinder unwinder = {image, architecture, memory, .registers = *at_crash};
    struct unwind_registers *registers = &unwinder.registers;
    if (architecture->has_exception_frames &&
        unwind_register_known(registers, FIRMWARE_PROCESS_STACK_POINTER))
        unwinder.process_stack = registers->value[FIRMWARE_PROCESS_STACK_POINTER];
    stack->truncated = true;
    if (!unwind_register_known(registers, architecture->stack_pointer) ||
        !unwind_register_known(registers, architecture->link))
        return;
    if (architecture->has_exception_frames && mshot_is_exception_return((uint32_t)registers->pc) &&
        !leave_exception(&unwinder))
        return;
    registers->pc &= ~UINT64_C(1);
    add_frames(&unwinder, max_depth, stack);
}

/* Takes the word at `slot` for the return address of a direct call, and unwinds from there. */
static bool unwind_from_slot(struct unwinder *unwinder, uint64_t slot, uint64_t link,
                             size_t max_depth, struct firmware_stack *stack)
{
    const struct firmware_image *image = unwinder->image;
    struct instruction call;
    if (!firmware_call_at(image, firmware_frame_of_link(image->architecture, link), &call))
        return false;
    const struct firmware_function *callee = firmware_function_at(image, call.target);
    AUTO_VEC rule_spans spans = {0};
    if (callee && call.target)
        firmware_function_spans(image, callee, &spans);
    VEC_FOREACH(span, &spans) {
        struct mshot_rule rule = span->rule;
        if (rule.kind != MSHOT_RULE_SP || !rule.return_slot)
            continue;
        unwinder->registers = (struct unwind_registers){0};
        unwind_register_set(&unwinder->registers, image->architecture->stack_pointer,
                            slot + (rule.return_slot - rule.offset) * MSHOT_RULE_UNIT_BYTES);
        if (step_by_rule(unwinder, &rule) != UNWIND_FRAME)
            return false;
        VEC_PUSH(&stack->frames, call.target);
        bool ran_out = add_frames(unwinder, max_depth, stack) == UNWIND_STACK_ENDED;
        size_t depth = stack->frames.count;
        firmware_stack_verify(image, stack);
        return !stack->truncated ||
               (ran_out && stack->frames.count == depth && depth >= LEAST_CHAIN_FRAMES);
    }
    return false;
}

void firmware_backtrace_above(const struct firmware_image *image, uint64_t lowest,
                              struct cfi_memory *memory, size_t max_depth,
                              struct firmware_stack *stack)
{
    struct unwinder unwinder = {
        .image = image, .architecture = image->architecture, .memory = memory};
    uint64_t link;
    for (uint64_t slot = lowest;
         slot - lowest < MOST_SEARCHED_BYTES && read_word(&unwinder, slot, &link);
         slot += image->elf->word_bytes) {
        if (unwind_from_slot(&unwinder, slot, link, max_depth, stack))
            return;
        stack->frames.count = 0;
    }
    stack->truncated = true;
}
