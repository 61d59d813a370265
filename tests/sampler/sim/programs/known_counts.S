/* A whole program, whose every event can be counted by reading it. Each round calls `step`, which
 * moves SP in all the ways that the simulator must undo, and then reads a new page. */
#define ROUNDS 100

    .text
    .globl _start
    .type _start, @function
    .p2align 6
_start:
    .cfi_startproc
    .cfi_undefined rip
    lea pages(%rip), %rbx
    lea step(%rip), %r12
    mov $ROUNDS, %r13d
1:  call *%r12
    add $4096, %rbx
    dec %r13d
    jnz 1b
    mov $60, %eax
    xor %edi, %edi
    syscall
    .cfi_endproc
    .size _start, . - _start

    .type step, @function
    .p2align 6
step:
    .cfi_startproc
    push %rbx
    .cfi_adjust_cfa_offset 8
    push (%rsp)
    .cfi_adjust_cfa_offset 8
    bts %r13, %rax
    .globl missing_load
missing_load:
    add 8(%rbx), %r14
    incq 8(%rbx)
    pop %rax
    .cfi_adjust_cfa_offset -8
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    .size step, . - step

    .bss
    .p2align 12
    .type pages, @object
pages:
    .zero ROUNDS * 4096
    .size pages, . - pages

    .section .note.GNU-stack, "", @progbits
