/* Programs' habits with signals. Each prints what it observes, which a profiler must not change.
 * Usage: signal_habits SCENARIO */
#include <errno.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sampler/signal/programs/work.h"

BURNER(work)

static volatile sig_atomic_t calls;

static void count_call(int number)
{
    (void)number;
    calls++;
}

static void handle(int number, void (*handler)(int), int flags, bool blocks_all)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    if (blocks_all)
        sigfillset(&action.sa_mask);
    CHECK(sigaction(number, &action, NULL) == 0);
}

static uint64_t bits_of(const sigset_t *set)
{
    uint64_t bits;
    memcpy(&bits, set, sizeof(bits));
    return bits;
}

static void print_mask(const char *when)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    printf("%s: %#llx\n", when, (unsigned long long)bits_of(&mask));
}

static void block_all(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
}

static void own_sigprof(void)
{
    signal(SIGPROF, count_call);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    work(200);
    printf("about ten ticks: %d\n", calls >= 2 && calls <= 20);
}

static void own_sigurg(void)
{
    raise(SIGURG);
    CHECK(signal(SIGURG, count_call) == SIG_DFL);
    for (int i = 0; i < 10; i++) {
        work(10);
        i % 2 ? raise(SIGURG) : kill(getpid(), SIGURG);
    }
    CHECK(signal(SIGURG, SIG_IGN) == count_call);
    raise(SIGURG);
    printf("calls: %d\n", calls);
}

static void reset_all_actions(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old = {0};
        int result = sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &old);
        printf("%d: %d %d\n", number, result,
               old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
    }
    work(100);
}

static void *blocked_worker(void *unused)
{
    print_mask("in the thread");
    work(100);
    sigset_t all, pending;
    sigfillset(&all);
    sigpending(&pending);
    printf("pending: %#llx, waited for: %d\n", (unsigned long long)bits_of(&pending),
           sigtimedwait(&all, NULL, &(struct timespec){0, 1000000}));
    return unused;
}

static void blocked_signals(void)
{
    static sigjmp_buf before;
    if (!sigsetjmp(before, 1)) {
        block_all();
        in_thread(blocked_worker, 0);
        print_mask("blocked");
        siglongjmp(before, 1);
    }
    print_mask("after the jump");
}

static void blocked_sigurg_stays_pending(void)
{
    signal(SIGURG, count_call);
    block_all();
    kill(getpid(), SIGURG);
    printf("calls while blocked: %d\n", calls);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    printf("calls after: %d\n", calls);
    work(100);
}

/* Random changes of the mask, with sets that are nearly full or nearly empty. */
static void random_masks(void)
{
    static const int notable[] = {SIGURG, SIGSEGV, SIGSTKFLT, SIGFPE, SIGPROF, SIGINT};
    srand(1);
    for (int i = 0; i < 2000; i++) {
        sigset_t set, old;
        bool is_full = rand() % 2;
        is_full ? sigfillset(&set) : sigemptyset(&set);
        for (int count = rand() % 3; count; count--)
            (is_full ? sigdelset : sigaddset)(&set, notable[rand() % 6]);
        int result = pthread_sigmask(rand() % 4, &set, &old);
        printf("%d %#llx\n", result, result ? 0 : (unsigned long long)bits_of(&old));
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    work(100);
}

static void mask_across_exec(void)
{
    if (arguments[0]) {
        print_mask("after the exec");
        work(100);
        return;
    }
    block_all();
    execl("/proc/self/exe", "signal_habits", "mask_across_exec", "again", NULL);
}

static void *block_by_name(void *unused)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGURG);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
    work(150);
    return unused;
}

static void unreachable_thread(void)
{
    in_thread(block_by_name, 0);
    work(20);
}

static stack_t own_stack;

static void work_in_handler(int number)
{
    stack_t now;
    sigaltstack(NULL, &now);
    calls = number * ((uintptr_t)((char *)&now - (char *)own_stack.ss_sp) < own_stack.ss_size) +
            100 * now.ss_flags;
    work(100);
    STAY();
}

static void use_alternate_stack(size_t size)
{
    size_t page = getpagesize();
    char *memory =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, page, PROT_NONE);
    own_stack = (stack_t){.ss_sp = memory + page, .ss_size = size};
    stack_t old;
    CHECK(sigaltstack(&own_stack, &old) == 0);
    printf("before: flags %d, %zu bytes\n", old.ss_flags, old.ss_size);
    work(60);
}

static void run_on_alternate_stack(size_t size)
{
    handle(SIGUSR1, work_in_handler, SA_ONSTACK, false);
    use_alternate_stack(size);
    raise(SIGUSR1);
    struct sigaction action;
    sigaction(SIGUSR1, NULL, &action);
    printf("handler saw %d; its mask is %#llx\n", calls,
           (unsigned long long)bits_of(&action.sa_mask));
    stack_t old;
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old) == 0);
    munmap(own_stack.ss_sp, size);
    printf("it was ours: %d\n", old.ss_sp == own_stack.ss_sp);
    work(20);
}

static void small_alternate_stack(void)
{
    /* SIGSTKSZ, as it was before it became a function. */
#ifdef __aarch64__
    run_on_alternate_stack(16384);
#else
    run_on_alternate_stack(8192);
#endif
}

