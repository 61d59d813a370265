/* Compiles CFI into rules. May be called from a signal handler. */
#ifndef UNWIND_FREESTANDING_RULES_COMPILE_H
#define UNWIND_FREESTANDING_RULES_COMPILE_H

#include "unwind/freestanding/cfi/cfi.h"
#include "unwind/freestanding/rule.h"

/* The rule at one of the ELF's own addresses. */
struct unwind_rule unwind_compile(const struct unwind_module *module, uint64_t address);

/* The rule for one row of a function. It ignores landmarks and the entry point. */
struct unwind_rule unwind_compile_row(const struct unwind_module *module,
                                      const struct cfi_function *function,
                                      const struct cfi_row *row);

/* How many bytes at the module's entry point are a root even without CFI; usually none. */
uint64_t unwind_entry_stub_size(const struct unwind_module *module);

static inline struct unwind_rule unwind_failing_rule(enum unwind_status status)
{
    return (struct unwind_rule){.kind = UNWIND_RULE_FAIL, .offset = status};
}

#endif
