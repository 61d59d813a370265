/* Turns RISC-V's counters into the cases of a switch, since a CSR's number is part of the
 * instruction. */
#ifndef KERNEL_SHIM_ACCESS_RISCV_H
#define KERNEL_SHIM_ACCESS_RISCV_H

#include "kernel-shim/freestanding/drivers/riscv.h"

/* On RV32 the upper half of a counter or selector is a CSR of its own, this far on. */
#define COUNTER_HIGH  0x80
#define SELECTOR_HIGH 0x400
#define IS_RV32       (__riscv_xlen == 32)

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

static inline uint64_t read_halves(uintptr_t (*read_csr)(uint32_t), uint32_t lower, uint32_t upper)
{
    if (!IS_RV32)
        return read_csr(lower);
    uintptr_t high, low;
    do { /* the lower half may carry between the reads */
        high = read_csr(upper);
        low = read_csr(lower);
    } while (high != read_csr(upper));
    return (uint64_t)high << 32 | low;
}

/* Whether the overflow interrupt can be enabled in `csr`, which is left as it was. */
#define CAN_ENABLE_OVERFLOW(csr)                                                                   \
    ({                                                                                             \
        uintptr_t before_, after_;                                                                 \
        __asm__ volatile("csrrs %0, " csr ", %2\ncsrrw %1, " csr ", %0"                            \
                         : "=&r"(before_), "=r"(after_)                                            \
                         : "r"(RISCV_OVERFLOW_INTERRUPT));                                         \
        (after_ & RISCV_OVERFLOW_INTERRUPT) != 0;                                                  \
    })

#endif
