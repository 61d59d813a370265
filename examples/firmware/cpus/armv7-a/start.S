/* Vectors, start-up and the switch between tasks on ARMv7-A. All runs in supervisor mode. */
#include "sampler/firmware/freestanding/ports/entry.h"

#define SUPERVISOR 0x13

    .syntax unified
    .arm

    .section .vectors, "ax"
    b reset
    b mshot_undefined_handler
    b .
    b mshot_prefetch_abort_handler
    b mshot_data_abort_handler
    b .
    b interrupt_entry
    b .

function reset
    ldr sp, =main_stack_end
    bl board_start_c
    .ltorg
end_function reset

/* The CFI lets a stack go on from a handler into the code that it interrupted. */
function interrupt_entry
    .cfi_signal_frame
    .cfi_return_column pc
    sub lr, lr, #4
    srsdb sp!, #SUPERVISOR
    cps #SUPERVISOR
    push {r0-r4, r11, r12, lr}
    mov r2, r11
    mov r11, sp
    .cfi_def_cfa r11, 40
    .cfi_offset pc, -8
    .cfi_offset lr, -12
    .cfi_offset r11, -20
    ldr r0, [r11, #32]
    add r1, r11, #40
    bic sp, sp, #7
    push {r0-r2, lr} /* struct mshot_context */
    mov r0, sp
    bl board_interrupt
    mov sp, r11
    pop {r0-r4, r11, r12, lr}
    rfeia sp!
end_function interrupt_entry

function cpu_yield
    push {r3-r11, lr}
    .cfi_def_cfa_offset 40
    .cfi_offset lr, -4
    .cfi_offset r11, -8
    cpsid i
    mov r0, sp
    bl scheduler_switch
    .global cpu_yield_resume
cpu_yield_resume:
    mov sp, r0
    .cfi_def_cfa_offset 40
    cpsie i
    pop {r3-r11, pc}
end_function cpu_yield

function start_task
    .cfi_undefined lr
    bl scheduler_run_task
end_function start_task

    .section .rodata
    .balign 4
    .global cpu_first_frame, cpu_first_frame_end
cpu_first_frame:
    .zero 9 * 4
    .word start_task
cpu_first_frame_end:
