/* Precise samples as a recent Intel CPU gives them, played by single-stepping a program: registers
 * of one moment, and a PC, a call chain and a copy of the stack from some instructions later. The
 * truth is the walk of a copy with its own registers, which tests/unwind checks against the calls
 * made. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sampler/assembler/unwinder.h"
#include "sampler/live/target.h"
#include "tests/support/shell.h"

#ifdef __x86_64__

enum {
    STEPS = 6000,
    SKID = 5,
    MAX_DEPTH = 127,
};

struct walk {
    struct unwind_result result;
    struct unwind_frame frames[MAX_DEPTH];
};

struct tally {
    unsigned whole, false_frames;
};

static struct live_target live;
static struct module_table modules = {.target = &live.target};
static struct address_space space = {.modules = &modules};
static struct unwinder *unwinder;
static pid_t child;

static size_t read_child(uint64_t address, void *bytes, size_t size)
{
    ssize_t got = process_vm_readv(child, &(struct iovec){bytes, size}, 1,
                                   &(struct iovec){(void *)address, size}, 1, 0);
    return MAX_OF(got, 0);
}

static struct unwind_registers step(void)
{
    struct user_regs_struct r;
    cr_assert(ptrace(PTRACE_SINGLESTEP, child, 0, 0) == 0 && waitpid(child, NULL, 0) == child &&
              ptrace(PTRACE_GETREGS, child, 0, &r) == 0);
    const uint64_t values[] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
                               r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
    struct unwind_registers registers = {.pc = r.rip, .interrupted = true};
    for (unsigned i = 0; i < COUNT_OF(values); i++)
        unwind_register_set(&registers, i, values[i]);
    return registers;
}

/* The kernel follows whatever is in RBP for as long as it can be read. */
static size_t follow_frame_pointers(const struct unwind_registers *registers, uint64_t *chain)
{
    size_t depth = 1;
    chain[0] = registers->pc;
    for (uint64_t record[2] = {registers->value[UNWIND_X86_64_FP]};
         depth < MAX_DEPTH && read_child(record[0], record, sizeof record) == sizeof record;)
        chain[depth++] = record[1];
    return depth;
}

static struct walk walk_copy(const struct unwind_registers *registers, uint64_t sp,
                             const uint64_t *chain, size_t chain_depth)
{
    static char bytes[32768];
    struct stack_copy copy = {.registers = registers,
                              .memory = {sp, sp + read_child(sp, bytes, sizeof bytes), bytes},
                              .chain = chain,
                              .chain_depth = chain_depth};
    struct walk walk;
    walk.result = unwinder->walk(unwinder, &space, &copy, walk.frames, MAX_DEPTH);
    return walk;
}

static bool agrees(const struct walk *walk, const struct walk *truth)
{
    bool same = walk->result.end == UNWIND_ROOT ? walk->result.depth == truth->result.depth
                                                : walk->result.depth <= truth->result.depth;
    for (size_t i = 0; same && i < walk->result.depth; i++)
        same = walk->frames[i].address == truth->frames[i].address;
    return same;
}

static void start_child(const char *flags)
{
    require(HAS_PTRACE);
    shell_ok("gcc %s \"$SOURCE/tests/sampler/programs/short_calls.c\" -Wl,-z,now -o calls", flags);
    if ((child = fork()) == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        _exit(execl("./calls", "calls", NULL));
    }
    cr_assert(waitpid(child, NULL, 0) == child && ptrace(PTRACE_CONT, child, 0, 0) == 0 &&
              waitpid(child, NULL, 0) == child);
    live_target_init(&live, NULL);
    cr_assert_null(address_space_load(&space, child, false));
    unwinder = unwinder_new(UNWINDER_RULES);
}

/* Tallies the walks as we ask for them, and those with the precise moment's registers. */
static void play(const char *flags, struct tally *ours, struct tally *mixed)
{
    start_child(flags);
    struct unwind_registers earlier[SKID];
    struct walk truths[SKID];
    for (size_t i = 0; i < STEPS; i++) {
        struct unwind_registers now = step(), *then = &earlier[i % SKID];
        uint64_t sp = now.value[UNWIND_X86_64_SP], chain[MAX_DEPTH];
        struct walk truth = walk_copy(&now, sp, NULL, 0);
        struct walk walk = walk_copy(NULL, sp, chain, follow_frame_pointers(&now, chain));
        if (truth.result.end != UNWIND_ROOT)
            cr_assert_fail("step %zu has no whole stack", i);
        ours->whole += walk.result.end == UNWIND_ROOT;
        ours->false_frames += !agrees(&walk, &truth);
        if (i >= SKID) {
            walk = walk_copy(then, then->value[UNWIND_X86_64_SP], NULL, 0);
            mixed->false_frames +=
                walk.result.end == UNWIND_ROOT && !agrees(&walk, &truths[i % SKID]);
        }
        *then = now;
        truths[i % SKID] = truth;
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    unwinder_free(unwinder);
}

Test(skid, code_without_frame_pointers_has_whole_stacks_and_no_false_frame)
{
    struct tally ours = {0}, mixed = {0};
    play("-O2", &ours, &mixed);
    cr_assert_gt(mixed.false_frames, 0, "the program does not show the hazard");
    cr_assert_eq(ours.false_frames, 0);
    /* The others are inside qsort(), which bases its frame on RBP. */
    cr_assert_gt(ours.whole, STEPS / 10);
}

Test(skid, frames_that_need_a_register_are_right_or_cut)
{
    const char *const flags[] = {"-O0", "-O2 -fno-omit-frame-pointer", "-O2 -DWITH_ALLOCA"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        struct tally ours = {0}, mixed = {0};
        play(flags[i], &ours, &mixed);
        cr_assert_eq(ours.false_frames, 0, "%s", flags[i]);
    }
}

#endif
