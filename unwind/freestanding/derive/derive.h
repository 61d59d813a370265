/* Rules for code that has no CFI, worked out from its instructions. It never searches the stack: a
 * rule comes from following the code to its function's exit, or from its function's entry.
 *
 * Allocates nothing and may run in a signal handler. It takes up to 32 KiB of stack, and usually
 * some microseconds, but at worst a few milliseconds. */
#ifndef UNWIND_FREESTANDING_DERIVE_DERIVE_H
#define UNWIND_FREESTANDING_DERIVE_DERIVE_H

#include "unwind/freestanding/walk.h"

/* For a module's own address: an instruction's, or else a return address. The rule's kind has
 * UNWIND_RULE_DERIVED, or is UNWIND_RULE_NO_CFI if the instructions do not tell. */
struct unwind_rule unwind_derive(const struct unwind_module *module, uint64_t pc, bool is_return);

/* The same for a running address in generated code, which `space` reads. `*exit` receives the
 * address of the last instruction that the rule rests on. */
struct unwind_rule unwind_derive_generated(struct unwind_space *space, uint64_t pc, bool is_return,
                                           uint64_t *exit);

/* Whether the function cannot return from there. False if the instructions do not tell. */
bool unwind_derive_never_returns(const struct unwind_module *module, uint64_t pc, bool is_return);

/* For x86-64 code with no rule: true unless the function is seen to have made a frame record. */
bool unwind_derive_lacks_record(const struct unwind_module *module, uint64_t pc, bool is_return);

/* Where the function begins that holds any byte at `address`, or 0 if that cannot be told. */
uint64_t unwind_derive_function_start(const struct unwind_module *module, uint64_t address);

#endif
