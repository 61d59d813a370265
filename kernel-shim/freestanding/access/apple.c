/* The real registers of Apple's core counters. */
#include "kernel-shim/freestanding/drivers/apple.h"
#include "kernel-shim/freestanding/access/aarch64.h"
#include "kernel-shim/freestanding/pmu.h"

#define ONE(X, op1, crm) X(APPLE_REGISTER(op1, crm, 0), "S3_" #op1 "_C15_C" #crm "_0")

/* clang-format off */
#define REGISTERS(X)                                                                               \
    ONE(X, 1, 0) ONE(X, 1, 1) ONE(X, 1, 5) ONE(X, 1, 6)                                            \
    ONE(X, 2, 0) ONE(X, 2, 1) ONE(X, 2, 2) ONE(X, 2, 3) ONE(X, 2, 4)                               \
    ONE(X, 2, 5) ONE(X, 2, 6) ONE(X, 2, 7) ONE(X, 2, 9) ONE(X, 2, 10)
/* clang-format on */

static uint64_t read_register(void *context, uint32_t number)
{
    (void)context;
    uint64_t value = 0;
    switch (number) {
        REGISTERS(READ)
        READ(APPLE_PMSR, "S3_1_C15_C13_0")
        READ(APPLE_MIDR, "midr_el1")
    }
    return value;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    (void)context;
    switch (number) {
        REGISTERS(WRITE)
    }
}

const struct mshot_pmu_access mshot_apple_access = {
    .read = read_register,
    .write = write_register,
    .sync = synchronize,
};
