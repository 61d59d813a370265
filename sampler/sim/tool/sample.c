/* Takes a sample when a simulated counter overflows. */
#include "sampler/sim/tool/sample.h"

#include "sampler/assembler/freestanding/walk_flags.h"
#include "sampler/sim/tool/heap.h"
#include "sampler/sim/tool/link.h"
#include "sampler/sim/tool/ranges.h"
#include "sampler/sim/tool/stack.h"

static struct address_range break_area;

void sample_note_break(uint64_t start, uint64_t size)
{
    break_area.start = break_area.start ? break_area.start : start;
    break_area.end = MAX_OF(break_area.end, start + size);
}

/* Valgrind makes the stack and the break from anonymous memory, so the kernel's names are ours to
 * give. */
static uint64_t data_frame(uint64_t address, bool is_allocated)
{
    const struct module *module = modules_find_data(address);
    if (module)
        return module_frame(module, address);

    ThreadId thread = VG_(get_running_tid)();
    const NSegment *segment = VG_(am_find_nsegment)(address);
    const char *name = segment && segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
    struct queue_module memory = {.kind = MSHOT_MODULE_MEMORY};
    if (is_allocated || (address >= break_area.start && address < break_area.end)) {
        name = "[heap]";
    } else if (VG_(thread_get_stack_max)(thread) - address < VG_(thread_get_stack_size)(thread)) {
        name = "[stack]";
    } else if (name) {
        memory.flags = MSHOT_MODULE_FILE_OFFSETS;
        address = address - segment->start + segment->offset;
    } else if (segment) {
        name = "[anon]";
    }
    return queue_frame(name ? link_module_number(&memory, name) : QUEUE_NO_MODULE, address);
}

void sample_take(unsigned event, uint64_t weight, const struct sim_overflow *at)
{
    static struct unwind_frame walked[QUEUE_MAX_DEPTH];
    static uint64_t frames[QUEUE_MAX_DEPTH];
    if (!link_is_recording())
        return;
    struct unwind_result walk = stack_walk(&at->registers, walked, COUNT_OF(walked));
    frames[0] = module_frame(modules_find_code(at->pc), at->pc);
    for (size_t i = 1; i < walk.depth; i++)
        frames[i] = module_frame(stack_frame_module(&walked[i]), walked[i].address);

    struct queue_access access = {0};
    if (at->data_address) {
        access.allocation = heap_allocation_of(at->data_address);
        access.data = data_frame(at->data_address, access.allocation);
    }
    link_send_sample(event, weight, walk_flags(&walk), at->data_address ? &access : NULL, frames,
                     walk.depth);
}