static void large_alternate_stack(void)
{
    run_on_alternate_stack(256 << 10);
}

static void tiny_alternate_stack(void)
{
#ifdef __aarch64__
    use_alternate_stack(5120);
#else
    use_alternate_stack(2048);
#endif
    stack_t now;
    sigaltstack(NULL, &now);
    printf("flags %d, %zu bytes\n", now.ss_flags, now.ss_size);
}

static void handler_that_blocks_all(void)
{
    handle(SIGUSR1, work_in_handler, 0, true);
    raise(SIGUSR1);
    printf("handler saw %d\n", calls);
}

static sigjmp_buf recovery;
static char *page;

static void jump_back(int number)
{
    siglongjmp(recovery, number);
}

/* It needs more stack than a profiler would lend it. */
static void open_page(int number)
{
    volatile char large[512 << 10];
    for (size_t i = sizeof(large); i; i -= 512)
        large[i - 1] = (char)number;
    calls++;
    mprotect(page, 1, PROT_READ | PROT_WRITE);
}

static void survived_faults(void)
{
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, open_page, 0, false);
    volatile double start = 0.5;
    double sum = start;
    for (int i = 0; i < 300; i++) {
        mprotect(page, 1, PROT_NONE);
        sum = sum * 1.01 + i;
        *(volatile char *)page = (char)i;
    }
    printf("faults: %d, sum: %f\n", calls, sum);
    work(60);
}

static void jumps_out_of_faults(void)
{
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    work(60);
    handle(SIGSEGV, jump_back, 0, false);
    handle(SIGABRT, jump_back, 0, false);
    for (calls = 0; calls < 5; calls++)
        if (!sigsetjmp(recovery, 1))
            calls == 2 ? abort() : (void)(*(volatile char *)page = 1);
    print_mask("survived");
}

static void waits_are_not_interrupted(void)
{
    int interrupted = 0, wrong_errno = 0;
    for (int i = 0; i < 100; i++) {
        errno = EDOM;
        work(1);
        wrong_errno += errno != EDOM;
        for (int j = 0; j < 300; j++)
            interrupted += poll(NULL, 0, 0) != 0;
        interrupted += nanosleep(&(struct timespec){0, 100000}, NULL) != 0;
    }
    printf("interrupted: %d, errno changed: %d\n", interrupted, wrong_errno);
}

static void vfork_resets_actions(void)
{
    signal(SIGURG, count_call);
    pid_t child = vfork(); /* NOLINT: shells do just this */
    if (!child) {
        signal(SIGURG, SIG_DFL); /* NOLINT */
        _exit(0);
    }
    waitpid(child, NULL, 0);
    raise(SIGURG);
    printf("calls: %d\n", calls);
    work(60);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
extern sighandler_t bsd_signal(int number, sighandler_t handler);

static void older_interfaces(void)
{
    sighandler_t (*const setters[])(int, sighandler_t) = {bsd_signal, sysv_signal, sigset};
    for (size_t i = 0; i < sizeof(setters) / sizeof(*setters); i++) {
        printf("was default: %d\n", setters[i](SIGURG, count_call) == SIG_DFL);
        work(20);
        raise(SIGURG);
        printf("calls: %d, refused: %d\n", calls, setters[i](SIGKILL, count_call) == SIG_ERR);
    }
    printf("held: %d\n", sigset(SIGURG, SIG_HOLD) == count_call);
    print_mask("held");
    printf("released: %d\n", sigset(SIGURG, SIG_DFL) == SIG_HOLD);
    CHECK(sigignore(SIGURG) == 0);
    work(60);
}

static void *wait_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void exit_well(int number)
{
    exit(number != SIGABRT); /* NOLINT: unsafe, and common */
}

/* With a second thread, free() holds its lock as it aborts. */
static void exits_inside_malloc(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    handle(SIGABRT, exit_well, 0, false);
    work(60);
    static void *volatile blocks[2];
    blocks[0] = malloc(5000);
    blocks[1] = malloc(5000);
    free(blocks[0]);
    free(blocks[0]); /* NOLINT */
}

static int count_segments(void)
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; fgets(line, sizeof(line), maps);)
        count += strstr(line, "/SYSV") != NULL;
    fclose(maps);
    return count;
}

static void survivor_keeps_its_size(void)
{
    int before = count_segments();
    survived_faults();
    printf("new segments: %d\n", count_segments() - before);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(own_sigprof),
        SCENARIO(own_sigurg),
        SCENARIO(reset_all_actions),
        SCENARIO(blocked_signals),
        SCENARIO(blocked_sigurg_stays_pending),
        SCENARIO(random_masks),
        SCENARIO(mask_across_exec),
        SCENARIO(unreachable_thread),
        SCENARIO(small_alternate_stack),
        SCENARIO(large_alternate_stack),
        SCENARIO(tiny_alternate_stack),
        SCENARIO(handler_that_blocks_all),
        SCENARIO(survived_faults),
        SCENARIO(jumps_out_of_faults),
        SCENARIO(waits_are_not_interrupted),
        SCENARIO(vfork_resets_actions),
        SCENARIO(older_interfaces),
        SCENARIO(exits_inside_malloc),
        SCENARIO(survivor_keeps_its_size),
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
