/* Unwinds the registers and the copy of the stack that a crash left. */
#include "symbolizer/firmware/backtrace.h"

#include <string.h>

#include "formats/firmware/freestanding/frames.h"
#include "symbolizer/firmware/spans.h"

enum {
    SPARC_RETURN_OFFSET = 8
};

struct unwinder {
    struct cfi_memory memory;
    const struct firmware_image *image;
    const struct profile_moment *moment;
    struct unwind_registers registers;
};

static bool read_copy(struct cfi_memory *self, uint64_t address, void *bytes, size_t size)
{
    VEC_FOREACH(copy, &CONTAINER_OF(self, struct unwinder, memory)->moment->memory) {
        uint64_t offset = address - copy->address;
        if (offset <= copy->size && size <= copy->size - offset) {
            memcpy(bytes, copy->bytes + offset, size);
            return true;
        }
    }
    return false;
}

static bool read_word(struct unwinder *unwinder, uint64_t address, uint64_t *value)
{
    const struct elf_file *elf = unwinder->image->elf;
    uint8_t bytes[sizeof *value];
    if (!read_copy(&unwinder->memory, address, bytes, elf->word_bytes))
        return false;
    *value = elf_number(bytes, elf->word_bytes, elf->big_endian);
    return true;
}

static bool leave_exception(struct unwinder *unwinder)
{
    struct unwind_registers *registers = &unwinder->registers;
    const struct firmware_image *image = unwinder->image;
    uint64_t sp = registers->value[image->stack_pointer], pc, link, xpsr;
    if (!read_word(unwinder, sp + offsetof(struct mshot_exception_frame, pc), &pc) ||
        !read_word(unwinder, sp + offsetof(struct mshot_exception_frame, lr), &link) ||
        !read_word(unwinder, sp + offsetof(struct mshot_exception_frame, xpsr), &xpsr))
        return false;
    sp += mshot_exception_frame_bytes((uint32_t)registers->pc, (uint32_t)xpsr);
    unwind_register_set(registers, image->stack_pointer, sp);
    unwind_register_set(registers, image->link, link);
    registers->pc = pc;
    registers->interrupted = true;
    return true;
}

/* For where the CFI is wrong. A rule follows only SP and FP, so a frame may hide the others. */
static enum unwind_status step_by_rule(struct unwinder *unwinder, const struct mshot_rule *rule)
{
    const struct firmware_image *image = unwinder->image;
    struct unwind_registers *registers = &unwinder->registers;
    unsigned base = rule->kind == MSHOT_RULE_FP ? image->frame_pointer : image->stack_pointer;
    if (rule->kind < MSHOT_RULE_SP || !unwind_register_known(registers, base) ||
        (!rule->return_slot && !registers->interrupted))
        return UNWIND_NO_CFI;

    uint64_t cfa = registers->value[base] + rule->offset * MSHOT_RULE_UNIT_BYTES;
    uint64_t link = registers->value[image->link], fp = registers->value[image->frame_pointer];
    if ((rule->return_slot &&
         !read_word(unwinder, cfa - rule->return_slot * MSHOT_RULE_UNIT_BYTES, &link)) ||
        (rule->fp_slot && !read_word(unwinder, cfa - rule->fp_slot * MSHOT_RULE_UNIT_BYTES, &fp)))
        return UNWIND_STACK_ENDED;
    registers->pc = link & ~UINT64_C(1);
    registers->interrupted = false;
    if (rule->offset)
        registers->known = 0;
    if (image->elf->machine == EM_SPARC)
        registers->pc += SPARC_RETURN_OFFSET;
    unwind_register_set(registers, image->stack_pointer, cfa);
    unwind_register_set(registers, image->frame_pointer, fp);
    return UNWIND_FRAME;
}

static enum unwind_status step(struct unwinder *unwinder, uint64_t frame)
{
    const struct firmware_image *image = unwinder->image;
    struct unwind_registers *registers = &unwinder->registers;
    struct rule_span span = firmware_span_at(image, frame);
    if (span.rule.kind == MSHOT_RULE_ROOT)
        return UNWIND_ROOT;

    /* A call through a bad pointer has changed nothing but the link register. */
    struct instruction call;
    uint64_t link_frame = firmware_frame_of_link(image, registers->value[image->link]);
    if (registers->interrupted && !firmware_function_at(image, frame) &&
        firmware_call_at(image, link_frame, &call) && !call.target)
        span.rule.kind = MSHOT_RULE_SP;

    uint64_t sp = registers->value[image->stack_pointer];
    bool was_interrupted = registers->interrupted;
    enum unwind_status status =
        span.overrides_cfi ? step_by_rule(unwinder, &span.rule)
                           : cfi_step(&image->unwind.module, 0, &unwinder->memory, registers, NULL);
    if (status == UNWIND_FRAME && registers->value[image->stack_pointer] < sp + !was_interrupted)
        return UNWIND_NO_PROGRESS;
    return status;
}

static uint64_t link_of_return(const struct unwinder *unwinder)
{
    bool is_sparc = unwinder->image->elf->machine == EM_SPARC;
    return unwinder->registers.pc - (is_sparc ? SPARC_RETURN_OFFSET : 0);
}

/* Deals with the return addresses that are no code. */
static enum unwind_status arrive(struct unwinder *unwinder)
{
    uint64_t link = link_of_return(unwinder);
    bool is_arm = unwinder->image->elf->machine == EM_ARM;
    if (unwinder->registers.interrupted)
        return UNWIND_FRAME;
    if (!link || (is_arm && (link | 1) == MSHOT_LINK_AT_RESET))
        return UNWIND_ROOT;
    if (!is_arm || !mshot_is_exception_return((uint32_t)link))
        return UNWIND_FRAME;
    /* Only the stack that was in use is copied. */
    if (link & MSHOT_EXC_RETURN_PROCESS_STACK)
        return UNWIND_SWITCHED_STACK;
    return leave_exception(unwinder) ? UNWIND_FRAME : UNWIND_STACK_ENDED;
}

void firmware_backtrace(const struct firmware_image *image, const struct profile_moment *moment,
                        struct firmware_stack *stack)
{
    struct unwinder unwinder = {
        {read_copy}, image, moment, {.pc = moment->pc, .interrupted = true}};
    struct unwind_registers *registers = &unwinder.registers;
    VEC_FOREACH(saved, &moment->registers) {
        if (saved->number < UNWIND_REGISTER_COUNT)
            unwind_register_set(registers, saved->number, saved->value);
    }
    stack->flags = MSHOT_SAMPLE_TRUNCATED;
    if (!unwind_register_known(registers, image->stack_pointer) ||
        !unwind_register_known(registers, image->link))
        return;
    if (image->elf->machine == EM_ARM && mshot_is_exception_return((uint32_t)moment->pc) &&
        !leave_exception(&unwinder))
        return;
    registers->pc &= ~UINT64_C(1);

    enum unwind_status status = UNWIND_FRAME;
    while (status == UNWIND_FRAME && stack->frames.count < MSHOT_MAX_DEPTH) {
        uint64_t frame = registers->interrupted
                             ? registers->pc
                             : firmware_frame_of_link(image, link_of_return(&unwinder));
        VEC_PUSH(&stack->frames, frame);
        status = step(&unwinder, frame);
        if (status == UNWIND_FRAME)
            status = arrive(&unwinder);
    }
    if (status == UNWIND_ROOT)
        stack->flags = 0;
}
