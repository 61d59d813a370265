/* Ways to wait for a signal. Each prints what it observes, which a profiler must not change.
 * Usage: signal_waits SCENARIO */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

#include "tests/sampler/signal/programs/work.h"

/* Long enough for a timer on the slowest tick. */
#define WORK_MS 25

enum way {
    PPOLL,
    CHECKED_PPOLL,
    PSELECT,
    EPOLL_PWAIT,
    EPOLL_PWAIT2,
    SIGSUSPEND,
    WAYS
};

extern int __ppoll_chk(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *, size_t);

static volatile sig_atomic_t calls, handler_blocked_sigint;

static void count_call(int number)
{
    (void)number;
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    handler_blocked_sigint = sigismember(&mask, SIGINT);
    calls++;
}

static void wait_unmasked(enum way way, int ms)
{
    sigset_t none;
    sigemptyset(&none);
    struct timespec limit = {ms / 1000, ms % 1000 * 1000000L};
    struct epoll_event event;
    int epoll = epoll_create1(0);
    int result = way == PPOLL           ? ppoll(NULL, 0, &limit, &none)
                 : way == CHECKED_PPOLL ? __ppoll_chk(NULL, 0, &limit, &none, 0)
                 : way == PSELECT       ? pselect(0, NULL, NULL, NULL, &limit, &none)
                 : way == EPOLL_PWAIT   ? epoll_pwait(epoll, &event, 1, ms, &none)
                 : way == EPOLL_PWAIT2  ? epoll_pwait2(epoll, &event, 1, &limit, &none)
                                        : sigsuspend(&none);
    printf("way %d: %d, errno %d, calls %d, SIGINT blocked in the handler: %d\n", way, result,
           result < 0 ? errno : 0, calls, handler_blocked_sigint);
    close(epoll);
}

static sigset_t block_one(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    sigprocmask(SIG_BLOCK, &one, NULL);
    return one;
}

static void waits_with_sigurg_blocked(void)
{
    block_one(SIGURG);
    block_one(SIGALRM);
    signal(SIGALRM, count_call);
    for (enum way way = 0; way < WAYS; way++) {
        burn(WORK_MS);
        if (way == SIGSUSPEND)
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
        wait_unmasked(way, 2);
    }
}

static void print_pending(void)
{
    sigset_t pending;
    sigpending(&pending);
    printf("pending: %d\n", sigismember(&pending, SIGURG));
}

static void looks_for_sigurg(void)
{
    sigset_t one = block_one(SIGURG);
    siginfo_t info = {0};
    burn(WORK_MS);
    print_pending();
    burn(WORK_MS);
    printf("sigtimedwait: %d\n", sigtimedwait(&one, NULL, &(struct timespec){0, 1000}));
    burn(WORK_MS);
    kill(getpid(), SIGURG);
    print_pending();
    burn(WORK_MS);
    int number = sigwaitinfo(&one, &info);
    printf("sigwaitinfo: %d, code %d\n", number, info.si_code);
    burn(WORK_MS);
    kill(getpid(), SIGURG);
    CHECK(sigwait(&one, &number) == 0 && number == SIGURG);
    print_pending();

    /* Very rarely a new sample arrives just before it, and the two become one. */
    number = -1;
    for (int tries = 0; tries < 4 && number < 0; tries++) {
        burn(WORK_MS);
        raise(SIGURG);
        number = sigtimedwait(&one, NULL, &(struct timespec){0});
    }
    printf("raised: %d\n", number);
}

/* The usual event loop: all signals are blocked, except while it waits. */
static void woken_by_own_signals(void)
{
    static const int numbers[] = {SIGURG, SIGSEGV, SIGUSR1};
    sigset_t all;
    sigfillset(&all);
    for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
        signal(numbers[i], count_call);
        for (enum way way = 0; way < WAYS; way++) {
            sigprocmask(SIG_SETMASK, &all, NULL);
            burn(2);
            kill(getpid(), numbers[i]);
            wait_unmasked(way, 60000);
        }
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(waits_with_sigurg_blocked),
        SCENARIO(looks_for_sigurg),
        SCENARIO(woken_by_own_signals),
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
