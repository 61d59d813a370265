/* Lets the walker use a copy of a stack that came without registers. */
#include "sampler/assembler/stand_in_registers.h"

#include "unwind/freestanding/architecture.h"

/* No process has such addresses. The records are so far apart that no frame's size leads from one
 * to the next: only a saved frame pointer does. */
#define COPY_ADDRESS    (UINT64_C(1) << 60)
#define RECORDS_ADDRESS (UINT64_C(1) << 61)
#define RECORD_SPACING  (UINT64_C(1) << 40)

void stand_in_init(struct stand_in *stand_in, const struct stack_copy *copy, uint16_t machine)
{
    const struct unwind_architecture *architecture = unwind_architecture_of(machine);
    *stand_in = (struct stand_in){
        .copy = copy,
        .registers = {.pc = copy->chain[0], .interrupted = true},
        .memory = {COPY_ADDRESS, COPY_ADDRESS + (copy->memory.end - copy->memory.start),
                   copy->memory.bytes},
    };
    unwind_register_set(&stand_in->registers, architecture->sp, COPY_ADDRESS);
    unwind_register_set(&stand_in->registers, architecture->fp, RECORDS_ADDRESS);
}

bool stand_in_find_stack(struct stand_in *stand_in, uint64_t address, struct unwind_stack *stack)
{
    uint64_t index = (address - RECORDS_ADDRESS) / RECORD_SPACING;
    if (address < RECORDS_ADDRESS || address % RECORD_SPACING >= sizeof stand_in->frame_record ||
        index + 1 >= stand_in->copy->chain_depth)
        return false;
    uint64_t start = RECORDS_ADDRESS + index * RECORD_SPACING;
    stand_in->frame_record[0] = start + RECORD_SPACING;
    stand_in->frame_record[1] = stand_in->copy->chain[index + 1];
    *stack =
        (struct unwind_stack){start, start + sizeof stand_in->frame_record, stand_in->frame_record};
    return true;
}
