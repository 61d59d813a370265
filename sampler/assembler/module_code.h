/* A module's CFI, mapped when a sample first needs it. */
#ifndef SAMPLER_ASSEMBLER_MODULE_CODE_H
#define SAMPLER_ASSEMBLER_MODULE_CODE_H

#include "sampler/assembler/module.h"
#include "unwind/freestanding/module.h"

/* NULL if it has none. Lives as long as the module. If the file is cut while it is mapped, as `cp`
 * over it does, the missing part reads as zeros. */
const struct unwind_module *module_code(struct module *module, const struct target *target);

#endif
