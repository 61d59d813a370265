/* Checks a firmware's stack against the code. */
#include "unwind/firmware/stack.h"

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

void firmware_stack_verify(const struct firmware_image *image, struct firmware_stack *stack)
{
    const uint64_t *frames = stack->frames.items;
    size_t *depth = &stack->frames.count;
    if (stack->ends_in_link && *depth >= 2 &&
        !link_is_caller(image, frames[*depth - 2], frames[*depth - 1]))
        --*depth;
    stack->ends_in_link = false;

    for (size_t i = 1; image && i < *depth; i++) {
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
}
