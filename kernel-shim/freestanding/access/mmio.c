/* Real 32-bit registers in memory. The context is their address, and a number is an offset. */
#include "kernel-shim/freestanding/pmu.h"

static volatile uint32_t *mapped(void *context, uint32_t offset)
{
    return (volatile uint32_t *)((uintptr_t)context + offset);
}

/* A LEON's data cache does not cover the APB, so a plain load reaches the device. */
static uint64_t read_register(void *context, uint32_t number)
{
    return *mapped(context, number);
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    *mapped(context, number) = (uint32_t)value;
}

const struct mshot_pmu_access mshot_mmio_access = {
    .read = read_register,
    .write = write_register,
};
