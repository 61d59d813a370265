/* The ways into a crash on SPARC V8, and the flush of its register windows. */
#include "sampler/firmware/freestanding/settings.h"

#include "sampler/firmware/freestanding/ports/entry.h"

#define PSR_WINDOW_MASK        0x1f
#define PSR_TRAPS_NO_INTERRUPT 0xf20
#define FRAME_BYTES            96
#define SAVED_BYTES            (64 * MSHOT_SPARC_WINDOWS) /* globals, outs, then the windows */

function mshot_crash
    unimp 0
end_function mshot_crash

/* Going once round the windows makes each that is in use overflow. */
function mshot_port_flush_windows
    save %sp, -FRAME_BYTES, %sp
    .cfi_window_save
    .cfi_register %o7, %i7
    .cfi_def_cfa_register %fp
    .rept MSHOT_SPARC_WINDOWS - 2
    save %sp, -FRAME_BYTES, %sp
    .endr
    .rept MSHOT_SPARC_WINDOWS - 2
    restore
    .endr
    ret
     restore
end_function mshot_port_flush_windows

    .macro save_eight kind, base, offset
    std %\kind\()0, [\base + \offset]
    std %\kind\()2, [\base + \offset + 8]
    std %\kind\()4, [\base + \offset + 16]
    std %\kind\()6, [\base + \offset + 24]
    .endm

    .macro settle /* a write to PSR or WIM takes up to three instructions */
    nop
    nop
    nop
    .endm

/* Entered in the trap's window, with traps disabled. The windows in use go to the fault stack
 * first, since their own stack may be what went wrong. */
function mshot_fault_handler
    .cfi_undefined %o7
    set mshot_fault_stack_end, %l4
    ld [%l4], %l4
    sub %l4, SAVED_BYTES, %l4
    save_eight g, %l4, 0
    save_eight i, %l4, 32
    mov %l4, %g1
    mov %l1, %g2
    rd %psr, %g3
    rd %wim, %g4
    wr %g0, %wim
    settle

    /* %g5 counts the windows, and %g6 is the WIM bit of the one after the current. */
    clr %g5
1:  rd %psr, %g6
    and %g6, PSR_WINDOW_MASK, %g6
    add %g6, 1, %g6
    cmp %g6, MSHOT_SPARC_WINDOWS
    be,a 2f
     clr %g6
2:  mov 1, %g7
    sll %g7, %g6, %g6
    btst %g6, %g4
    bne 3f
     cmp %g5, MSHOT_SPARC_WINDOWS - 1
    be 3f
     nop
    restore
    add %g5, 1, %g5
    sll %g5, 6, %g7
    add %g1, %g7, %g7
    save_eight l, %g7, 0
    save_eight i, %g7, 32
    ba,a 1b

    /* Now only the current window is in use, and it is ours. */
3:  wr %g6, %wim
    settle
    sub %g1, FRAME_BYTES, %sp
    mov %g1, %o0
    mov %g5, %o1
    mov %g2, %o2
    mov %g3, %o3
    rd %tbr, %o4
    rd %psr, %g6
    or %g6, PSR_TRAPS_NO_INTERRUPT, %g6
    wr %g6, %psr
    settle
    call mshot_port_fault
     nop
end_function mshot_fault_handler
