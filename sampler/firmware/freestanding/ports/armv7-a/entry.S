/* The ways into a crash on ARMv7-A. The vectors are taken in ARM state. */
#include "sampler/firmware/freestanding/ports/entry.h"

#define MODE_MASK   0x1f
#define MODE_USER   0x10
#define MODE_SYSTEM 0x1f
#define MASK_IRQ_AND_FIQ 0xc0

    .syntax unified
    .arm

function mshot_crash
    udf #0
end_function mshot_crash

/* The exception's mode has a stack pointer of its own, so that one is free. */
    .macro handler name, vector
function \name
    .cfi_undefined lr
    ldr sp, =mshot_fault_stack_end
    ldr sp, [sp]
    sub sp, sp, #16 * 4
    stmia sp, {r0-r12}
    mov r1, #\vector
    b save_banked_registers
    .ltorg
end_function \name
    .endm

handler mshot_undefined_handler, 1
handler mshot_prefetch_abort_handler, 3
handler mshot_data_abort_handler, 4

/* Visits the mode that faulted for its sp and lr. */
    .type save_banked_registers, %function
save_banked_registers:
    .cfi_startproc
    .cfi_undefined lr
    cpsid if
    str lr, [sp, #15 * 4]
    mov r0, sp
    mrs r2, spsr
    mrs r4, cpsr
    and r3, r2, #MODE_MASK
    cmp r3, #MODE_USER
    moveq r3, #MODE_SYSTEM
    orr r3, r3, #MASK_IRQ_AND_FIQ
    msr cpsr_c, r3
    str sp, [r0, #13 * 4]
    str lr, [r0, #14 * 4]
    msr cpsr_c, r4
    bl mshot_port_fault
end_function save_banked_registers
