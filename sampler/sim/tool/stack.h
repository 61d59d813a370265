/* Walks the running thread's stack. */
#ifndef SAMPLER_SIM_TOOL_STACK_H
#define SAMPLER_SIM_TOOL_STACK_H

#include "sampler/sim/tool/modules.h"

void stack_init(void);

struct unwind_result stack_walk(const struct unwind_registers *registers,
                                struct unwind_frame *frames, size_t capacity);

/* NULL for generated code. */
const struct module *stack_frame_module(const struct unwind_frame *frame);

#endif
