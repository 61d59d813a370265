/* The frames of LuaJIT's traces on x86-64, which no return leads out of. */
#ifndef UNWIND_FREESTANDING_DERIVE_LUAJIT_H
#define UNWIND_FREESTANDING_DERIVE_LUAJIT_H

#include "unwind/freestanding/derive/code.h"
#include "unwind/freestanding/rule.h"

/* UNWIND_RULE_NO_CFI unless `pc` is in a trace. Then `end` receives its last instruction. */
struct unwind_rule luajit_derive(struct code *code, uint64_t pc, uint64_t *end);

#endif
