/* What cases.c cannot say in C: a fault with known registers, and functions without CFI.
 * One has a frame that its instructions tell, and the other takes SP from a register. */
#include "sampler/firmware/freestanding/ports/entry.h"

    .macro without_cfi name
    .text
    .balign 4
    .global \name
    .type \name, %function
\name:
    .endm

#if defined(__arm__)
    .syntax unified
#if __ARM_ARCH_PROFILE == 'M'
    .thumb
#define FP r7
#else
#define FP r11
#endif

    .macro fault_with_registers_pushing bytes, registers:vararg
    push {\registers}
    .cfi_def_cfa_offset \bytes
    .cfi_offset lr, -4
    .cfi_offset FP, -8
    .irp n, 14, 12, 11, 10, 9, 8, 7, 5, 4, 3, 2, 1, 0
    ldr r0, =0x100 + \n
    mov r\n, r0
    .endr
    mov r6, sp
    udf #1
    .ltorg
    .endm

function fault_with_registers
    fault_with_registers_pushing 8, FP, lr
end_function fault_with_registers

function fault_with_odd_registers_pushed
    fault_with_registers_pushing 12, r4, FP, lr
end_function fault_with_odd_registers_pushed

without_cfi spin_without_cfi
    push {r4, lr}
    sub sp, #8
    mov lr, r0
1:  subs r0, #1
    bne 1b
    add sp, #8
    pop {r4, pc}

without_cfi spin_on_moved_stack
    mov r1, sp
    mov sp, r1
1:  subs r0, #1
    bne 1b
    bx lr

#elif defined(__aarch64__)
function fault_with_registers
    stp x29, x30, [sp, #-16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    .irp n, 0,1,2,3,4,5,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
    mov x\n, #0x100 + \n
    .endr
    mov x6, sp
    udf #1
end_function fault_with_registers

without_cfi spin_without_cfi
    stp x29, x30, [sp, #-32]!
    mov x30, x0
1:  subs w0, w0, #1
    b.ne 1b
    ldp x29, x30, [sp], #32
    ret

without_cfi spin_on_moved_stack
    mov x1, sp
    mov sp, x1
1:  subs w0, w0, #1
    b.ne 1b
    ret

#elif defined(__riscv)
#if __riscv_xlen == 64
#define LOAD  ld
#define STORE sd
#else
#define LOAD  lw
#define STORE sw
#endif

function fault_with_registers
    addi sp, sp, -16
    STORE ra, 8(sp)
    STORE s0, 0(sp)
    .cfi_def_cfa_offset 16
    .cfi_offset ra, -8
    .cfi_offset s0, -16
    .irp n, 1,3,4,5,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    li x\n, 0x100 + \n
    .endr
    mv x6, sp
    unimp
end_function fault_with_registers

without_cfi spin_without_cfi
    addi sp, sp, -32
    STORE ra, 16(sp)
    mv ra, a0
1:  addi a0, a0, -1
    bnez a0, 1b
    LOAD ra, 16(sp)
    addi sp, sp, 32
    ret

without_cfi spin_on_moved_stack
    mv a1, sp
    mv sp, a1
1:  addi a0, a0, -1
    bnez a0, 1b
    ret

#elif defined(__sparc__)
/* %i6 and %i7 are the way back, so they keep their values. */
function fault_with_registers
    save %sp, -96, %sp
    .cfi_window_save
    .cfi_register %o7, %i7
    .cfi_def_cfa_register %fp
    .irp n, 1,2,3,4,5,7,8,9,10,11,12,13,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
    mov 0x100 + \n, %r\n
    .endr
    mov %sp, %g6
    unimp 1
end_function fault_with_registers

without_cfi spin_without_cfi
    nop
without_cfi spin_on_moved_stack
1:  subcc %o0, 1, %o0
    bne 1b
     nop
    retl
     nop
#endif
