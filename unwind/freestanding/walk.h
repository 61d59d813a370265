/* Walks a stack, live or copied, with cached rules. Allocates nothing, takes no
 * lock, and reads only the stack ranges and modules that it is given, so it may be called from a
 * signal handler. It needs up to 4 KiB of stack when it meets a new address, and 32 KiB if that has
 * no CFI. */
#ifndef UNWIND_FREESTANDING_WALK_H
#define UNWIND_FREESTANDING_WALK_H

#include "unwind/freestanding/cache.h"
#include "unwind/freestanding/cfi/cfi.h"

/* Executable memory. Embed it in what else you know of the mapping. */
struct unwind_mapping {
    uint64_t start, end;
    uint64_t bias;                      /* running address minus the ELF's own */
    const struct unwind_module *module; /* NULL for a JIT's code or a file that cannot be read */
};

static inline bool unwind_mapping_holds(const struct unwind_mapping *mapping, uint64_t address)
{
    return address - mapping->start < mapping->end - mapping->start;
}

/* The addresses [start, end) can be read at `bytes`. For a live stack, that is `start` itself. */
struct unwind_stack {
    uint64_t start, end;
    const void *bytes;
};

static inline bool unwind_stack_holds(const struct unwind_stack *stack, uint64_t address,
                                      size_t size)
{
    return address >= stack->start && address < stack->end && size <= stack->end - address;
}

/* The process that is walked. Embed it to keep state. */
struct unwind_space {
    uint16_t machine;           /* one that unwind_architecture_of() knows */
    struct unwind_cache *cache; /* may be shared by all processes and threads */

    /* The executable mapping that holds `address`, or NULL. It must stay valid while the frames
     * are in use. Called only when a frame is outside the mapping of the one before. */
    const struct unwind_mapping *(*find_mapping)(struct unwind_space *self, uint64_t address);

    /* Optional. Called when a read falls outside the current stack, as above a signal frame on an
     * alternate stack. Sets `stack` to a range that holds `address` and is safe to read. */
    bool (*find_stack)(struct unwind_space *self, uint64_t address, struct unwind_stack *stack);

    /* Optional. The same for generated code, from which rules are then derived. The range need only
     * be good until the next call. */
    bool (*find_code)(struct unwind_space *self, uint64_t address, struct unwind_stack *code);

    /* Optional. The .eh_frame that a runtime gave for the generated code at `address`, at a running
     * address; or nothing. Asked where no rule can be derived. */
    struct elf_bytes (*find_eh_frame)(struct unwind_space *self, uint64_t address);
};

struct unwind_frame {
    /* The running address, inside the instruction: a return address has had 1 taken off. The
     * ELF's own address is this minus the mapping's bias. */
    uint64_t address;
    const struct unwind_mapping *mapping; /* NULL only for an interrupted PC in no mapping */
};

struct unwind_result {
    size_t depth;
    enum unwind_status end;  /* the stack is whole only if this is UNWIND_ROOT */
    bool used_frame_pointer; /* a frame had no rule, so a caller may have been skipped */
    bool used_instructions;  /* a frame had no CFI, and its rule was derived */
    uint64_t missed;         /* with UNWIND_STACK_ENDED: the address that could not be read, or 0 */
};

/* Fills `frames`, innermost first; the first is that of `registers`. These must include the stack
 * pointer, and should include all general registers: a few frames need the others. A PC in no
 * mapping is taken for a call through a bad pointer, and its caller is found. */
struct unwind_result unwind_walk(struct unwind_space *space,
                                 const struct unwind_registers *registers,
                                 const struct unwind_stack *stack, struct unwind_frame *frames,
                                 size_t capacity);

#endif
