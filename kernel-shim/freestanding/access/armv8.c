/* The real registers of PMUv3. */
#include "kernel-shim/freestanding/access/aarch64.h"
#include "kernel-shim/freestanding/drivers/arm.h"

#define REGISTERS(X)                                                                               \
    X(ARM_MDCR_EL3, "mdcr_el3")                                                                    \
    X(ARM_PMCR, "pmcr_el0")                                                                        \
    X(ARM_PMCNTENSET, "pmcntenset_el0")                                                            \
    X(ARM_PMCNTENCLR, "pmcntenclr_el0")                                                            \
    X(ARM_PMOVSCLR, "pmovsclr_el0")                                                                \
    X(ARM_PMSELR, "pmselr_el0")                                                                    \
    X(ARM_PMCCNTR, "pmccntr_el0")                                                                  \
    X(ARM_PMXEVTYPER, "pmxevtyper_el0")                                                            \
    X(ARM_PMXEVCNTR, "pmxevcntr_el0")                                                              \
    X(ARM_PMINTENSET, "pmintenset_el1")                                                            \
    X(ARM_PMINTENCLR, "pmintenclr_el1")

static uint64_t read_register(void *context, uint32_t number)
{
    (void)context;
    uint64_t value = 0;
    switch (number) {
        REGISTERS(READ)
        READ(ARM_PMCEID0, "pmceid0_el0")
        READ(ARM_PMCEID1, "pmceid1_el0")
        READ(ARM_ID_DFR0, "id_aa64dfr0_el1")
        READ(ARM_CURRENT_EL, "currentel")
    }
    return value;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    (void)context;
    switch (number) {
        REGISTERS(WRITE)
        WRITE(ARM_PMSWINC, "pmswinc_el0")
    }
}

const struct mshot_pmu_access mshot_armv8_access = {
    .read = read_register,
    .write = write_register,
    .sync = synchronize,
};
