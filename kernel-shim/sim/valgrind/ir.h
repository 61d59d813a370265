/* Shorthand for appending to a block of VEX's intermediate code, which must stay flat: every
 * operand is a constant or a temporary. */
#ifndef KERNEL_SHIM_SIM_VALGRIND_IR_H
#define KERNEL_SHIM_SIM_VALGRIND_IR_H

#include "kernel-shim/sim/valgrind/valgrind.h"

static inline IRExpr *ir_word(uint64_t value)
{
    return IRExpr_Const(IRConst_U64(value));
}

static inline IRExpr *ir_pointer(const void *pointer)
{
    return ir_word((uintptr_t)pointer);
}

/* Computes `value` now, and returns the temporary that holds it. */
static inline IRExpr *ir_keep(IRSB *block, IRExpr *value)
{
    IRTemp temporary = newIRTemp(block->tyenv, typeOfIRExpr(block->tyenv, value));
    addStmtToIRSB(block, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static inline IRExpr *ir_apply(IRSB *block, IROp operation, IRExpr *left, IRExpr *right)
{
    return ir_keep(block, IRExpr_Binop(operation, left, right));
}

static inline IRExpr *ir_load(IRSB *block, IRExpr *address)
{
    return ir_keep(block, IRExpr_Load(Iend_LE, Ity_I64, address));
}

static inline void ir_store(IRSB *block, IRExpr *address, IRExpr *value)
{
    addStmtToIRSB(block, IRStmt_Store(Iend_LE, address, value));
}

/* Calls a function of the tool if `guard` holds, or always if that is NULL. The function may read
 * the program's general registers. */
#define IR_CALL(block, guard, function, arguments)                                                 \
    ir_call(block, guard, #function, (void *)(function), arguments)
void ir_call(IRSB *block, IRExpr *guard, const char *name, void *function, IRExpr **arguments);

#endif
