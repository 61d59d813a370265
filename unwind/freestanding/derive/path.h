/* Finds a way through code, and follows it. Every way between two places of sound code has the same
 * effect on the stack, so one is enough. But a call may never return, and what follows it is then
 * another function's; so the way with the fewest calls is taken, and each of them is looked into.
 */
#ifndef UNWIND_FREESTANDING_DERIVE_PATH_H
#define UNWIND_FREESTANDING_DERIVE_PATH_H

#include "unwind/freestanding/derive/code.h"
#include "unwind/freestanding/derive/state.h"

enum path_goal {
    PATH_TO_EXIT,      /* a return, or a jump that leaves the function as one would */
    PATH_TO_ANY_JUMP,  /* also any other indirect jump */
    PATH_TO_ADDRESS,   /* from a function's entry */
    PATH_TO_SWITCH,    /* from a function's entry to an indirect jump inside its frame */
    PATH_TO_CALL,      /* to the first call */
    PATH_WITHIN_FRAME, /* to an address, from a place where the function has its frame */
};

struct path {
    enum path_goal goal;
    uint64_t start, address;

    /* The results. */
    struct state state; /* on arrival, before the instruction there */
    uint64_t end;
    bool leaves_module;                        /* through a jump whose target we cannot see */
    bool met_call, met_indirect_jump, gave_up; /* on any way that was tried */
    uint64_t farthest_branch; /* the highest target, not far off, of a conditional one */
};

/* Set the first three members of a zeroed path. It takes about 16 KiB of stack. */
bool path_find(struct code *code, struct path *path);

#endif
