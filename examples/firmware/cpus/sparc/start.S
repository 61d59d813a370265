/* Traps, start-up and the switch between tasks on a SPARC V8 with eight register windows. */
#include "sampler/firmware/freestanding/ports/entry.h"

#define WINDOWS         8
#define PSR_SUPERVISOR  0x080
#define PSR_TRAPS       0x020
#define PSR_MASK_ALL    0xf00
#define FRAME_BYTES     96
#define INTERRUPT_BYTES (FRAME_BYTES + 48)

    .macro trap count, handler
    .rept \count
    ba,a \handler
    .balign 16
    .endr
    .endm

    .section .vectors, "ax"
    trap 1, reset
    trap 4, mshot_fault_handler
    trap 1, window_overflow
    trap 1, window_underflow
    trap 10, mshot_fault_handler
    trap 15, interrupt_entry
    trap 224, mshot_fault_handler

    .macro write value, register /* which takes up to three instructions */
    wr \value, \register
    nop
    nop
    nop
    .endm

    .macro save_window
    .irp n, 0, 2, 4, 6
    std %l\n, [%sp + \n * 4]
    std %i\n, [%sp + 32 + \n * 4]
    .endr
    .endm

/* From the invalid window: saves the next one, and makes that the invalid one. Uses %l3. */
    .macro free_a_window
    mov %g1, %l3
    rd %wim, %l4
    srl %l4, 1, %g1
    sll %l4, WINDOWS - 1, %l4
    or %g1, %l4, %g1
    save
    write %g1, %wim
    save_window
    restore
    mov %l3, %g1
    .endm

function reset
    write PSR_SUPERVISOR | PSR_MASK_ALL, %psr
    write 2, %wim
    write 0, %tbr
    set main_stack_end - FRAME_BYTES, %sp
    clr %fp
    write PSR_SUPERVISOR | PSR_MASK_ALL | PSR_TRAPS, %psr
    call board_start_c
     nop
end_function reset

function window_overflow
    free_a_window
    jmp %l1
     rett %l2
end_function window_overflow

function window_underflow
    rd %wim, %l3
    sll %l3, 1, %l4
    srl %l3, WINDOWS - 1, %l3
    or %l3, %l4, %l3
    write %l3, %wim
    restore
    restore
    .irp n, 0, 2, 4, 6
    ldd [%sp + \n * 4], %l\n
    ldd [%sp + 32 + \n * 4], %i\n
    .endr
    save
    save
    jmp %l1
     rett %l2
end_function window_underflow

/* The CFI lets a stack go on from a handler into the code that it interrupted. */
function interrupt_entry
    .cfi_signal_frame
    .cfi_return_column %l1
    .cfi_def_cfa_register %fp
    .cfi_window_save
    .cfi_register %o7, %i7
    .cfi_same_value %l1
    rd %psr, %l0
    rd %wim, %l3
    srl %l3, %l0, %l3
    btst 1, %l3
    be 1f
     nop
    free_a_window
1:  sub %fp, INTERRUPT_BYTES, %sp
    rd %y, %l3
    .irp n, 0, 2, 4, 6
    std %g\n, [%sp + FRAME_BYTES + 16 + \n * 4]
    .endr
    or %l0, PSR_MASK_ALL, %l4
    write %l4, %psr
    or %l4, PSR_TRAPS, %l4
    write %l4, %psr

    st %l1, [%sp + FRAME_BYTES] /* struct mshot_context */
    st %fp, [%sp + FRAME_BYTES + 4]
    st %i7, [%sp + FRAME_BYTES + 12]
    call board_interrupt
     add %sp, FRAME_BYTES, %o0

    /* Brings back the interrupted window while that can still trap. */
    restore
    save
    .irp n, 0, 2, 4, 6
    ldd [%sp + FRAME_BYTES + 16 + \n * 4], %g\n
    .endr
    write %l3, %y
    write %l0, %psr
    jmp %l1
     rett %l2
end_function interrupt_entry

function cpu_yield
    save %sp, -FRAME_BYTES, %sp
    .cfi_window_save
    .cfi_register %o7, %i7
    .cfi_def_cfa_register %fp
    rd %psr, %l0
    or %l0, PSR_MASK_ALL, %l0
    write %l0, %psr
    call mshot_port_flush_windows
     nop
    call scheduler_switch
     mov %sp, %o0
    .global cpu_yield_resume
cpu_yield_resume:
    mov %o0, %sp
    ldd [%sp + 56], %i6
    andn %l0, PSR_MASK_ALL, %l0
    write %l0, %psr
    ret
     restore
end_function cpu_yield

function start_task
    .cfi_undefined %o7
    call scheduler_run_task
     nop
end_function start_task

    .section .rodata
    .balign 4
    .global cpu_first_frame, cpu_first_frame_end
cpu_first_frame:
    .zero 15 * 4
    .word start_task - 8
    .zero 2 * FRAME_BYTES - 16 * 4
cpu_first_frame_end:
