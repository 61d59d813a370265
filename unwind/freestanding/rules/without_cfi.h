/* Rules for code that has no CFI: of a known stub, or derived from its instructions. Each is worked
 * out once, and then found in the cache. May be called from a signal handler. */
#ifndef UNWIND_FREESTANDING_RULES_WITHOUT_CFI_H
#define UNWIND_FREESTANDING_RULES_WITHOUT_CFI_H

#include "unwind/freestanding/walk.h"

/* `pc` is the ELF's own. The kind is UNWIND_RULE_NO_CFI if the instructions do not tell. */
struct unwind_rule unwind_rule_without_cfi(const struct unwind_cache *cache,
                                           const struct unwind_module *module, uint64_t pc,
                                           bool interrupted);

/* The same for a running address in generated code. */
struct unwind_rule unwind_rule_of_generated(struct unwind_space *space, uint64_t pc,
                                            bool interrupted);

/* Whether a frame is the bottom of its stack, though its rule has led on to `next`, which is no
 * code. `site` is the ELF's own. */
bool unwind_is_bottom(const struct unwind_cache *cache, const struct unwind_module *module,
                      uint64_t site, bool interrupted, uint64_t next);

/* Whether the instruction before the running address `pc` is a call, or else cannot be read. */
bool unwind_may_follow_call(struct unwind_space *space, const struct unwind_mapping *mapping,
                            uint64_t pc);

#endif
