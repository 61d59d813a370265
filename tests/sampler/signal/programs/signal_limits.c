/* Programs that live close to a limit, or without their recorder. Each prints what it observes.
 * Usage: signal_limits SCENARIO [ARGUMENT] */
#include <dlfcn.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sampler/signal/programs/work.h"

#define SMALL_STACK_BYTES (PTHREAD_STACK_MIN + 0)

BURNER(work_in_thread)

static void *work_a_little(void *unused)
{
    work_in_thread(40);
    return unused;
}

/* The kernel refuses to discard a page that is locked. */
static bool is_locked(void *page)
{
    return madvise(page, 1, MADV_DONTNEED) != 0;
}

static void *new_page(void)
{
    return mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static long locked_kib(void)
{
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof(line), status);)
        if (strncmp(line, "VmLck:", 6) == 0)
            kib = strtol(line + 6, NULL, 10);
    fclose(status);
    return kib;
}

static void locks_memory(void)
{
    static const int flags[] = {MCL_CURRENT | MCL_FUTURE, MCL_CURRENT, MCL_CURRENT | 64};
    for (size_t i = 0; i < sizeof(flags) / sizeof(*flags); i++) {
        void *earlier = new_page();
        int result = mlockall(flags[i]);
        printf("mlockall: %d, errno %d\n", result, result ? errno : 0);
        printf("earlier: %d, later: %d\n", is_locked(earlier), is_locked(new_page()));
        in_thread(work_a_little, 2 * SMALL_STACK_BYTES);
        printf("less than 6 MB: %d\n", locked_kib() < 6000);
    }
}

static void *wait_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void small_threads(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK_BYTES);
    long made = 0, wanted = strtol(arguments[0], NULL, 10) * 16384 / SMALL_STACK_BYTES;
    for (pthread_t thread; made < wanted && !pthread_create(&thread, &small, wait_for_ever, NULL);)
        made++;
    printf("threads: %ld\n", made);
}

static sigjmp_buf recovery;
static int *volatile nowhere;

static void jump_back(int number)
{
    siglongjmp(recovery, number);
}

KEEP static void fault(void)
{
    *nowhere = 1;
}

KEEP static void work_deep(int depth)
{
    depth ? work_deep(depth - 1) : burn(300);
    STAY();
}

/* Each of these steps would wait for a recorder that runs. The deep stacks fill the queue. */
static void live_and_crash(void)
{
    signal(SIGSEGV, jump_back);
    for (volatile int i = 0; i < 20; i++)
        if (!sigsetjmp(recovery, 1))
            fault();
    for (int i = 0; i < 1000; i++)
        CHECK(dlopen(arguments[0], RTLD_NOW));
    work_deep(2000);
    signal(SIGSEGV, SIG_DFL);
    fault();
}

/* The parent is the recorder. The argument is a library that was just written. */
static void stops_recorder(void)
{
    pid_t recorder = getppid();
    kill(recorder, SIGSTOP);
    pid_t child = fork();
    if (!child) {
        alarm(30);
        live_and_crash();
    }
    int status;
    waitpid(child, &status, 0);
    kill(recorder, SIGCONT);
    printf("died of %d\n", WTERMSIG(status));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(locks_memory),
        SCENARIO(small_threads),
        SCENARIO(stops_recorder),
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
