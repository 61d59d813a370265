/* The ways into a crash on AArch64. */
#include "sampler/firmware/freestanding/settings.h"

#include "sampler/firmware/freestanding/ports/entry.h"

function mshot_crash
    brk #0
end_function mshot_crash

/* The thread registers hold x0 to x2 until there is a stack. */
function mshot_fault_handler
    .cfi_undefined x30
    msr tpidr_el0, x0
    msr tpidrro_el0, x1
    msr tpidr_el1, x2

#if MSHOT_CPUS > 1
    /* There is one fault stack. The first CPU to fault keeps it, and any other stops here. */
    adrp x0, fault_stack_owner
    ldr x0, [x0, :lo12:fault_stack_owner]
    mrs x1, mpidr_el1
    cmp x0, x1
    b.eq 2f
    adrp x0, fault_stack_owner
    add x0, x0, :lo12:fault_stack_owner
1:  ldaxr x1, [x0]
    cbnz x1, 1b
    mrs x1, mpidr_el1
    stxr w2, x1, [x0]
    cbnz w2, 1b
2:
#endif
    mov x1, sp
    adrp x0, mshot_fault_stack_end
    ldr x0, [x0, :lo12:mshot_fault_stack_end]
    sub sp, x0, #32 * 8
    str x1, [sp, #31 * 8]
    mrs x0, tpidr_el0
    mrs x1, tpidrro_el0
    mrs x2, tpidr_el1
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
    str x\n, [sp, #\n * 8]
    .endr
    mov x0, sp
    bl mshot_port_fault
end_function mshot_fault_handler

#if MSHOT_CPUS > 1
    .bss
    .balign 8
fault_stack_owner: /* its MPIDR, which is never 0 */
    .zero 8
#endif
