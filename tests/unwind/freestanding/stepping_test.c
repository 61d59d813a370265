/* Stops a program at every instruction, and checks each walk against the calls that it has really
 * made. That truth comes from watching it run, and owes nothing to CFI. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "tests/support/shell.h"
#include "tests/unwind/support/status.h"
#include "tests/unwind/support/tracee.h"
#include "unwind/freestanding/rules/compile.h"
#include "unwind/hosted/libunwind.h"

#define COPY_SIZE 131072

struct call {
    uint64_t return_address; /* 0 for the instruction that a signal interrupted */
    uint64_t resume, sp;
};

struct watch {
    struct tracee tracee;
    VEC(struct call) calls; /* those made since we began to watch, outermost first */
    size_t steps, interpreted, whole_by_libunwind, cut;
};

static const char *describe(const struct unwind_frame *frames, struct unwind_result result)
{
    static char text[4096];
    size_t size = snprintf(text, sizeof(text), "%s:\n", unwind_status_text(result.end));
    for (size_t i = 0; i < MIN_OF(result.depth, 12) && frames[i].mapping; i++)
        size += snprintf(text + size, sizeof(text) - size, "  %s+%#" PRIx64 "\n",
                         ((const struct tracee_mapping *)frames[i].mapping)->path,
                         frames[i].address - frames[i].mapping->bias);
    return text;
}

static bool is_right(const struct watch *watch, const struct unwind_frame *frames,
                     struct unwind_result result)
{
    bool right = result.end == UNWIND_ROOT && result.depth > watch->calls.count;
    for (size_t i = 0; right && i < watch->calls.count; i++) {
        const struct call *call = &watch->calls.items[watch->calls.count - 1 - i];
        right = call->resume - frames[i + 1].address <= (call->return_address != 0);
    }
    return right;
}

static void check_walk(struct watch *watch, const struct stack_copy *copy)
{
    static struct unwind_frame frames[TRACEE_MAX_DEPTH];
    struct unwind_space *space = &watch->tracee.space;
    struct unwind_result result =
        unwind_walk(space, &copy->registers, &copy->stack, frames, COUNT_OF(frames));
    if (watch->tracee.hides_cfi && result.end != UNWIND_ROOT)
        watch->cut++;
    else if (!is_right(watch, frames, result))
        cr_assert_fail("after %zu steps and %zu calls, %s", watch->steps, watch->calls.count,
                       describe(frames, result));
    if (watch->tracee.hides_cfi)
        return;
    const struct unwind_mapping *first = frames[0].mapping;
    watch->interpreted +=
        unwind_compile(first->module, frames[0].address - first->bias).kind == UNWIND_RULE_COMPLEX;

    /* libunwind may lose its way in such a program, but must then say so. */
    result =
        unwind_walk_with_libunwind(space, &copy->registers, &copy->stack, frames, COUNT_OF(frames));
    if (result.end != UNWIND_ROOT || result.used_frame_pointer)
        return;
    if (!is_right(watch, frames, result))
        cr_assert_fail("with libunwind, after %zu steps, %s", watch->steps,
                       describe(frames, result));
    watch->whole_by_libunwind++;
}

static void note_calls(struct watch *watch, const struct unwind_registers *before,
                       const struct unwind_registers *after, bool signalled)
{
    enum {
        LONGEST_INSTRUCTION = 15
    };
    uint64_t old_sp = before->value[UNWIND_X86_64_SP], sp = after->value[UNWIND_X86_64_SP];
    uint64_t top = tracee_peek(&watch->tracee, sp);
    if (signalled)
        VEC_PUSH(&watch->calls, (struct call){0, before->pc, old_sp});
    if (signalled ||
        (sp == old_sp - 8 && top - before->pc - 1 < LONGEST_INSTRUCTION && top != after->pc))
        VEC_PUSH(&watch->calls, (struct call){top, top, sp + 8});
    else if (watch->calls.count && VEC_LAST(&watch->calls).resume == after->pc &&
             VEC_LAST(&watch->calls).sp == sp)
        watch->calls.count--;
}

static struct watch *start(const char *const *command)
{
    static struct watch watch;
    require(HAS_X86_64); /* This test recognises no other machine's calls. */
    require(HAS_PTRACE);
    cr_assert(tracee_start(&watch.tracee, command));
    return &watch;
}

