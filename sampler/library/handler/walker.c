/* Walks the calling thread's live stack. */
#include "sampler/library/handler/walker.h"

#include <sys/mman.h>

#include "base/macros.h"
#include "kernel-shim/linux/signal/machine.h"
#include "kernel-shim/linux/signal/system.h"
#include "sampler/assembler/freestanding/walk_flags.h"
#include "sampler/library/handler/memory.h"

static struct unwind_cache rules;

/* Nothing tells where generated code begins or ends, so this one mapping stands for all of it. It
 * is empty, which makes the walk ask about every address. */
static const struct unwind_mapping generated_code;

bool walker_prepare(void)
{
    if (rules.entries)
        return true;
    void *memory = memory_map(UNWIND_CACHE_DEFAULT_BYTES);
    if (!memory)
        return false;
    static struct memory_range range;
    memory_note(&range, memory, UNWIND_CACHE_DEFAULT_BYTES);
    madvise(memory, UNWIND_CACHE_DEFAULT_BYTES, MADV_DONTDUMP);
    unwind_cache_init(&rules, memory, UNWIND_CACHE_DEFAULT_BYTES);
    return true;
}

static uintptr_t page_of(uintptr_t address)
{
    return address & -SMALLEST_PAGE_BYTES;
}

void walker_set_stack(struct walker *walker, uintptr_t top, size_t limit)
{
    walker->top = walker->proven = page_of(top) + SMALLEST_PAGE_BYTES;
    walker->limit = limit;
}

static struct unwind_stack live_stack(uintptr_t start, uintptr_t end)
{
    return (struct unwind_stack){start, end, (const void *)start};
}

/* Each page of the thread's own stack is asked about once, and that stops at its guard. */
static void prove_stack(struct walker *walker, uintptr_t sp)
{
    if (walker->top - sp > walker->limit)
        return;
    while (walker->proven > sp && system_can_read(walker->proven - SMALLEST_PAGE_BYTES))
        walker->proven -= SMALLEST_PAGE_BYTES;
}

/* Any other stack, such as a coroutine's, may be gone next time: it is asked about page by page. */
static bool find_stack(struct unwind_space *space, uint64_t address, struct unwind_stack *stack)
{
    struct walker *walker = CONTAINER_OF(space, struct walker, space);
    uintptr_t last = address + sizeof(uint64_t) - 1;
    if (address >= walker->proven && address < last && last < walker->top)
        *stack = live_stack(walker->proven, walker->top);
    else if (system_can_read(MAX_OF(page_of(address), address & ~7)) &&
             (page_of(last) == page_of(address) || system_can_read(last)))
        *stack = live_stack(page_of(address), page_of(last) + SMALLEST_PAGE_BYTES);
    else
        return false;
    return true;
}

static const struct unwind_mapping *find_mapping(struct unwind_space *space, uint64_t address)
{
    struct walker *walker = CONTAINER_OF(space, struct walker, space);
    if (address == walker->bad_pc)
        return NULL;
    bool in_object;
    const struct loaded_module *module =
        loaded_modules_find(&walker->modules, walker->queue, address, &in_object);
    if (module)
        return &module->mapping;
    bool on_stack = address >= walker->proven && address < walker->top;
    return !in_object && !on_stack && system_can_read(address) ? &generated_code : NULL;
}

void walker_walk(struct walker *walker, struct queue *queue,
                 const struct unwind_registers *registers, bool pc_is_bad)
{
    walker->space = (struct unwind_space){.machine = machine_number,
                                          .cache = &rules,
                                          .find_mapping = find_mapping,
                                          .find_stack = find_stack,
                                          .find_code = find_stack};
    walker->queue = queue;
    walker->bad_pc = pc_is_bad ? registers->pc : 0;
    uintptr_t sp =
        registers->value[machine_number == UNWIND_X86_64 ? UNWIND_X86_64_SP : UNWIND_AARCH64_SP];
    prove_stack(walker, sp);
    struct unwind_stack stack = live_stack(sp, sp);
    find_stack(&walker->space, sp, &stack);

    /* The second walk starts with all the room for modules that there is. */
    for (int attempts = 2; attempts; attempts--) {
        loaded_modules_begin_walk(&walker->modules);
        walker->result =
            unwind_walk(&walker->space, registers, &stack, walker->frames, QUEUE_MAX_DEPTH);
        if (!walker->modules.overflowed)
            break;
    }
}

uint16_t walker_flags(const struct walker *walker)
{
    return walk_flags(&walker->result);
}

void walker_encode(const struct walker *walker, uint64_t *frames)
{
    for (size_t i = 0; i < walker->result.depth; i++) {
        const struct unwind_mapping *mapping = walker->frames[i].mapping;
        uint64_t address = walker->frames[i].address, number = QUEUE_NO_MODULE;
        if (mapping == &generated_code)
            number = QUEUE_GENERATED_CODE;
        else if (mapping && (number = CONTAINER_OF(mapping, struct loaded_module, mapping)->number))
            address -= mapping->bias;
        frames[i] = queue_frame(number, address);
    }
}
