/* The keys under which rules for code without CFI are cached. BPF programs include this, and read
 * the cache that the recorder fills. */
#ifndef UNWIND_FREESTANDING_RULES_KEYS_H
#define UNWIND_FREESTANDING_RULES_KEYS_H

#include "unwind/freestanding/rules/stubs.h"

#define UNWIND_KEY_FACTOR UINT64_C(0x9e3779b97f4a7c15)

/* In a module. `key` is its cache_key plus the ELF's own address of the PC. */
UNWIND_INLINE uint64_t unwind_key_without_cfi(uint64_t key, bool interrupted)
{
    return key + UNWIND_KEY_FACTOR * (1 + interrupted);
}

/* Of the rule that tells whether a frame is the bottom of its stack. `key` is the module's
 * cache_key plus the frame's own address. */
UNWIND_INLINE uint64_t unwind_key_of_bottom(uint64_t key)
{
    return key + UNWIND_KEY_FACTOR * 3;
}

/* Whether a frame with that rule is the bottom, where the step from it has led to `pc`. */
UNWIND_INLINE bool unwind_is_bottom_by(const struct unwind_rule *rule, uint64_t pc)
{
    return rule->kind == UNWIND_RULE_ROOT && (!rule->offset || pc < (uint32_t)rule->offset);
}

/* Generated code may be rewritten at any time, so its bytes are part of the key. A rule rests on
 * the code at its PC and on that before its function's exit, and so takes two entries: the key of
 * the first piece leads to the distance to the second, and the key of both to the rule. */
UNWIND_INLINE uint64_t unwind_key_of_code(uint64_t key, const struct unwind_code *code)
{
    for (int offset = -UNWIND_CODE_REACH; offset < UNWIND_CODE_REACH; offset += 8) {
        key = (key ^ unwind_code_at(code, offset, 8)) * UNWIND_KEY_FACTOR;
        key ^= key >> 32;
    }
    return key;
}

#endif