static struct watch *start_awkward(const char *compiler)
{
    require(HAS_X86_64);
    shell_ok("%s -D_GNU_SOURCE $SOURCE/tests/unwind/programs/awkward.c -o awkward", compiler);
    return start((const char *[]){"./awkward", NULL});
}

static void step(struct watch *watch, size_t limit)
{
    struct stack_copy copy = tracee_copy_stack(&watch->tracee, COPY_SIZE);
    for (;; watch->steps++) {
        check_walk(watch, &copy);
        free((void *)copy.stack.bytes);
        struct unwind_registers before = copy.registers;
        bool signalled = watch->tracee.pending_signal == SIGUSR1;
        if (!tracee_step(&watch->tracee) || watch->steps == limit)
            break;
        copy = tracee_copy_stack(&watch->tracee, COPY_SIZE);
        note_calls(watch, &before, &copy.registers, signalled);
    }
    cr_assert_gt(watch->steps, 200);
}

static const struct watch *watch_awkward(const char *compiler, bool hides_cfi)
{
    struct watch *watch = start_awkward(compiler);
    watch->tracee.hides_cfi = hides_cfi;
    cr_assert(tracee_run_to_trap(&watch->tracee));
    step(watch, SIZE_MAX);
    return watch;
}

#define EVERY_INSTRUCTION(name, needs, compiler)                                                   \
    Test(stepping, every_instruction_has_its_true_callers_with_##name)                             \
    {                                                                                              \
        require_program(needs);                                                                    \
        const struct watch *watch = watch_awkward(compiler, false);                                \
        cr_assert_gt(watch->interpreted, 0);                                                       \
        if (!strstr(compiler, "-fno-asynchronous-unwind-tables"))                                  \
            cr_assert_geq(watch->whole_by_libunwind, watch->steps * 97 / 100);                     \
    }

EVERY_INSTRUCTION(gcc, "gcc", "gcc -O2")
EVERY_INSTRUCTION(gcc_unoptimised, "gcc", "gcc -O0 -no-pie")
EVERY_INSTRUCTION(gcc_static, "gcc", "gcc -O2 -static")
EVERY_INSTRUCTION(branch_tracking, "gcc", "gcc -O2 -fcf-protection -Wl,-z,ibtplt")
EVERY_INSTRUCTION(only_debug_frame, "gcc", "gcc -O2 -g -gz -fno-asynchronous-unwind-tables")
EVERY_INSTRUCTION(clang, "clang", "clang -O2")
EVERY_INSTRUCTION(lld, "ld.lld", "clang -O2 -fuse-ld=lld")
EVERY_INSTRUCTION(mold, "mold", "gcc -O2 -fuse-ld=mold -Wl,-z,lazy")

Test(stepping, the_entry_of_the_loader_is_a_root)
{
    step(start_awkward("gcc -O2"), 3000);
}

#define WITHOUT_CFI(name, needs, compiler)                                                         \
    Test(stepping, without_cfi_no_whole_stack_is_false_with_##name)                                \
    {                                                                                              \
        require_program(needs);                                                                    \
        const struct watch *watch = watch_awkward(compiler, true);                                 \
        cr_assert_leq(watch->cut, watch->steps / 5, "%zu of %zu", watch->cut, watch->steps);       \
    }

WITHOUT_CFI(gcc, "gcc", "gcc -O2 -Wl,-z,now")
WITHOUT_CFI(gcc_unoptimised, "gcc", "gcc -O0 -static")
WITHOUT_CFI(clang, "clang", "clang -O2 -fcf-protection -fstack-clash-protection -static")
WITHOUT_CFI(musl, "musl-gcc", "musl-gcc -Os -static")

Test(stepping, without_cfi_no_whole_stack_of_a_real_program_is_false)
{
    require_program("sqlite3");
    const char *query = "with recursive n(i) as (select 1 union all select i + 1 from n) "
                        "select sum(length(printf('%d %f', i, i))) from n";
    struct watch *watch = start((const char *[]){"sqlite3", ":memory:", query, NULL});
    watch->tracee.hides_cfi = true;
    while (shell_number("awk '{ print $14 }' /proc/%d/stat", watch->tracee.pid) < 5)
        cr_assert(tracee_run_for(&watch->tracee, 50000));
    step(watch, 8000);
    cr_assert_leq(watch->cut, watch->steps / 100, "%zu of %zu", watch->cut, watch->steps);
}
