/* What a walk needs to know of an architecture. BPF programs include this.
 *
 * To add one, describe it here, give it a case in walk.c and in rules/stubs.h, and list it in
 * unwind_architecture_of(). Rules from instructions need a decoder in derive/ besides. Its words
 * are little-endian; in registers and frames they are widened to 64 bits. */
#ifndef UNWIND_FREESTANDING_ARCHITECTURE_H
#define UNWIND_FREESTANDING_ARCHITECTURE_H

#include <stddef.h>

#include "unwind/freestanding/registers.h"

/* A BPF function can return no structure, so what BPF programs share must be inlined. */
#define UNWIND_INLINE static inline __attribute__((always_inline))

/* ELF's numbers. CFI can be run for all of these; stacks are walked on those described below. */
enum unwind_machine {
    UNWIND_SPARC = 2,
    UNWIND_X86 = 3,
    UNWIND_SPARC32PLUS = 18,
    UNWIND_ARM = 40,
    UNWIND_X86_64 = 62,
    UNWIND_AARCH64 = 183,
    UNWIND_RISCV = 243,
};

/* Where the kernel stores each register, as an index among the words that it saves. */
struct unwind_saved_registers {
    uint8_t pc;
    uint8_t general[UNWIND_REGISTER_COUNT];
};

#define UNWIND_SAVED_IN_ORDER                                                                      \
    {                                                                                              \
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,  \
            25, 26, 27, 28, 29, 30, 31                                                             \
    }

/* Registers go by DWARF's numbers. */
struct unwind_architecture {
    uint16_t machine; /* enum unwind_machine */
    uint8_t word_size;
    uint8_t register_count;

    /* The three registers that rules follow. `extra` is the link register, or else the one besides
     * the frame pointer on which frames are most often based. */
    uint8_t sp, fp, extra;
    uint8_t return_column;      /* of the CFI */
    uint8_t system_call_result; /* a register */

    /* A call puts the return address in `extra`. Otherwise it pushes it. */
    bool has_link_register;
    /* The saved frame pointer and return address are the two words below the CFA. Otherwise they
     * may lie anywhere in the frame. */
    bool record_is_below_cfa;
    /* A bit for each register that a call may clobber. A walk keeps them all the same: CFI names
     * one across a call only in assembly that knows its callee, as OpenSSL's does. */
    uint32_t scratch;
    /* The bits of a return address that are no signature. */
    uint64_t address_mask;

    /* The frame that Linux builds for a signal handler. The offset counts bytes from SP. */
    uint16_t signal_offset;
    struct unwind_saved_registers signal;
};

static const struct unwind_architecture unwind_x86_64 = {
    .machine = UNWIND_X86_64,
    .word_size = 8,
    .register_count = 16,
    .sp = UNWIND_X86_64_SP,
    .fp = UNWIND_X86_64_FP,
    .extra = UNWIND_X86_64_BX, /* the loader bases frames on it */
    .return_column = 16,
    .system_call_result = UNWIND_X86_64_AX,
    .record_is_below_cfa = true,
    .scratch = 0x0f37,
    .address_mask = UINT64_MAX,
    .signal_offset = 40,
    .signal = {16, {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7}},
};

/* Only copies are walked, and not through a signal's frame. */
static const struct unwind_architecture unwind_x86 = {
    .machine = UNWIND_X86,
    .word_size = 4,
    .register_count = 8,
    .sp = UNWIND_X86_SP,
    .fp = UNWIND_X86_FP,
    .extra = UNWIND_X86_BX,
    .return_column = 8,
    .system_call_result = 0,
    .record_is_below_cfa = true,
    .scratch = 0x07,
    .address_mask = UINT32_MAX,
};

static const struct unwind_architecture unwind_aarch64 = {
    .machine = UNWIND_AARCH64,
    .word_size = 8,
    .register_count = 32,
    .sp = UNWIND_AARCH64_SP,
    .fp = UNWIND_AARCH64_FP,
    .extra = UNWIND_AARCH64_LR,
    .return_column = UNWIND_AARCH64_LR,
    .system_call_result = 0,
    .has_link_register = true,
    .scratch = 0x3ffff,
    .address_mask = (UINT64_C(1) << 48) - 1,
    .signal_offset = 312,
    .signal = {32, UNWIND_SAVED_IN_ORDER},
};

/* That of the code which is being compiled. */
#ifdef __aarch64__
#define UNWIND_OWN_ARCHITECTURE (&unwind_aarch64)
#elif defined(__x86_64__)
#define UNWIND_OWN_ARCHITECTURE (&unwind_x86_64)
#endif

/* NULL for a machine whose stacks we cannot walk. */
UNWIND_INLINE const struct unwind_architecture *unwind_architecture_of(uint16_t machine)
{
    return machine == UNWIND_X86_64    ? &unwind_x86_64
           : machine == UNWIND_AARCH64 ? &unwind_aarch64
           : machine == UNWIND_X86     ? &unwind_x86
                                       : NULL;
}

/* Whether derive/ has a decoder for its instructions. */
UNWIND_INLINE bool unwind_can_derive(const struct unwind_architecture *architecture)
{
    return architecture->machine == UNWIND_X86_64 || architecture->machine == UNWIND_AARCH64;
}

/* How many bytes a call puts on the stack. */
UNWIND_INLINE unsigned unwind_call_size(const struct unwind_architecture *architecture)
{
    return architecture->has_link_register ? 0 : architecture->word_size;
}

/* A bit for each register that rules follow and that the caller still has after a call. */
UNWIND_INLINE uint32_t unwind_followed_registers(const struct unwind_architecture *architecture)
{
    return 1u << architecture->sp | 1u << architecture->fp |
           (uint32_t)!architecture->has_link_register << architecture->extra;
}

#endif
