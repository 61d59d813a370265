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

#ifdef __riscv_32e
#define OTHERS 0,1,3,4,5,6,7,8,9,10,11,12,13,14,15
#else
#define OTHERS 0,1,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
#endif

function mshot_crash
    unimp
end_function mshot_crash

/* `mode` is the first letter of the mode's registers. */
    .macro handler name, mode, is_supervisor, section
function \name, \section
    .cfi_undefined ra
    csrw \mode\()scratch, sp
    lla sp, mshot_fault_stack_end
    LOAD sp, 0(sp)
    addi sp, sp, -32 * WORD
    .irp n, OTHERS
    STORE x\n, \n * WORD(sp)
    .endr
    csrr a0, \mode\()scratch
    STORE a0, 2 * WORD(sp)
    mv a0, sp
    csrr a1, \mode\()epc
    csrr a2, \mode\()cause
    csrr a3, \mode\()status
    csrr a4, \mode\()tval
    li a5, \is_supervisor
    call mshot_port_fault
end_function \name
    .endm

handler mshot_fault_handler, m, 0, .text
handler mshot_supervisor_fault_handler, s, 1, .text.mshot_supervisor_fault_handler
