/* Stores a crash for a handler that is not ours, and returns to it. */
#include "sampler/firmware/freestanding/ring.h"

static void describe(struct mshot_fault *fault, uintptr_t *registers, const char *cause,
                     const struct mshot_context *where, const struct mshot_registers *others)
{
    const uint32_t in_context = 1u << MSHOT_PORT_SP | 1u << MSHOT_PORT_FP | 1u << MSHOT_PORT_LINK;
    mshot_fault_init(fault, MSHOT_FAULT_NONE, registers, where->pc & ~(uintptr_t)1);
    fault->cause = cause;
    fault->unknown_registers = ~(in_context | (others ? others->known : 0));
    for (unsigned i = 0; others && i < MSHOT_PORT_REGISTERS; i++)
        ((volatile uintptr_t *)registers)[i] = others->values[i]; /* volatile: no memcpy */
    registers[MSHOT_PORT_SP] = where->sp;
    registers[MSHOT_PORT_FP] = where->fp;
    registers[MSHOT_PORT_LINK] = where->link;
#if MSHOT_PORT_HAS_EXCEPTION_FRAMES
    mshot_port_read_status(fault);
    if (mshot_is_exception_return(where->pc))
        mshot_port_read_frame(fault, registers, where->sp, where->pc, mshot_port_main_limit());
#endif
}

void mshot_save_fault(const char *cause, const struct mshot_context *where,
                      const struct mshot_registers *others)
{
    if (mshot_run.crashing == MSHOT_YES)
        return; /* a hook has faulted */
    uintptr_t registers[MSHOT_PORT_REGISTERS];
    struct mshot_fault fault;
    describe(&fault, registers, cause, where, others);
    mshot_prepare_for_crash();
    mshot_port_flush_windows();
    mshot_put_crash(&mshot_run.cpus[mshot_cpu_number()], &fault);
}

bool mshot_save_tasks(const char *cause, const struct mshot_context *interrupted)
{
    if (!mshot_run.reset_reason || mshot_run.crashing || mshot_has_crash())
        return false;
    uintptr_t registers[MSHOT_PORT_REGISTERS];
    struct mshot_fault fault;
    describe(&fault, registers, cause ? cause : "tasks saved", interrupted, NULL);
    /* This may have interrupted the sampler, or be interrupted by it, so it shares nothing. */
    struct mshot_cpu writer;
    writer.time = mshot_run.cpus[mshot_cpu_number()].time;
    mshot_port_flush_windows();
    mshot_put_crash(&writer, &fault);
    return true;
}
