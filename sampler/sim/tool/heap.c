/* Knows which call allocated each live block. */
#include "sampler/sim/tool/heap.h"

#include "base/macros.h"
#include "kernel-shim/sim/valgrind/ir.h"
#include "kernel-shim/sim/valgrind/x86_64.h"
#include "sampler/sim/tool/ranges.h"
#include "sampler/sim/tool/stack.h"

/* An unoptimised build of a hash table has about this many calls of the library's in a row. */
#define MAX_GO_BETWEENS 24

#define NO_CALL UINT64_MAX

struct block {
    struct address_range range;
    uint64_t allocation;
};

/* A thread's call of an allocator that has not returned. Calls within it, as from new to malloc,
 * are its own business. */
struct call {
    enum allocator_kind kind;
    uint64_t sp, return_address;
    uint64_t size, pointer; /* realloc's old block, or where posix_memalign puts the new one */
    uint64_t allocation;
};

static OSet *blocks;
static struct call *calls; /* by thread */
static struct call *running;

/* The running thread's `sp`, or NO_CALL. A return that leaves SP above it ends the call. */
static uint64_t awaited_sp = NO_CALL;

void heap_init(void)
{
    blocks = address_ranges_new(sizeof(struct block));
    calls = tool_pages(VG_N_THREADS * sizeof(*calls));
}

void heap_switch_thread(ThreadId thread)
{
    running = &calls[thread];
    awaited_sp = running->kind ? running->sp : NO_CALL;
}

void heap_forget_thread(ThreadId thread)
{
    calls[thread].kind = NO_ALLOCATOR;
}

static bool forget_one(struct address_range range)
{
    struct block *block = VG_(OSetGen_Remove)(blocks, &range);
    if (block)
        VG_(OSetGen_FreeNode)(blocks, block);
    return block;
}

void heap_forget(uint64_t start, uint64_t size)
{
    while (forget_one((struct address_range){start, start + size}))
        continue;
}

uint64_t heap_allocation_of(uint64_t address)
{
    const struct block *block = address_ranges_find(blocks, address);
    return block ? block->allocation : 0;
}

static bool is_go_between(const struct module *module, uint64_t address)
{
    return module && allocators_is_go_between(&module->allocators, address - module->mapping.bias);
}

/* The innermost call from code that wants the memory for itself. */
static uint64_t find_allocation(uint64_t return_address)
{
    const struct module *caller = modules_find_code(return_address - 1);
    uint64_t direct = module_frame(caller, return_address - 1);
    if (!is_go_between(caller, return_address - 1))
        return direct;

    struct unwind_registers registers;
    x86_64_registers(&registers);
    registers.pc = return_address;
    registers.value[UNWIND_X86_64_SP] += sizeof(return_address);
    struct unwind_frame frames[MAX_GO_BETWEENS];
    /* Most are found within a few frames, and a longer walk costs more. */
    for (size_t capacity = MAX_GO_BETWEENS / 8, i = 1; capacity <= COUNT_OF(frames);
         capacity *= 8) {
        struct unwind_result walk = stack_walk(&registers, frames, capacity);
        /* The root is the start-up code of the program or thread, which asked for nothing. */
        for (; i < walk.depth - (walk.end == UNWIND_ROOT); i++)
            if (!is_go_between(stack_frame_module(&frames[i]), frames[i].address))
                return module_frame(stack_frame_module(&frames[i]), frames[i].address);
    }
    return direct;
}

static void free_called(uint64_t pointer)
{
    if (pointer)
        forget_one((struct address_range){pointer, pointer + 1});
}

static void allocator_called(uint64_t kind, uint64_t sp, uint64_t first, uint64_t second,
                             uint64_t third)
{
    if (running->kind && sp <= running->sp)
        return;
    uint64_t return_address = *(const uint64_t *)sp;
    *running = (struct call){.kind = kind,
                             .sp = sp,
                             .return_address = return_address,
                             .pointer = first,
                             .allocation = find_allocation(return_address)};
    switch (kind) {
    case LIKE_MALLOC:
        running->size = first;
        break;
    case LIKE_CALLOC:
        running->size = first * second;
        break;
    case LIKE_POSIX_MEMALIGN:
        running->size = third;
        break;
    default:
        running->size = second;
    }
    awaited_sp = sp;
}

static void allocator_returned(uint64_t result, uint64_t target)
{
    enum allocator_kind kind = running->kind;
    running->kind = NO_ALLOCATOR;
    awaited_sp = NO_CALL;
    /* An exception or a longjmp has left the allocator, and this is some other function's return.
     */
    if (target != running->return_address)
        return;
    if (kind == LIKE_POSIX_MEMALIGN) {
        bool is_set = (int)result == 0 &&
                      VG_(am_is_valid_for_client)(running->pointer, sizeof(result), VKI_PROT_READ);
        result = is_set ? *(const uint64_t *)running->pointer : 0;
    }
    if (kind == LIKE_REALLOC && (result || !running->size))
        free_called(running->pointer);
    struct block made = {{result, result + running->size}, running->allocation};
    if (!result || made.range.end <= made.range.start)
        return;
    /* Whatever was here has been freed in a way that we do not watch. */
    heap_forget(result, running->size);
    struct block *block = VG_(OSetGen_AllocNode)(blocks, sizeof(*block));
    *block = made;
    VG_(OSetGen_Insert)(blocks, block);
}

static IRExpr *get(IRSB *out, int offset)
{
    return ir_keep(out, IRExpr_Get(offset, Ity_I64));
}

void heap_watch_entry(IRSB *out, uint64_t pc)
{
    const struct module *module = modules_find_code(pc);
    enum allocator_kind kind =
        module ? allocators_kind_at(&module->allocators, pc - module->mapping.bias) : NO_ALLOCATOR;
    if (kind == LIKE_FREE)
        IR_CALL(out, NULL, free_called, mkIRExprVec_1(get(out, GUEST_OFFSET(RDI))));
    else if (kind)
        IR_CALL(out, NULL, allocator_called,
                mkIRExprVec_5(ir_word(kind), get(out, GUEST_OFFSET(RSP)),
                              get(out, GUEST_OFFSET(RDI)), get(out, GUEST_OFFSET(RSI)),
                              get(out, GUEST_OFFSET(RDX))));
}

void heap_watch_return(IRSB *out)
{
    if (out->jumpkind != Ijk_Ret)
        return;
    IRExpr *is_above = ir_apply(out, Iop_CmpLT64U, ir_load(out, ir_pointer(&awaited_sp)),
                                get(out, GUEST_OFFSET(RSP)));
    IR_CALL(out, is_above, allocator_returned,
            mkIRExprVec_2(get(out, GUEST_OFFSET(RAX)), out->next));
}
