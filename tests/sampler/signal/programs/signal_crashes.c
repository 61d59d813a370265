/* Works for a while, and then crashes in one of many ways. Usage: signal_crashes SCENARIO */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/sampler/signal/programs/work.h"

BURNER(hot_before_the_crash)

static int *volatile bad_pointer = (int *)0x1234;
static void (*volatile no_function)(void);
static volatile int deepest = 1 << 30;

KEEP static void store_badly(void)
{
    *bad_pointer = 1; /* the faulting line */
}

KEEP static void bad_store(void)
{
    store_badly();
    STAY();
}

KEEP static void null_call(void)
{
    no_function();
    STAY();
}

KEEP static void recurse(int depth)
{
    volatile char room[200];
    room[0] = (char)depth;
    if (depth < deepest)
        recurse(depth + 1);
    room[1] = room[0];
}

static void overflow(void)
{
    recurse(0);
}

static void *overflow_routine(void *unused)
{
    recurse(0);
    return unused;
}

static void overflow_in_thread(void)
{
    in_thread(overflow_routine, 128 << 10);
}

KEEP static void bus_error(void)
{
    *(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0) = 1;
}

KEEP static void illegal_instruction(void)
{
#ifdef __aarch64__
    __asm__ volatile("udf 0");
#else
    __asm__ volatile("ud2");
#endif
}

/* arm64 divides by zero without a word. */
KEEP static void division(void)
{
    static volatile int zero;
    deepest /= zero;
    raise(SIGFPE);
    STAY();
}

KEEP static void aborts(void)
{
    abort();
}

static void *idle(void *unused)
{
    return unused;
}

/* With a second thread malloc takes its lock, and still holds it when it gives up. Under
 * MALLOC_ARENA_MAX=1, every thread needs that lock. */
KEEP static void double_free(void)
{
    in_thread(idle, 0);
    char *volatile block = malloc(5000), *volatile fence = malloc(5000);
    free(block);
    free(block); /* NOLINT */
    free(fence);
}

static void blocked(void)
{
    sigset_t all;
    sigfillset(&all);
    signal(SIGSEGV, _exit);
    sigprocmask(SIG_BLOCK, &all, NULL);
    bad_store();
}

static void say_cause(int number, const siginfo_t *info)
{
    printf("own handler: signal %d, code %d\n", number, info->si_code);
}

static void exit_in_handler(int number, siginfo_t *info, void *context)
{
    (void)context;
    say_cause(number, info);
    _exit(42);
}

static void raise_in_handler(int number, siginfo_t *info, void *context)
{
    (void)context;
    say_cause(number, info);
    signal(number, SIG_DFL);
    raise(number);
}

static void return_from_handler(int number, siginfo_t *info, void *context)
{
    (void)context;
    say_cause(number, info);
}

static void abort_in_handler(int number, siginfo_t *info, void *context)
{
    (void)context;
    say_cause(number, info);
    abort();
}

static void kill_in_handler(int number, siginfo_t *info, void *context)
{
    (void)context;
    say_cause(number, info);
    raise(SIGKILL);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags},
              NULL);
}

#define HANDLED(name, number, handler, flags, crash)                                               \
    static void name(void)                                                                         \
    {                                                                                              \
        handle(number, handler, flags);                                                            \
        crash();                                                                                   \
    }

static void overflow_with_own_stack(void)
{
    static char stack[64 << 10];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
    overflow();
}

HANDLED(handler_exits, SIGSEGV, exit_in_handler, 0, bad_store)
HANDLED(handler_raises, SIGSEGV, raise_in_handler, 0, bad_store)
HANDLED(handler_returns, SIGSEGV, return_from_handler, SA_RESETHAND, bad_store)
HANDLED(handler_aborts, SIGSEGV, abort_in_handler, 0, bad_store)
HANDLED(handler_kills, SIGSEGV, kill_in_handler, 0, bad_store)
HANDLED(handled_abort, SIGABRT, return_from_handler, 0, aborts)
HANDLED(handled_overflow, SIGSEGV, exit_in_handler, SA_ONSTACK, overflow_with_own_stack)
HANDLED(handler_without_room, SIGSEGV, exit_in_handler, 0, overflow)

static sigjmp_buf recovery;

static void jump_back(int number)
{
    siglongjmp(recovery, number);
}

static void after_many_survived(void)
{
    signal(SIGILL, jump_back);
    for (volatile int i = 0; i < 50; i++)
        if (!sigsetjmp(recovery, 1))
            illegal_instruction();
    handler_aborts();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(bad_store),
        SCENARIO(null_call),
        SCENARIO(overflow),
        SCENARIO(overflow_in_thread),
        SCENARIO(bus_error),
        SCENARIO(illegal_instruction),
        SCENARIO(division),
        SCENARIO(aborts),
        SCENARIO(double_free),
        SCENARIO(blocked),
        SCENARIO(handler_exits),
        SCENARIO(handler_raises),
        SCENARIO(handler_returns),
        SCENARIO(handler_aborts),
        SCENARIO(handler_kills),
        SCENARIO(handled_abort),
        SCENARIO(handled_overflow),
        SCENARIO(handler_without_room),
        SCENARIO(after_many_survived),
        {0},
    };
    hot_before_the_crash(25);
    return run_scenario(scenarios, argc, argv);
}
