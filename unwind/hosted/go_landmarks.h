/* Where a Go program's stacks begin, and where its runtime moves from one to another. CFI marks
 * neither, and would lead a walk on into stale memory at both. */
#ifndef UNWIND_HOSTED_GO_LANDMARKS_H
#define UNWIND_HOSTED_GO_LANDMARKS_H

#include "formats/elf/go_table.h"
#include "unwind/freestanding/module.h"

/* The caller frees them. */
struct unwind_landmark *go_find_landmarks(const struct unwind_module *module,
                                          const struct go_table *table, size_t *count);

/* From where the caller's frame pointer lies below the return address, whenever the function's
 * frame is not empty. UINT64_MAX if it is not saved, or on any machine but x86-64. */
uint64_t go_find_saved_fp(const struct unwind_module *module, const struct go_table *table,
                          const struct go_function *function);

#endif
