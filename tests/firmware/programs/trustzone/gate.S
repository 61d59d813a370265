/* The secure side's set-up. With IS_IMAGE it is a whole secure image, which starts the non-secure
 * one and then takes a share of the processor in its own SysTick. */
#include "sampler/firmware/freestanding/ports/entry.h"

    .syntax unified
    .thumb

    .macro store address, value
    ldr r0, =\address
    ldr r1, =\value
    str r1, [r0]
    .endm

    .macro make_non_secure region, start, end
    store 0xe000edd8, \region
    store 0xe000eddc, \start
    store 0xe000ede0, (\end - 32) | 1
    .endm

#ifdef IS_IMAGE
    .text
    .word 0x38001000, start
    .zero 13 * 4
    .word tick

function start
    bl open_third_sram
    make_non_secure 1, 0x40000000, 0x50000000
    store 0x50080070, 1            /* the timer */
    store 0x50080084, 1 << 5       /* the serial port */
    store 0xe000e380, 1 << 3       /* the timer's interrupt */
    store 0xe000ed88, 0xf << 20    /* the FPU */
    store 0xe000ed8c, 3 << 10
    store 0xe000ed20, 0x80 << 24   /* SysTick's priority, period and start */
    store 0xe000e014, 100003
    store 0xe000e010, 7
    store 0xe002ed08, 0x28200000   /* the other side's vectors */
    ldmia r1, {r2, r3}
    msr msp_ns, r2
    bic r3, #1
    bxns r3
end_function start

function tick
    ldr r0, =20000
1:  subs r0, #1
    bne 1b
    bx lr
end_function tick
#endif

function open_third_sram
    ldr r0, =0x58009000 /* its protection controller, whose index moves on by itself */
    ldr r2, [r0, #0x10]
    mov r1, #-1
1:  str r1, [r0, #0x1c]
    subs r2, #1
    bpl 1b
    make_non_secure 0, 0x28200000, 0x28400000
    store 0xe000edd0, 1
    dsb
    isb
    bx lr
    .ltorg
end_function open_third_sram
