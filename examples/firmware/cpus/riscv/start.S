/* Vectors, start-up and the switch between tasks on RV64. All runs in machine mode. */
#include "sampler/firmware/freestanding/ports/entry.h"

#define MSTATUS_MIE     8
#define PMP_LOCKED_READ_EXECUTE 0x9d
#define VECTORED        1
#define INTERRUPT_BYTES (20 * 8)
#define YIELD_BYTES     (14 * 8)

    .section .vectors, "ax"
    .option push
    .option norvc
    j reset
    .balign 256
vectors:
    j mshot_fault_handler
    .rept 15
    j interrupt_entry
    .endr
    .option pop

function reset
    lla t0, vectors + VECTORED
    csrw mtvec, t0
    /* The code is in RAM, below the stacks. Lock its megabyte against writes. */
    li t0, (0x80000000 + 0x7ffff) >> 2
    csrw pmpaddr0, t0
    li t0, PMP_LOCKED_READ_EXECUTE
    csrw pmpcfg0, t0
    lla sp, main_stack_end
    call board_start_c
end_function reset

    .macro transfer instruction, offset, registers:vararg
    .set .Lat, \offset
    .irp register, \registers
    \instruction \register, .Lat(sp)
    .set .Lat, .Lat + 8
    .endr
    .endm

#define SCRATCH ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7
#define SAVED   ra, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11

/* The CFI lets a stack go on from a handler into the code that it interrupted. The PC needs a
 * column below 32, so it borrows that of t0. */
function interrupt_entry
    .cfi_signal_frame
    .cfi_return_column t0
    addi sp, sp, -INTERRUPT_BYTES
    transfer sd, 32, SCRATCH
    csrr t0, mepc
    addi t1, sp, INTERRUPT_BYTES
    transfer sd, 0, t0, t1, s0, ra /* struct mshot_context */
    .cfi_def_cfa_offset INTERRUPT_BYTES
    .cfi_offset t0, -INTERRUPT_BYTES
    .cfi_offset ra, 24 - INTERRUPT_BYTES
    mv a0, sp
    call board_interrupt
    transfer ld, 32, SCRATCH
    addi sp, sp, INTERRUPT_BYTES
    mret
end_function interrupt_entry

function cpu_yield
    addi sp, sp, -YIELD_BYTES
    transfer sd, 0, SAVED
    .cfi_def_cfa_offset YIELD_BYTES
    .cfi_offset ra, -YIELD_BYTES
    .cfi_offset s0, 8 - YIELD_BYTES
    csrci mstatus, MSTATUS_MIE
    mv a0, sp
    call scheduler_switch
    .global cpu_yield_resume
cpu_yield_resume:
    mv sp, a0
    .cfi_def_cfa_offset YIELD_BYTES
    csrsi mstatus, MSTATUS_MIE
    transfer ld, 0, SAVED
    addi sp, sp, YIELD_BYTES
    ret
end_function cpu_yield

function start_task
    .cfi_undefined ra
    call scheduler_run_task
end_function start_task

    .section .rodata
    .balign 8
    .global cpu_first_frame, cpu_first_frame_end
cpu_first_frame:
    .quad start_task
    .zero YIELD_BYTES - 8
cpu_first_frame_end:
