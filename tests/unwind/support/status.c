/* Words for the ways in which a walk can end. */
#include "tests/unwind/support/status.h"

const char *unwind_status_text(enum unwind_status status)
{
    switch (status) {
    case UNWIND_FRAME:
        return "there is a caller";
    case UNWIND_ROOT:
        return "the stack is whole";
    case UNWIND_TOO_DEEP:
        return "the stack has too many frames";
    case UNWIND_STACK_ENDED:
        return "the next frame is outside the stack's memory";
    case UNWIND_NOT_CODE:
        return "a return address is not in code";
    case UNWIND_NO_CFI:
        return "the code has no unwind tables";
    case UNWIND_BAD_CFI:
        return "the unwind tables are damaged";
    case UNWIND_LOST_REGISTER:
        return "a register that the unwind tables need was not saved";
    case UNWIND_NO_PROGRESS:
        return "a caller's frame is not above its callee's";
    case UNWIND_NO_CALL:
        return "a derived rule led to an address that follows no call";
    case UNWIND_SWITCHED_STACK:
        return "the runtime switched stacks";
    case UNWIND_CODE_CHANGED:
        return "the code was rewritten";
    }
    return "unknown";
}
