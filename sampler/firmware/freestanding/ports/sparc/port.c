/* Gathers a SPARC fault, and saves its register windows where a stack walk looks for them. */
#include "sampler/firmware/freestanding/walk.h"

enum {
    WINDOW_WORDS = 16,
    TRAP_TYPE_SHIFT = 4
};

/* `registers` has the globals and the outs, then the locals and ins of each window. */
void mshot_port_fault(const uintptr_t *registers, unsigned windows, uintptr_t pc, uint32_t psr,
                      uint32_t tbr);

__attribute__((used)) void mshot_port_fault(const uintptr_t *registers, unsigned windows,
                                            uintptr_t pc, uint32_t psr, uint32_t tbr)
{
    for (unsigned i = 0; i < windows; i++) {
        const uintptr_t *window = registers + WINDOW_WORDS * (i + 1);
        uintptr_t sp = window[MSHOT_PORT_SP - WINDOW_WORDS];
        if (sp % sizeof sp || mshot_readable_bytes(sp) < sizeof(struct mshot_window))
            continue;
        for (unsigned word = 0; word < WINDOW_WORDS; word++)
            ((volatile uintptr_t *)sp)[word] = window[word];
    }
    struct mshot_fault fault;
    mshot_fault_init(&fault, MSHOT_FAULT_SPARC, registers, pc);
    fault.status[1] = tbr >> TRAP_TYPE_SHIFT & 0xff;
    fault.status[2] = psr;
    mshot_store_crash(&fault);
}

__attribute__((weak)) void mshot_hook_after_crash(void)
{
    for (;;)
        __asm__ volatile("nop");
}
