/* Whether an address follows a call, as every return address does. BPF programs include this. */
#ifndef UNWIND_FREESTANDING_RULES_CALLS_H
#define UNWIND_FREESTANDING_RULES_CALLS_H

#include "unwind/freestanding/architecture.h"

/* The byte that lies `distance` before the address. */
UNWIND_INLINE unsigned unwind_byte_before(uint64_t before, unsigned distance)
{
    return before >> (64 - 8 * distance) & 0xff;
}

/* FF, then a ModRM byte that means a call, and whose operand takes just the bytes that are left. */
UNWIND_INLINE bool x86_is_indirect_call(uint64_t before, unsigned size, unsigned mode, bool has_sib)
{
    unsigned modrm = unwind_byte_before(before, size - 1);
    return unwind_byte_before(before, size) == 0xff && (modrm & 0xf8) == (mode << 6 | 0x10) &&
           ((modrm & 7) == 4) == has_sib;
}

UNWIND_INLINE unsigned x86_size_of_call(uint64_t before)
{
    if (unwind_byte_before(before, 5) == 0xe8)
        return 5;
    if ((before >> 16 & 0xffff) == 0x15ff || x86_is_indirect_call(before, 6, 2, false))
        return 6;
    if (x86_is_indirect_call(before, 7, 2, true) || x86_is_indirect_call(before, 7, 0, true))
        return 7;
    if (x86_is_indirect_call(before, 4, 1, true))
        return 4;
    if (x86_is_indirect_call(before, 3, 1, false) || x86_is_indirect_call(before, 3, 0, true))
        return 3;
    return before >> 48 >> 11 == 0x1a && unwind_byte_before(before, 2) == 0xff
               ? 2
               : 2 * x86_is_indirect_call(before, 2, 0, false);
}

/* The size, without prefixes, of the call that ends with the eight bytes `before`; or 0. */
UNWIND_INLINE unsigned unwind_size_of_call(const struct unwind_architecture *architecture,
                                           uint64_t before)
{
    uint32_t word = before >> 32;
    if (architecture->machine == UNWIND_AARCH64)
        return word >> 26 == 0x25 || (word & 0xfeff0000) == 0xd63f0000 ? 4 : 0;
    return x86_size_of_call(before);
}

#endif
