/* Gives a thread an alternate signal stack whenever the program gives it none. */
#include "kernel-shim/linux/signal/altstack.h"

#include "kernel-shim/linux/signal/actions.h"
#include "kernel-shim/linux/signal/system.h"

/* The kernel accepts stacks that are smaller than the frame which it pushes with AVX-512. */
#define USABLE_BYTES 4608

static THREAD_LOCAL stack_t lent;
static THREAD_LOCAL stack_t unusable; /* the program's, if ours stands in for it */

static int exchange(const stack_t *stack, stack_t *old)
{
    return syscall(SYS_sigaltstack, stack, old);
}

static void settle(stack_t programs, ucontext_t *context)
{
    bool absent = !programs.ss_size || (programs.ss_flags & SS_DISABLE);
    if (!absent && programs.ss_size >= USABLE_BYTES) {
        actions_note_alternate_stack(programs.ss_size);
        return;
    }
    unusable = absent ? (stack_t){0} : programs;
    if (context)
        context->uc_stack = lent;
    else
        exchange(&lent, NULL);
}

void altstack_lend(void *memory, size_t size, ucontext_t *context)
{
    lent = (stack_t){.ss_sp = memory, .ss_size = size};
    stack_t current = {0};
    if (context)
        current = context->uc_stack;
    else
        exchange(NULL, &current);
    settle(current, context);
}

bool altstack_take_back(void)
{
    stack_t current = {0}, none = {.ss_flags = SS_DISABLE};
    exchange(NULL, &current);
    if (lent.ss_sp && current.ss_sp == lent.ss_sp && exchange(&none, NULL) < 0)
        return false;
    lent = (stack_t){0};
    return true;
}

int altstack_change(const stack_t *stack, stack_t *old)
{
    if (!lent.ss_sp)
        return exchange(stack, old);

    stack_t was, was_unusable = unusable;
    signal_bits mask = system_change_mask(SIG_BLOCK, SIGNAL_BIT(SAMPLE_SIGNAL));
    int result = exchange(stack, &was);
    if (result == 0 && stack)
        settle(*stack, NULL);
    system_change_mask(SIG_SETMASK, mask);

    if (result == 0 && old) {
        *old = was.ss_sp == lent.ss_sp ? was_unusable : was;
        old->ss_flags = old->ss_size ? was.ss_flags : SS_DISABLE;
    }
    return result;
}
