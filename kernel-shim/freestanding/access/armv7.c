/* The real registers of ARMv7's monitor, in coprocessor 15. */
#include "kernel-shim/freestanding/drivers/arm.h"

enum {
    MODE_MASK = 0x1f,
    HYP_MODE = 0x1a
};

#define REGISTERS(X)                                                                               \
    X(ARM_PMCR, "c9, c12, 0")                                                                      \
    X(ARM_PMCNTENSET, "c9, c12, 1")                                                                \
    X(ARM_PMCNTENCLR, "c9, c12, 2")                                                                \
    X(ARM_PMOVSCLR, "c9, c12, 3")                                                                  \
    X(ARM_PMSELR, "c9, c12, 5")                                                                    \
    X(ARM_PMCCNTR, "c9, c13, 0")                                                                   \
    X(ARM_PMXEVTYPER, "c9, c13, 1")                                                                \
    X(ARM_PMXEVCNTR, "c9, c13, 2")                                                                 \
    X(ARM_PMINTENSET, "c9, c14, 1")                                                                \
    X(ARM_PMINTENCLR, "c9, c14, 2")

#define READ(number, encoding)                                                                     \
    case number:                                                                                   \
        __asm__ volatile("mrc p15, 0, %0, " encoding : "=r"(value));                               \
        break;

#define WRITE(number, encoding)                                                                    \
    case number:                                                                                   \
        __asm__ volatile("mcr p15, 0, %0, " encoding : : "r"((uint32_t)value) : "memory");         \
        break;

static uint64_t read_register(void *context, uint32_t number)
{
    (void)context;
    uint32_t value = 0;
    switch (number) {
        REGISTERS(READ)
        READ(ARM_MIDR, "c0, c0, 0")
        READ(ARM_ID_DFR0, "c0, c1, 2")
    case ARM_CURRENT_EL:
        __asm__ volatile("mrs %0, cpsr" : "=r"(value));
        return (value & MODE_MASK) == HYP_MODE ? 2 << 2 : 1 << 2;
    }
    return value;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    (void)context;
    switch (number) {
        REGISTERS(WRITE)
        WRITE(ARM_PMSWINC, "c9, c12, 4")
    }
}

static void synchronize(void *context)
{
    (void)context;
    __asm__ volatile("isb" : : : "memory");
}

const struct mshot_pmu_access mshot_armv7_access = {
    .read = read_register,
    .write = write_register,
    .sync = synchronize,
};
