/* What the simulator knows of the instruction set, beyond what VEX tells it. */
#ifndef KERNEL_SHIM_SIM_VALGRIND_X86_64_H
#define KERNEL_SHIM_SIM_VALGRIND_X86_64_H

#include "kernel-shim/sim/valgrind/valgrind.h"
#include "unwind/freestanding/registers.h"

#include <libvex_guest_amd64.h>

#define GUEST_OFFSET(name) ((int)offsetof(VexGuestAMD64State, guest_##name))

enum branch_kind {
    NO_BRANCH,
    BRANCH_CONDITIONAL,
    BRANCH_DIRECT, /* a jump or a call */
    BRANCH_INDIRECT_JUMP,
    BRANCH_INDIRECT_CALL,
    BRANCH_RETURN,
};

/* VEX also shows a repeated string instruction and an atomic one as branches. */
enum branch_kind x86_64_branch_kind(const uint8_t *code, size_t size);

/* VEX runs bt, bts, btr and btc on a copy of the register that it puts on the stack. */
bool x86_64_is_bit_test_of_register(const uint8_t *code, size_t size);

enum undecoded_kind {
    UNDECODED_TRAP, /* meant to raise SIGILL on every processor */
    UNDECODED_AVX512,
    UNDECODED_OTHER,
};

/* Why VEX gave up on the instruction that begins with these two bytes. */
enum undecoded_kind x86_64_undecoded_kind(const uint8_t code[2]);

/* The general registers of the running thread, and no PC. At a memory access, only the stack and
 * frame pointers are sure to be current. */
void x86_64_registers(struct unwind_registers *registers);

#endif
