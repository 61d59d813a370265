/* Times whatever handler a preloaded profiler has for a signal, on a stack of 30 frames. Prints
 * the median in nanoseconds, and the bytes that libmicroshot used of its private stack.
 * Usage: signal_stopwatch URG|PROF [HZ]
 * With HZ it sends the signal that often itself, for a profiler whose timer cannot. */
#include <execinfo.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/sampler/signal/programs/work.h"

enum {
    FRAMES = 30,
    WARM_UP = 50,
    TIMED = 200,
    PRIVATE_STACK_BYTES = 64 << 10,
};

/* As the kernel has it, since libmicroshot hides its handler from sigaction(). */
static struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags, restorer, mask;
} profilers;

static long times[WARM_UP + TIMED];
static volatile int count;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void time_handler(int number, siginfo_t *info, void *context)
{
    now_ns();
    long start = now_ns();
    profilers.handler(number, info, context);
    if (count < WARM_UP + TIMED)
        times[count++] = now_ns() - start;
}

KEEP static void spin(void)
{
    void *frames[2 * FRAMES];
    CHECK(backtrace(frames, 2 * FRAMES) == FRAMES);
    while (count < WARM_UP + TIMED)
        count_to(100000);
}

/* Each level is a function of its own, so that no cache has an easy time. With spin(), main() and
 * libc's three, there are 30. */
#define LEVEL(name, inner)                                                                         \
    KEEP static void name(void)                                                                    \
    {                                                                                              \
        inner();                                                                                   \
        STAY();                                                                                    \
    }
#define FIVE_LEVELS(name, inner)                                                                   \
    LEVEL(name##1, inner)                                                                          \
    LEVEL(name##2, name##1) LEVEL(name##3, name##2) LEVEL(name##4, name##3) LEVEL(name, name##4)

FIVE_LEVELS(fifth, spin)
FIVE_LEVELS(fourth, fifth)
FIVE_LEVELS(third, fourth)
FIVE_LEVELS(second, third)
FIVE_LEVELS(first, second)

static int compare(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

/* It lies just above the alternate stack, and began as zeros. */
static long private_stack_use(void)
{
    stack_t lent;
    syscall(SYS_sigaltstack, NULL, &lent);
    long untouched = 0;
    while (lent.ss_sp && !((char *)lent.ss_sp)[lent.ss_size + untouched])
        untouched++;
    return lent.ss_sp ? PRIVATE_STACK_BYTES - untouched : 0;
}

int main(int argc, char **argv)
{
    int number = argc > 1 && strcmp(argv[1], "PROF") == 0 ? SIGPROF : SIGURG;
    syscall(SYS_rt_sigaction, number, NULL, &profilers, sizeof(profilers.mask));
    CHECK(profilers.handler);
    struct kernel_action timed = profilers;
    timed.handler = time_handler;
    syscall(SYS_rt_sigaction, number, &timed, NULL, sizeof(timed.mask));
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = number}, &timer);
    long period = argc > 2 ? 1000000000 / atol(argv[2]) : 0;
    timer_settime(timer, 0, &(struct itimerspec){{0, period}, {0, period}}, NULL);
    first();
    timer_delete(timer);
    qsort(times + WARM_UP, TIMED, sizeof(*times), compare);
    printf("%ld %ld\n", times[WARM_UP + TIMED / 2], private_stack_use());
    return 0;
}
