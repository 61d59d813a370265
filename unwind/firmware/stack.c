/* Checks a firmware's stack against the code. */
#include "unwind/firmware/stack.h"

#include <string.h>

#include "formats/firmware/freestanding/frames.h"

enum {
    LONGEST_TASK_SWITCH_BYTES = 1024
};

static bool makes_calls(const struct firmware_image *image,
                        const struct firmware_function *function)
{
    struct instruction in;
    for (uint64_t at = function->start; at < function->end; at += in.length) {
        if (firmware_decode(image, at, &in) && in.calls)
            return true;
    }
    return false;
}

/* The link register holds the caller until the function makes a call of its own. After that it
 * points into the function itself, or into something that it called. */
static bool link_is_caller(const struct firmware_image *image, uint64_t pc, uint64_t link_frame)
{
    struct instruction call;
    if (!image || !firmware_call_at(image, link_frame, &call))
        return false;
    const struct firmware_function *function = firmware_function_at(image, pc);
    if (!function)
        return !call.target; /* a call through a bad pointer */
    if (function == firmware_function_at(image, link_frame))
        return false;
    return (call.target && firmware_function_at(image, call.target) == function) ||
           !makes_calls(image, function);
}

/* A scheduler starts a task with the address of a function, its exit hook, as the return address.
 * The function before that one may happen to end in a call. */
static bool is_task_exit_hook(const struct firmware_image *image, uint64_t frame, uint64_t callee,
                              bool truncated)
{
    uint64_t address = firmware_return_address(image->architecture, frame);
    const struct firmware_function *function = firmware_function_at(image, address);
    if (!function || function->start != address)
        return false;
    struct instruction call;
    return !firmware_call_at(image, frame, &call) ||
           (truncated && call.target &&
            firmware_function_at(image, call.target) != firmware_function_at(image, callee));
}

/* A Cortex-M's handler sets PSP. Elsewhere it is a trap's handler that loads SP; since that is
 * often assembly which no symbol calls a function, the code is read on from `address`. */
bool firmware_is_in_task_switch(const struct firmware_image *image, uint64_t address)
{
    const struct firmware_function *function = firmware_function_at(image, address);
    bool is_arm = image->architecture->has_exception_frames, sets_stack = false;
    uint64_t start = function ? function->start : (address + 1) & ~UINT64_C(1);
    uint64_t end = MIN_OF(function ? function->end : UINT64_MAX, start + LONGEST_TASK_SWITCH_BYTES);
    struct instruction in;
    for (uint64_t at = start; at < end && firmware_decode(image, at, &in); at += in.length) {
        sets_stack |= in.sets_task_stack;
        bool leaves_by_register = in.branches && !in.target && !in.pops;
        if (in.leaves_trap || (leaves_by_register && is_arm && sets_stack))
            return sets_stack;
        if (in.returns && !function)
            break;
    }
    return false;
}

static uint64_t call_of_millicode(const struct firmware_image *image, uint64_t entry)
{
    const struct firmware_function *function = entry ? firmware_function_at(image, entry) : NULL;
    struct instruction in;
    for (uint64_t at = entry; function && at < function->end; at += in.length) {
        if (firmware_decode(image, at, &in) && in.calls_millicode)
            return at;
    }
    return FIRMWARE_FRAME_UNKNOWN;
}

/* A sample in __riscv_save_N has the link register of the function that entered it, and so skips
 * that function. The call which the link follows tells which it was. */
static void insert_caller_of_millicode(const struct firmware_image *image,
                                       struct firmware_stack *stack)
{
    const struct firmware_function *function = firmware_function_at(image, stack->frames.items[0]);
    struct instruction call;
    if (!function || !function->saves_for_caller || stack->frames.count < 2 ||
        !firmware_call_at(image, stack->frames.items[1], &call))
        return;
    VEC_PUSH(&stack->frames, 0);
    uint64_t *frames = stack->frames.items;
    memmove(frames + 2, frames + 1, (stack->frames.count - 2) * sizeof *frames);
    frames[1] = call_of_millicode(image, call.target);
}

static bool stands_for_unseen_code(uint64_t frame)
{
    return frame == MSHOT_FRAME_SECURE || frame == MSHOT_FRAME_NON_SECURE ||
           frame == FIRMWARE_FRAME_UNKNOWN;
}

void firmware_stack_verify(const struct firmware_image *image, struct firmware_stack *stack)
{
    uint64_t *frames = stack->frames.items;
    size_t *depth = &stack->frames.count;
    if (stack->ends_in_link && *depth >= 2 &&
        !link_is_caller(image, frames[*depth - 2], frames[*depth - 1]))
        --*depth;
    stack->ends_in_link = false;
    if (!image || !*depth)
        return;

    for (size_t i = 1; i < *depth; i++) {
        if (frames[i] == MSHOT_FRAME_SECURE - 1)
            frames[i] = MSHOT_FRAME_SECURE; /* it was taken for a return address */
        if (stands_for_unseen_code(frames[i]))
            continue;
        struct instruction call;
        bool is_call_site = frames[i] & 1;
        if (is_call_site && is_task_exit_hook(image, frames[i], frames[i - 1], stack->truncated)) {
            stack->truncated = false;
            *depth = i;
        } else if (is_call_site ? !firmware_call_at(image, frames[i], &call)
                                : !firmware_function_at(image, frames[i])) {
            stack->truncated = true;
            *depth = i;
        }
    }
    if (stack->truncated && image->has_freertos &&
        firmware_is_in_task_switch(image, frames[*depth - 1]))
        stack->truncated = false;
    insert_caller_of_millicode(image, stack);
}
