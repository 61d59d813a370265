/* Runs every awkward kind of frame once, between two traps, for a test that single-steps it. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART       __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

/* The C runtime's, which have no CFI, and do nothing. */
void _init(void);
void _fini(void);

static volatile size_t unknown_size = 100;

APART static void leaf(void *pointer)
{
    KEEP(pointer);
}

APART static void grows_its_frame(void)
{
    leaf(alloca(unknown_size)); /* NOLINT(bugprone-signal-handler): it is not a call */
    KEEP(0);
}

APART static void realigns_its_frame(int a, int b, int c, int d, int e, int f, int on_the_stack)
{
    _Alignas(64) char aligned[64];
    leaf(aligned);
    leaf(alloca(unknown_size));
    KEEP(a + b + c + d + e + f + on_the_stack);
}

APART static void has_a_large_frame(void)
{
    char large[40000];
    leaf(large);
    KEEP(0);
}

static void handles_a_signal(int number)
{
    grows_its_frame();
    KEEP(number);
}

APART static void forks_without_a_stack(void)
{
    if (vfork() == 0) /* NOLINT: the child only exits */
        _exit(0);
    wait(NULL);
}

APART static void calls_libraries(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    KEEP(getppid());
    KEEP(memchr(&now, 1, unknown_size % sizeof(now)));
}

APART __attribute__((noreturn)) static void never_returns(void)
{
    raise(SIGTRAP);
    _exit(0);
}

APART static void ends_in_a_call(void)
{
    never_returns();
}

#ifdef __x86_64__
/* Hand-written assembly bases frames on any register, and computes them as no compiler would. */
void based_on_r12(void (*callee)(void));
void based_on_an_expression(void (*callee)(void));
__asm__(".text\n"
        "based_on_r12:\n"
        "  .cfi_startproc\n"
        "  push %r12; .cfi_def_cfa_offset 16; .cfi_offset %r12, -16\n"
        "  mov %rsp, %r12; .cfi_def_cfa_register %r12\n"
        "  and $-64, %rsp; call *%rdi\n"
        "  mov %r12, %rsp; .cfi_def_cfa_register %rsp\n"
        "  pop %r12; .cfi_def_cfa_offset 8; .cfi_restore %r12\n"
        "  ret; .cfi_endproc\n"
        "based_on_an_expression:\n"
        "  .cfi_startproc\n"
        "  sub $24, %rsp; .cfi_escape 0x0f, 6, 0x77, 0, 0x34, 0x38, 0x1e, 0x22\n" /* SP + 4 * 8 */
        "  call *%rdi\n"
        "  add $24, %rsp; .cfi_def_cfa %rsp, 8\n"
        "  ret; .cfi_endproc\n");
#endif

int main(void)
{
    /* So that main is based on the frame pointer, which every callee must then get right. */
    leaf(alloca(unknown_size));
    signal(SIGUSR1, handles_a_signal);
    raise(SIGTRAP);
    grows_its_frame();
    realigns_its_frame(1, 2, 3, 4, 5, 6, (int)unknown_size);
    has_a_large_frame();
    calls_libraries();
    _init();
    _fini();
    raise(SIGUSR1);
    forks_without_a_stack();
#ifdef __x86_64__
    based_on_r12(has_a_large_frame);
    based_on_an_expression(grows_its_frame);
#endif
    ends_in_a_call();
}
