/* Walks the copy of a stack, by our rules or by libunwind. */
#include "sampler/assembler/unwinder.h"

#include "base/alloc.h"
#include "kernel-shim/linux/perf/registers.h"
#include "sampler/assembler/generated_code.h"
#include "sampler/assembler/jit_map.h"
#include "sampler/assembler/stand_in_registers.h"
#include "unwind/hosted/libunwind.h"

struct copy_unwinder {
    struct unwinder unwinder;
    __typeof__(unwind_walk) *walk_stack;
    struct unwind_space walked;
    const struct address_space *space;
    struct unwind_cache cache;
    void *own_cache;
    struct generated_code generated;
    uint64_t sample_ns;
    struct stand_in stand_in;
};

static const struct unwind_mapping *find_mapping(struct unwind_space *walked, uint64_t address)
{
    return address_space_find_code(CONTAINER_OF(walked, struct copy_unwinder, walked)->space,
                                   address);
}

static bool find_code(struct unwind_space *walked, uint64_t address, struct unwind_stack *code)
{
    struct copy_unwinder *self = CONTAINER_OF(walked, struct copy_unwinder, walked);
    const struct mapping *mapping = address_space_find(self->space, address);
    if (!mapping || !mapping->executable)
        return false;
    return generated_code_find(&self->generated, self->space->modules->target, self->space->pid,
                               address, self->sample_ns, code);
}

static struct elf_bytes find_eh_frame(struct unwind_space *walked, uint64_t address)
{
    const struct unwinder *unwinder = &CONTAINER_OF(walked, struct copy_unwinder, walked)->unwinder;
    return unwinder->jit ? jit_map_eh_frame(unwinder->jit, address, unwinder->time_ns)
                         : (struct elf_bytes){0};
}

static bool find_stand_in(struct unwind_space *walked, uint64_t address, struct unwind_stack *stack)
{
    return stand_in_find_stack(&CONTAINER_OF(walked, struct copy_unwinder, walked)->stand_in,
                               address, stack);
}

static struct unwind_result walk_without_registers(struct copy_unwinder *self,
                                                   const struct stack_copy *copy,
                                                   struct unwind_frame *frames, size_t capacity)
{
    struct stand_in *stand_in = &self->stand_in;
    stand_in_init(stand_in, copy, self->walked.machine);
    self->walked.find_stack = find_stand_in;
    struct unwind_result result =
        self->walk_stack(&self->walked, &stand_in->registers, &stand_in->memory, frames, capacity);
    self->walked.find_stack = NULL;
    /* A longer copy is seldom what was missing. */
    if (result.end == UNWIND_STACK_ENDED)
        result.end = UNWIND_LOST_REGISTER;
    return result;
}

/* The kernel gives the registers as its own, which x86 numbers in another order. Of a 32-bit Arm
 * program only the PC is known. */
static struct unwind_result walk_32_bit(struct copy_unwinder *self, const struct stack_copy *copy,
                                        struct unwind_frame *frames, size_t capacity)
{
    static const uint8_t wide_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    struct unwind_registers registers = {.pc = copy->registers->pc, .interrupted = true};
    if (self->walked.machine != UNWIND_X86_64) {
        frames[0] = (struct unwind_frame){registers.pc, find_mapping(&self->walked, registers.pc)};
        return (struct unwind_result){.depth = 1, .end = UNWIND_NO_CFI};
    }
    for (unsigned number = 0; number < COUNT_OF(wide_numbers); number++)
        if (unwind_register_known(copy->registers, wide_numbers[number]))
            unwind_register_set(&registers, number,
                                (uint32_t)copy->registers->value[wide_numbers[number]]);
    self->walked.machine = UNWIND_X86;
    struct unwind_result result =
        unwind_walk(&self->walked, &registers, &copy->memory, frames, capacity);
    self->walked.machine = UNWIND_X86_64;
    return result;
}

static struct unwind_result walk_copy(struct copy_unwinder *self, const struct stack_copy *copy,
                                      struct unwind_frame *frames, size_t capacity)
{
    if (!copy->registers)
        return walk_without_registers(self, copy, frames, capacity);
    if (copy->is_32_bit)
        return walk_32_bit(self, copy, frames, capacity);
    return self->walk_stack(&self->walked, copy->registers, &copy->memory, frames, capacity);
}

static struct unwind_result walk(struct unwinder *unwinder, const struct address_space *space,
                                 const struct stack_copy *copy, struct unwind_frame *frames,
                                 size_t capacity)
{
    struct copy_unwinder *self = CONTAINER_OF(unwinder, struct copy_unwinder, unwinder);
    self->space = space;
    self->sample_ns = copy->time_ns;
    self->generated.was_rewritten = false;
    struct unwind_result result = walk_copy(self, copy, frames, capacity);
    if (!self->generated.was_rewritten)
        return result;
    size_t sure = 0;
    while (sure < result.depth && frames[sure].mapping && frames[sure].mapping->module)
        sure++;
    return (struct unwind_result){.depth = MIN_OF(sure + 1, result.depth),
                                  .end = UNWIND_CODE_CHANGED};
}

struct unwinder *unwinder_new(enum unwinder_kind kind)
{
    struct copy_unwinder *self = ALLOC(struct copy_unwinder);
    self->unwinder.walk = walk;
    self->walk_stack = kind == UNWINDER_LIBUNWIND ? unwind_walk_with_libunwind : unwind_walk;
    self->walked = (struct unwind_space){
        .machine = perf_registers.machine,
        .cache = &self->cache,
        .find_mapping = find_mapping,
        .find_code = find_code,
        .find_eh_frame = find_eh_frame,
    };
    self->own_cache = alloc_zeroed(1, UNWIND_CACHE_DEFAULT_BYTES);
    unwind_cache_init(&self->cache, self->own_cache, UNWIND_CACHE_DEFAULT_BYTES);
    return &self->unwinder;
}

void unwinder_set_machine(struct unwinder *unwinder, enum unwind_machine machine)
{
    CONTAINER_OF(unwinder, struct copy_unwinder, unwinder)->walked.machine = machine;
}

void unwinder_use_cache(struct unwinder *unwinder, struct unwind_cache cache)
{
    CONTAINER_OF(unwinder, struct copy_unwinder, unwinder)->cache = cache;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    struct copy_unwinder *self = CONTAINER_OF(unwinder, struct copy_unwinder, unwinder);
    generated_code_deinit(&self->generated);
    free(self->own_cache);
    free(self);
}
