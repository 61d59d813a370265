/* The real calls of the SBI's PMU extension, and the CSRs that supervisor mode has. */
#include "kernel-shim/freestanding/drivers/sbi.h"
#include "kernel-shim/freestanding/access/riscv.h"

enum {
    PMU_EXTENSION = 0x504d55,
    RAW_EVENT = 0x20000,
    WITH_FIRST_VALUE = 1,
};

static uintptr_t read_csr(uint32_t number)
{
    uintptr_t value = 0;
    switch (number) {
        EACH_COUNTER(READ, SBI_HPMCOUNTER)
#if IS_RV32
        EACH_COUNTER(READ, SBI_HPMCOUNTER + COUNTER_HIGH)
#endif
    }
    return value;
}

static uint64_t read_register(void *context, uint32_t number)
{
    (void)context;
    /* The firmware delegates the interrupt only where it exists. */
    if (number == RISCV_HAS_SSCOFPMF)
        return CAN_ENABLE_OVERFLOW("sie");
    return read_halves(read_csr, number, number + COUNTER_HIGH);
}

static void write_register(void *context, uint32_t number, uint64_t bits)
{
    (void)context;
    uintptr_t value = (uintptr_t)bits;
    switch (number) {
        CHANGE_BITS(SBI_SIE)
        CHANGE_BITS(SBI_SIP)
    }
}

/* Most functions take a first counter and a mask of those from there on. */
static int call(void *context, uint32_t function, uint32_t number, uint64_t *value)
{
    (void)context;
    uintptr_t flags = (uintptr_t)*value, fourth = 0, fifth = 0;
    if (function == SBI_CONFIGURE_COUNTER) {
        uint32_t code = (uint32_t)*value;
        flags = (uintptr_t)(*value >> 32);
        fourth = code & SBI_RAW_CODE(0) ? RAW_EVENT : code;
        fifth = code & SBI_RAW_CODE(0) ? code - SBI_RAW_CODE(0) : 0;
    } else if (function == SBI_START_COUNTER) {
        flags = WITH_FIRST_VALUE;
        fourth = (uintptr_t)*value;
        fifth = IS_RV32 ? (uintptr_t)(*value >> 32) : 0;
    }
    register uintptr_t a0 __asm__("a0") = number, a1 __asm__("a1") = 1, a2 __asm__("a2") = flags;
    register uintptr_t a3 __asm__("a3") = fourth, a4 __asm__("a4") = fifth, a5 __asm__("a5") = 0;
    register uintptr_t a6 __asm__("a6") = function, a7 __asm__("a7") = PMU_EXTENSION;
    __asm__ volatile("ecall"
                     : "+r"(a0), "+r"(a1)
                     : "r"(a2), "r"(a3), "r"(a4), "r"(a5), "r"(a6), "r"(a7)
                     : "memory");
    *value = a1;
    return (int)a0;
}

const struct mshot_pmu_access mshot_sbi_access = {
    .read = read_register,
    .write = write_register,
    .call = call,
};
