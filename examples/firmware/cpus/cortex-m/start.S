/* Vectors, start-up and the switch between tasks on Cortex-M. */
#include "sampler/firmware/freestanding/ports/entry.h"

#define SHPR3 0xe000ed20
#define CPACR 0xe000ed88

    .syntax unified
    .thumb

    .weak nmi_handler, software_handler, urgent_handler
    .section .vectors, "a"
    .word main_stack_end, reset, nmi_handler
    .rept 5 /* HardFault, MemManage, BusFault, UsageFault, SecureFault */
    .word mshot_fault_handler
    .endr
    .word 0, 0, 0, 0, 0, 0, switch_tasks, 0
    .word software_handler, urgent_handler
    .word 0, timer_handler, 0, 0, 0, 0, timer_handler /* interrupt 3 on mps2-an505, else 8 */

function reset
    ldr r0, =SHPR3
    ldr r1, =0xff << 16 /* PendSV has the lowest priority */
    str r1, [r0]
#if __ARM_ARCH >= 8
    ldr r0, =bss_end + 7
    msr msplim, r0
#endif
#ifdef __ARM_FP
    ldr r0, =CPACR
    ldr r1, =0xf << 20
    str r1, [r0]
    isb
#endif
    bl board_start_c
    .ltorg
end_function reset

function switch_tasks
    mov r1, lr
    lsls r2, r1, #29
    bpl 2f /* from main(), which never runs again */
    mrs r0, psp
#ifdef __ARM_FP
    tst r1, #0x10
    it eq
    vstmdbeq r0!, {s16-s31}
#endif
    subs r0, #9 * 4
    str r1, [r0, #8 * 4]
    mov r1, r0
    stmia r1!, {r4-r7}
    .irp register, r8, r9, r10, r11
    mov r2, \register
    stmia r1!, {r2}
    .endr

2:  bl scheduler_switch
#if __ARM_ARCH >= 8
    ldr r1, =scheduler_stack_start
    ldr r1, [r1]
    adds r1, #(9 + 16) * 4 + 4 /* room for what this function saves, which no limit guards */
    msr psplim, r1
#endif
    ldmia r0!, {r4-r7}
    .irp register, r8, r9, r10, r11, lr
    ldmia r0!, {r1}
    mov \register, r1
    .endr
#ifdef __ARM_FP
    tst r1, #0x10
    it eq
    vldmiaeq r0!, {s16-s31}
#endif
    msr psp, r0
    bx lr
    .ltorg
end_function switch_tasks
