/* Vectors, start-up and the switch between tasks on AArch64. All runs at EL1. */
#include "sampler/firmware/freestanding/ports/entry.h"

#define MAIN_STACK_BYTES 0x2000
#define INTERRUPT_BYTES  (24 * 8)

    .section .vectors, "ax"
    b reset
    .balign 2048
vectors:
    .skip 4 * 128 /* never on SP_EL0 */
    b mshot_fault_handler
    .balign 128
    b interrupt_entry

/* A second CPU begins here too, with a stack below the first one's. */
function reset
    adr x0, vectors
    msr vbar_el1, x0
    ldr x0, =main_stack_end
    mov sp, x0
    mrs x0, mpidr_el1
    tst x0, #0xff
    b.ne 1f
    bl board_start_c
1:  sub sp, sp, #MAIN_STACK_BYTES
    bl board_start_second_cpu
    .ltorg
end_function reset

    .macro scratch_registers pair
    \pair x0, x1, [sp, #32]
    \pair x2, x3, [sp, #48]
    \pair x4, x5, [sp, #64]
    \pair x6, x7, [sp, #80]
    \pair x8, x9, [sp, #96]
    \pair x10, x11, [sp, #112]
    \pair x12, x13, [sp, #128]
    \pair x14, x15, [sp, #144]
    \pair x16, x17, [sp, #160]
    \pair x18, x30, [sp, #176]
    .endm

/* The CFI lets a stack go on from a handler into the code that it interrupted. The PC needs a
 * column below 32, so it borrows that of x0. */
function interrupt_entry
    .cfi_signal_frame
    .cfi_return_column x0
    sub sp, sp, #INTERRUPT_BYTES
    scratch_registers stp
    mrs x0, elr_el1
    add x1, sp, #INTERRUPT_BYTES
    stp x0, x1, [sp] /* struct mshot_context */
    stp x29, x30, [sp, #16]
    .cfi_def_cfa_offset INTERRUPT_BYTES
    .cfi_offset x0, -INTERRUPT_BYTES
    .cfi_offset x30, -8
    mov x0, sp
    bl board_interrupt
    scratch_registers ldp
    add sp, sp, #INTERRUPT_BYTES
    eret
end_function interrupt_entry

    .macro saved_registers pair
    \pair x19, x20, [sp, #16]
    \pair x21, x22, [sp, #32]
    \pair x23, x24, [sp, #48]
    \pair x25, x26, [sp, #64]
    \pair x27, x28, [sp, #80]
    .endm

function cpu_yield
    stp x29, x30, [sp, #-96]!
    .cfi_def_cfa_offset 96
    .cfi_offset x29, -96
    .cfi_offset x30, -88
    saved_registers stp
    msr daifset, #2
    mov x0, sp
    bl scheduler_switch
    .global cpu_yield_resume
cpu_yield_resume:
    mov sp, x0
    .cfi_def_cfa_offset 96
    msr daifclr, #2
    saved_registers ldp
    ldp x29, x30, [sp], #96
    ret
end_function cpu_yield

function start_task
    .cfi_undefined x30
    bl scheduler_run_task
end_function start_task

    .section .rodata
    .balign 8
    .global cpu_first_frame, cpu_first_frame_end
cpu_first_frame:
    .quad 0, start_task
    .zero 80
cpu_first_frame_end:
