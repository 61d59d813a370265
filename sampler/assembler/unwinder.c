/* Walks the copy of a stack, with the mappings that its process had when it was taken. */
#include "sampler/assembler/unwinder.h"

#include "base/alloc.h"
#include "kernel-shim/linux/perf/registers.h"
#include "sampler/assembler/module_code.h"

const struct unwind_mapping *unwinder_find_code(const struct address_space *space, uint64_t address)
{
    struct mapping *mapping = address_space_find(space, address);
    if (!mapping || !mapping->executable)
        return NULL;
    if (!mapping->range.module)
        mapping->range.module = module_code(mapping->module);
    return &mapping->range;
}

static const struct unwind_mapping *find_mapping(struct unwind_space *walked, uint64_t address)
{
    return unwinder_find_code(CONTAINER_OF(walked, struct unwinder, walked)->space, address);
}

void unwinder_init(struct unwinder *unwinder, size_t capacity)
{
    unwinder->walked = (struct unwind_space){
        .machine = perf_registers.machine,
        .cache = &unwinder->cache,
        .find_mapping = find_mapping,
    };
    unwind_cache_init(&unwinder->cache, alloc_zeroed(1, UNWIND_CACHE_DEFAULT_BYTES),
                      UNWIND_CACHE_DEFAULT_BYTES);
    unwinder->frames = alloc_zeroed(capacity, sizeof *unwinder->frames);
    unwinder->capacity = capacity;
}

void unwinder_deinit(struct unwinder *unwinder)
{
    free(unwinder->cache.entries);
    free(unwinder->frames);
}

static struct unwind_result walk_from(struct unwinder *unwinder, const struct perf_sample *sample,
                                      uint64_t pc)
{
    struct unwind_registers registers = sample->registers;
    registers.pc = pc;
    return unwind_walk(&unwinder->walked, &registers, &sample->stack, unwinder->frames,
                       unwinder->capacity);
}

struct unwind_result unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                                   const struct perf_sample *sample)
{
    unwinder->space = space;
    uint64_t pc = sample->registers.pc;
    if (sample->abi == PERF_SAMPLE_REGS_ABI_NONE)
        return (struct unwind_result){.end = UNWIND_ROOT};
    if (sample->abi != PERF_SAMPLE_REGS_ABI_64) {
        unwinder->frames[0] = (struct unwind_frame){pc, unwinder_find_code(space, pc)};
        return (struct unwind_result){.depth = 1, .end = UNWIND_NO_CFI};
    }
    /* With a precise event, the other registers are those of the interrupt on most kernels and
     * CPUs, and those of the precise PC on some. The wrong pair does not lead to a root. */
    if (sample->interrupt_pc && sample->interrupt_pc != pc) {
        struct unwind_result result = walk_from(unwinder, sample, sample->interrupt_pc);
        if (result.end == UNWIND_ROOT ||
            (result.end == UNWIND_STACK_ENDED && sample->stack_filled_copy))
            return result;
    }
    return walk_from(unwinder, sample, pc);
}
