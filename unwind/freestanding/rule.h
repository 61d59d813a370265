/* The eight bytes that say how to get from one address to its caller. BPF programs include this.
 *
 * The CFA is the caller's stack pointer. Besides it, a walk follows the frame pointer and one
 * more register: RBX on x86-64, where the loader bases frames on it, and the link register on
 * arm64. On x86-64 the return address is at CFA - 8; on arm64 it is the link register. */
#ifndef UNWIND_FREESTANDING_RULE_H
#define UNWIND_FREESTANDING_RULE_H

#include <stdbool.h>
#include <stdint.h>

/* A BPF function can return no structure, so what BPF programs share must be inlined. */
#define UNWIND_INLINE static inline __attribute__((always_inline))

enum unwind_rule_kind {
    UNWIND_RULE_OFFSET = 1,  /* CFA = base + offset */
    UNWIND_RULE_INDIRECT,    /* CFA = *(base + indirect.offset) + indirect.addend: realigned */
    UNWIND_RULE_PLT,         /* CFA = SP + 8, and 8 more if PC % 16 >= offset */
    UNWIND_RULE_IN_REGISTER, /* CFA = SP + offset, and the return address is in `base` */
    UNWIND_RULE_SIGNAL,      /* the kernel saved all registers at SP + offset */
    UNWIND_RULE_CLONE,       /* just after the system call: the root if it returned 0 */
    UNWIND_RULE_ROOT,
    UNWIND_RULE_NEW_STACK,  /* the root of what it calls; itself, it may be on either stack */
    UNWIND_RULE_NO_CFI,     /* try the frame pointer */
    UNWIND_RULE_MAYBE_LEAF, /* the same on arm64, unless the link register is not in its record */
    UNWIND_RULE_COMPLEX,    /* only the CFI itself will do */
    UNWIND_RULE_FAIL,       /* `offset` is the enum unwind_status */
};

/* A slot counts words from the CFA, or from `base` with UNWIND_RULE_SLOTS_FROM_BASE. */
#define UNWIND_SLOT_UNCHANGED INT8_MAX
#define UNWIND_SLOT_LOST      INT8_MIN

#define UNWIND_RULE_BASE_MASK       0x1f
#define UNWIND_RULE_SLOTS_FROM_BASE 0x80

struct unwind_rule {
    uint8_t kind; /* enum unwind_rule_kind */
    uint8_t base; /* a register's DWARF number, and the flag above */
    int8_t fp_slot, extra_slot;
    union {
        int32_t offset;
        struct {
            int16_t offset, addend;
        } indirect;
    };
};

/* The registers that a call may clobber. A walk keeps them all the same: CFI names one across a
 * call only in assembly that knows its callee, as OpenSSL's does. */
#define UNWIND_X86_64_SCRATCH  0x0f37u
#define UNWIND_AARCH64_SCRATCH 0x3ffffu

/* A return address on arm64 may carry a signature above the 48 bits of a user's address. */
#define UNWIND_AARCH64_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* Where the general registers are in the frame that Linux builds for a signal handler. */
#define UNWIND_X86_64_SIGNAL_REGISTERS  40  /* in the order below, then pc */
#define UNWIND_AARCH64_SIGNAL_REGISTERS 312 /* x0 to x30, sp, pc */

/* DWARF's numbers of those of x86-64, a digit for each, the first as the lowest. */
#define UNWIND_X86_64_SIGNAL_ORDER UINT64_C(0x72013645fedcba98)

UNWIND_INLINE struct unwind_rule unwind_signal_rule(bool x86_64)
{
    return (struct unwind_rule){
        .kind = UNWIND_RULE_SIGNAL,
        .offset = x86_64 ? UNWIND_X86_64_SIGNAL_REGISTERS : UNWIND_AARCH64_SIGNAL_REGISTERS,
    };
}

#endif
