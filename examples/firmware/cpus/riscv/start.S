/* Vectors, start-up and the switch between tasks on RISC-V. All runs in one mode: machine, or
 * with BOARD_HAS_SBI supervisor. */
#include "sampler/firmware/freestanding/ports/entry.h"

#if __riscv_xlen == 64
#define LOAD  ld
#define STORE sd
#else
#define LOAD  lw
#define STORE sw
#endif
#define WORD (__riscv_xlen / 8)

#ifdef BOARD_HAS_SBI
#define IN_MODE(name)     s##name
#define INTERRUPTS_ON     2
#define TRAPS             by_cause
#else
#define IN_MODE(name)     m##name
#define INTERRUPTS_ON     8
#define TRAPS             vectors + VECTORED
#endif

#define PMP_LOCKED_READ_EXECUTE 0x9d
#define VECTORED        1
#define INTERRUPT_BYTES (20 * WORD)
#define YIELD_BYTES     (16 * WORD)

    /* With relaxation, binutils 2.40 gives gdb the sizes that the functions had before it. */
    .option norelax

    .section .vectors, "ax"
    .option push
    .option norvc
    j reset
    .balign 256
#ifdef BOARD_HAS_SBI
/* Not vectored: OpenSBI 1.1 passes a fault on by jumping to stvec, mode bits and all. */
by_cause:
    csrw sscratch, t0
    csrr t0, scause
    bltz t0, 1f
    csrr t0, sscratch
    j mshot_supervisor_fault_handler
1:  csrr t0, sscratch
    j interrupt_entry
#else
vectors:
    j mshot_fault_handler
    .rept 15
    j interrupt_entry
    .endr
#endif
    .option pop

function reset
    lla t0, TRAPS
    csrw IN_MODE(tvec), t0
#ifndef BOARD_HAS_SBI
    /* The code is in RAM, below the stacks. Lock its megabyte against writes. */
    li t0, (0x80000000 + 0x7ffff) >> 2
    csrw pmpaddr0, t0
    li t0, PMP_LOCKED_READ_EXECUTE
    csrw pmpcfg0, t0
#endif
    lla sp, main_stack_end
    call board_start_c
end_function reset

    .macro transfer instruction, offset, registers:vararg
    .set .Lat, \offset
    .irp register, \registers
    \instruction \register, .Lat(sp)
    .set .Lat, .Lat + WORD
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
    transfer STORE, 4 * WORD, SCRATCH
    csrr t0, IN_MODE(epc)
    addi t1, sp, INTERRUPT_BYTES
    transfer STORE, 0, t0, t1, s0, ra /* struct mshot_context */
    .cfi_def_cfa_offset INTERRUPT_BYTES
    .cfi_offset t0, -INTERRUPT_BYTES
    .cfi_offset ra, 3 * WORD - INTERRUPT_BYTES
    mv a0, sp
    call board_interrupt
    transfer LOAD, 4 * WORD, SCRATCH
    addi sp, sp, INTERRUPT_BYTES
    IN_MODE(ret)
end_function interrupt_entry

function cpu_yield
    addi sp, sp, -YIELD_BYTES
    transfer STORE, 0, SAVED
    .cfi_def_cfa_offset YIELD_BYTES
    .cfi_offset ra, -YIELD_BYTES
    .cfi_offset s0, WORD - YIELD_BYTES
    csrci IN_MODE(status), INTERRUPTS_ON
    mv a0, sp
    call scheduler_switch
    .global cpu_yield_resume
cpu_yield_resume:
    mv sp, a0
    .cfi_def_cfa_offset YIELD_BYTES
    csrsi IN_MODE(status), INTERRUPTS_ON
    transfer LOAD, 0, SAVED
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
    .dc.a start_task
    .zero YIELD_BYTES - WORD
cpu_first_frame_end:
