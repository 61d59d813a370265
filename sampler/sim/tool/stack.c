/* Walks the running thread's stack, where Valgrind's own map of the process says what is there. */
#include "sampler/sim/tool/stack.h"

#include "base/macros.h"

/* It stands for all code that is in no ELF file. It is empty, so the walk asks about each address.
 */
static const struct unwind_mapping generated_code;

static const struct unwind_mapping *find_mapping(struct unwind_space *space, uint64_t address)
{
    const struct module *module = modules_find_code(address);
    if (module)
        return &module->mapping;
    const NSegment *segment = VG_(am_find_nsegment)(address);
    bool has_run = segment && segment->hasT;
    return has_run ? &generated_code : NULL;
}

/* A mapping of a file may reach past its end, where a read would kill the process. Only a module's
 * data, as an alternate signal stack may be, is known not to. */
static bool find_stack(struct unwind_space *space, uint64_t address, struct unwind_stack *stack)
{
    const NSegment *segment = VG_(am_find_nsegment)(address);
    if (!segment || !segment->hasR ||
        !(segment->kind & (SkAnonC | SkShmC) ||
          (segment->kind == SkFileC && modules_find_data(address))))
        return false;
    *stack = (struct unwind_stack){segment->start, segment->end + 1, (const void *)segment->start};
    return true;
}

static struct unwind_cache rules;

static struct unwind_space process = {.machine = UNWIND_X86_64,
                                      .cache = &rules,
                                      .find_mapping = find_mapping,
                                      .find_stack = find_stack,
                                      .find_code = find_stack};

void stack_init(void)
{
    unwind_cache_init(&rules, tool_pages(UNWIND_CACHE_DEFAULT_BYTES), UNWIND_CACHE_DEFAULT_BYTES);
}

struct unwind_result stack_walk(const struct unwind_registers *registers,
                                struct unwind_frame *frames, size_t capacity)
{
    uint64_t sp = registers->value[UNWIND_X86_64_SP];
    struct unwind_stack stack = {sp, sp, (const void *)sp};
    find_stack(&process, sp, &stack);
    return unwind_walk(&process, registers, &stack, frames, capacity);
}

const struct module *stack_frame_module(const struct unwind_frame *frame)
{
    return frame->mapping && frame->mapping != &generated_code
               ? CONTAINER_OF(frame->mapping, struct module, mapping)
               : NULL;
}
