/* The real CSRs of RISC-V's counters, on RV64 and RV32. */
#include "kernel-shim/freestanding/drivers/riscv.h"
#include "kernel-shim/freestanding/pmu.h"

/* On RV32 the upper half of a counter or selector is a CSR of its own, this far on. */
#define COUNTER_HIGH  0x80
#define SELECTOR_HIGH 0x400
#define IS_RV32       (__riscv_xlen == 32)

/* A CSR's number is part of the instruction, so each needs a case. */
#define FOUR(X, n) X(n) X((n) + 1) X((n) + 2) X((n) + 3)
#define EACH_COUNTER(X, base)                                                                      \
    X((base) + 3)                                                                                  \
    FOUR(X, (base) + 4)                                                                            \
    FOUR(X, (base) + 8)                                                                            \
    FOUR(X, (base) + 12)                                                                           \
    FOUR(X, (base) + 16)                                                                           \
    FOUR(X, (base) + 20)                                                                           \
    FOUR(X, (base) + 24)                                                                           \
    FOUR(X, (base) + 28)

#if IS_RV32
#define EACH_CSR(X)                                                                                \
    EACH_COUNTER(X, RISCV_MHPMCOUNTER)                                                             \
    EACH_COUNTER(X, RISCV_MHPMEVENT)                                                               \
    EACH_COUNTER(X, RISCV_MHPMCOUNTER + COUNTER_HIGH)                                              \
    EACH_COUNTER(X, RISCV_MHPMEVENT + SELECTOR_HIGH)
#else
#define EACH_CSR(X) EACH_COUNTER(X, RISCV_MHPMCOUNTER) EACH_COUNTER(X, RISCV_MHPMEVENT)
#endif

#define READ(csr)                                                                                  \
    case csr:                                                                                      \
        __asm__ volatile("csrr %0, %1" : "=r"(value) : "i"(csr));                                  \
        break;

#define CHANGE(instruction, csr, label)                                                            \
    case label:                                                                                    \
        __asm__ volatile(instruction " %0, %1" : : "i"(csr), "r"(value) : "memory");               \
        break;
#define WRITE(csr) CHANGE("csrw", csr, csr)
#define CHANGE_BITS(csr)                                                                           \
    CHANGE("csrs", csr, (csr) | RISCV_SET_BITS) CHANGE("csrc", csr, (csr) | RISCV_CLEAR_BITS)

static uintptr_t read_csr(uint32_t number)
{
    uintptr_t value = 0;
    switch (number) {
        EACH_CSR(READ)
    }
    return value;
}

static void write_csr(uint32_t number, uintptr_t value)
{
    switch (number) {
        EACH_CSR(WRITE)
        CHANGE_BITS(RISCV_MIE)
        CHANGE_BITS(RISCV_MIP)
        CHANGE_BITS(RISCV_MCOUNTINHIBIT)
    }
}

static uint32_t upper_half_of(uint32_t number)
{
    return number + (number >= RISCV_MHPMCOUNTER ? COUNTER_HIGH : SELECTOR_HIGH);
}

static uint64_t read_register(void *context, uint32_t number)
{
    (void)context;
    if (!IS_RV32)
        return read_csr(number);
    uintptr_t high, low;
    do { /* the lower half may carry between the reads */
        high = read_csr(upper_half_of(number));
        low = read_csr(number);
    } while (high != read_csr(upper_half_of(number)));
    return (uint64_t)high << 32 | low;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    (void)context;
    write_csr(number, (uintptr_t)value);
    if (IS_RV32 && number < RISCV_SET_BITS)
        write_csr(upper_half_of(number), (uintptr_t)(value >> 32));
}

const struct mshot_pmu_access mshot_riscv_access = {
    .read = read_register,
    .write = write_register,
};
