/* The real CSRs of RISC-V's counters, on RV64 and RV32. */
#include "kernel-shim/freestanding/access/riscv.h"

#if IS_RV32
#define EACH_CSR(X)                                                                                \
    EACH_COUNTER(X, RISCV_MHPMCOUNTER)                                                             \
    EACH_COUNTER(X, RISCV_MHPMEVENT)                                                               \
    EACH_COUNTER(X, RISCV_MHPMCOUNTER + COUNTER_HIGH)                                              \
    EACH_COUNTER(X, RISCV_MHPMEVENT + SELECTOR_HIGH)
#else
#define EACH_CSR(X) EACH_COUNTER(X, RISCV_MHPMCOUNTER) EACH_COUNTER(X, RISCV_MHPMEVENT)
#endif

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

/* Whether scountovf can be read. Our own vector catches the trap, and all that a trap changes is
 * put back. If mtvec cannot be pointed there, this gives true. */
static bool has_overflow_csr(void)
{
    uintptr_t exists = 1, status, pc, cause, value, vector, ours;
    __asm__ volatile(
        "csrrci %[status], mstatus, 8\n"
        "csrr %[pc], mepc\n"
        "csrr %[cause], mcause\n"
        "csrr %[value], mtval\n"
        "lla %[ours], 1f\n"
        "csrrw %[vector], mtvec, %[ours]\n"
        "csrr t0, mtvec\n"
        "bne t0, %[ours], 2f\n"
        "csrr t0, 0xda0\n"
        "j 2f\n"
        ".balign 64\n"
        "1: li %[exists], 0\n"
        "2: csrw mtvec, %[vector]\n"
        "csrw mtval, %[value]\n"
        "csrw mcause, %[cause]\n"
        "csrw mepc, %[pc]\n"
        "csrw mstatus, %[status]"
        : [exists] "+&r"(exists), [status] "=&r"(status), [pc] "=&r"(pc), [cause] "=&r"(cause),
          [value] "=&r"(value), [vector] "=&r"(vector), [ours] "=&r"(ours)
        :
        : "t0", "memory");
    return exists;
}

/* The enable bit should tell, but QEMU always has it. Only a hart with supervisor mode has the CSR.
 */
static bool has_sscofpmf(void)
{
    uintptr_t extensions;
    __asm__("csrr %0, misa" : "=r"(extensions));
    return CAN_ENABLE_OVERFLOW("mie") && (!(extensions >> ('S' - 'A') & 1) || has_overflow_csr());
}

static uint64_t read_register(void *context, uint32_t number)
{
    (void)context;
    if (number == RISCV_HAS_SSCOFPMF)
        return has_sscofpmf();
    return read_halves(read_csr, number, upper_half_of(number));
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    (void)context;
    write_csr(number & ~RISCV_LOWER_HALF, (uintptr_t)value);
    if (IS_RV32 && number < RISCV_SET_BITS)
        write_csr(upper_half_of(number), (uintptr_t)(value >> 32));
}

const struct mshot_pmu_access mshot_riscv_access = {
    .read = read_register,
    .write = write_register,
};
