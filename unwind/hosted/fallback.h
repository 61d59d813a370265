/* libunwind, for the frames that no rule can express. It allocates and takes locks, so it is for
 * the recorder and never for a signal handler. */
#ifndef UNWIND_HOSTED_FALLBACK_H
#define UNWIND_HOSTED_FALLBACK_H

#include "unwind/freestanding/cfi/cfi.h"

/* One step, as cfi_step() takes it. Put it in unwind_space.fallback. */
enum unwind_status unwind_with_libunwind(const struct unwind_module *module, uint64_t bias,
                                         struct cfi_memory *memory,
                                         struct unwind_registers *registers);

#endif
