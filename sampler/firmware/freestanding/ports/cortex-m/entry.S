/* The ways into a crash on Cortex-M, in instructions that a Cortex-M0 has. */
#include "sampler/firmware/freestanding/ports/entry.h"

    .syntax unified
    .thumb

function mshot_crash
    udf #0
end_function mshot_crash

/* The processor has saved r0 to r3, so they are free. */
function mshot_fault_handler
    .cfi_undefined lr
    cpsid i
    mov r1, sp
    mov r2, lr
#if __ARM_ARCH >= 8
    /* The fault stack may lie below the main stack's limit. */
    mrs r3, msplim
    movs r0, #0
    msr msplim, r0
#endif
    ldr r0, =mshot_fault_stack_end
    ldr r0, [r0]
    subs r0, #16 * 4
    mov sp, r0
    adds r0, #4 * 4
    stmia r0!, {r4-r7}
    mov r4, r8
    mov r5, r9
    mov r6, r10
    mov r7, r11
    stmia r0!, {r4-r7}
    mov r0, sp
    bl mshot_port_fault
    .ltorg
end_function mshot_fault_handler
