/* The ways into a crash on RISC-V. */
#include "sampler/firmware/freestanding/ports/entry.h"

#if __riscv_xlen == 64
#define LOAD  ld
#define STORE sd
#else
#define LOAD  lw
#define STORE sw
#endif
#define WORD (__riscv_xlen / 8)

function mshot_crash
    unimp
end_function mshot_crash

function mshot_fault_handler
    .cfi_undefined ra
    csrw mscratch, sp
    lla sp, mshot_fault_stack_end
    LOAD sp, 0(sp)
    addi sp, sp, -32 * WORD
    .irp n, 0,1,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    STORE x\n, \n * WORD(sp)
    .endr
    csrr a0, mscratch
    STORE a0, 2 * WORD(sp)
    mv a0, sp
    call mshot_port_fault
end_function mshot_fault_handler
