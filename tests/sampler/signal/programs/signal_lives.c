/* What programs do with threads, processes, stacks and descriptors. Each prints what it observes,
 * which a profiler must not change. Usage: signal_lives SCENARIO [ARGUMENT…] */
#include <alloca.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/sampler/signal/programs/work.h"

BURNER(work)
BURNER(work_in_child)
BURNER(work_in_thread)

static void *named_worker(void *unused)
{
    pthread_setname_np(pthread_self(), "[io 0]");
    work_in_thread(60);
    return unused;
}

static int iso_worker(void *unused)
{
    work(60);
    return unused ? 0 : -7;
}

static void threads(void)
{
    in_thread(named_worker, 0);
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, iso_worker, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success);
    printf("result: %d\n", result);
}

static void *fork_and_wait(void *unused)
{
    pid_t child = fork();
    if (!child) {
        work_in_child(60);
        _exit(3);
    }
    int status;
    waitpid(child, &status, 0);
    printf("status: %d\n", WEXITSTATUS(status));
    return unused;
}

static void forks(void)
{
    fork_and_wait(NULL);
    in_thread(fork_and_wait, 0);
    work(60);
}

static void spawns(void)
{
    pid_t child;
    CHECK(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    waitpid(child, NULL, 0);
    printf("missing: %d\n", execlp("no such program", "x", NULL));
    work(30);
}

static void executes_itself(void)
{
    int left = atoi(arguments[0]);
    char next[16];
    snprintf(next, sizeof(next), "%d", left - 1);
    if (left)
        execle("/proc/self/exe", "signal_lives", "executes_itself", next, NULL, environ);
    work(30);
    printf("left: %d\n", left);
}

/* Page tables are what makes a fork slow. */
static void large_fork(void)
{
    size_t size = (size_t)64 << 20;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    madvise(memory, size, MADV_POPULATE_WRITE);
    for (int i = 0; i < 3; i++)
        fork_and_wait(NULL);
}

static void closes_descriptors(void)
{
    DIR *listing = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(listing));)
        printf("%s ", entry->d_name);
    closefrom(3);
    int first = open("own-file", O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < 20; i++)
        CHECK(dup(first) > 0);
    work(100);
    printf("\nfirst: %d, size: %ld\n", first, (long)lseek(first, 0, SEEK_END));
}

/* Leaves only a little of the stack, far less than the kernel's signal frame. */
static void *fill_stack(void *unused)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    work(1);
    volatile char *rest = alloca((char *)&size - (char *)low - 1024);
    rest[0] = 1;
    work(100);
    STAY();
    return unused;
}

static void smallest_stack(void)
{
    in_thread(fill_stack, PTHREAD_STACK_MIN);
    puts("done");
}

KEEP static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        work(atoi(arguments[1]));
    STAY();
}

static void recursion(void)
{
    descend(atoi(arguments[0]));
}

/* Works in short bursts at random depths, for ten seconds or until it is killed. After each it
 * prints the time of day in nanoseconds. */
static void pulses(void)
{
    for (int i = 0; i < 1000; i++) {
        descend(1 + rand() % 300);
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        printf("%ld%09ld\n", (long)now.tv_sec, now.tv_nsec);
        usleep(10000);
    }
}

static void coroutine_body(void)
{
    work(100);
    STAY();
}

static void coroutine(void)
{
    static ucontext_t caller, callee;
    static char stack[16 << 10];
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine_body, 0);
    swapcontext(&caller, &callee);
    puts("back");
}

/* Counts down with nonsense in the stack pointer and the frame pointer. */
KEEP static void spin_with(uintptr_t nonsense)
{
    unsigned long steps = 3000000;
#ifdef __aarch64__
    __asm__ volatile("mov x9, sp; mov x10, x29; mov sp, %1; mov x29, %1\n"
                     "1: subs %0, %0, 1; b.ne 1b; mov sp, x9; mov x29, x10"
                     : "+r"(steps)
                     : "r"(nonsense)
                     : "x9", "x10", "cc");
#else
    __asm__ volatile("mov %%rsp, %%r8; mov %%rbp, %%r9; mov %1, %%rsp; mov %1, %%rbp\n"
                     "1: dec %0; jnz 1b; mov %%r8, %%rsp; mov %%r9, %%rbp"
                     : "+c"(steps)
                     : "d"(nonsense)
                     : "r8", "r9", "cc");
#endif
}

static void bad_stacks(void)
{
    size_t page = getpagesize(), words = page / sizeof(uintptr_t);
    uintptr_t *fenced = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t *junk = fenced + words;
    mprotect(junk, page, PROT_READ | PROT_WRITE);
    const uintptr_t places[] = {(uintptr_t)bad_stacks + 40,
                                (uintptr_t)printf + 20,
                                (uintptr_t)junk,
                                (uintptr_t)fenced,
                                (uintptr_t)-16,
                                16,
                                0};
    for (long end = cpu_ms() + 150; cpu_ms() < end;) {
        for (size_t i = 0; i < words; i++)
            junk[i] = places[rand() % 7] + rand() % 4 * 8;
        spin_with(rand() % 2 ? places[rand() % 7] : (uintptr_t)junk + rand() % (page + 8));
    }
    work(30);
    puts("survived");
}

/* The loader puts the second where the first was. */
static void plugins(void)
{
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        CHECK(library);
        ((void (*)(long))dlsym(library, "plugin_run"))(60);
        dlclose(library);
    }
    puts("unloaded");
}

static void *last_words(void *unused)
{
    work(60);
    printf("said by the last thread");
    return unused;
}

static void main_thread_exits(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, last_words, NULL);
    pthread_exit(NULL);
}

static void destroy_value(void *unused)
{
    (void)unused;
    work(60);
    STAY();
}

static void *leave_a_value(void *unused)
{
    static pthread_key_t key;
    CHECK(pthread_key_create(&key, destroy_value) == 0);
    pthread_setspecific(key, &key);
    return unused;
}

static void thread_destructor(void)
{
    in_thread(leave_a_value, 0);
}

static pid_t notified_tid;

static void work_on_notice(union sigval done)
{
    work(60);
    notified_tid = gettid();
    sem_post(done.sival_ptr);
    if (strcmp(arguments[0], "stays") == 0)
        pause();
}

/* libc makes this thread without going through pthread_create. */
static void notified_thread(void)
{
    static sem_t done;
    sem_init(&done, 0, 0);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = work_on_notice,
                             .sigev_value.sival_ptr = &done};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    sem_wait(&done);
    while (strcmp(arguments[0], "ends") == 0 && tgkill(getpid(), notified_tid, 0) == 0)
        usleep(1000);
    _exit(0);
}

static void *work_briefly(void *unused)
{
    count_to(500000);
    return unused;
}

static void brief_threads(void)
{
    for (int i = 0; i < 300; i++)
        in_thread(work_briefly, 0);
}

static void *cancellable(void *unused)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); /* NOLINT: the hard case */
    for (;;)
        count_to(1000);
    return unused;
}

static void cancelled_threads(void)
{
    int cancelled = 0;
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, cancellable, NULL);
        work(3);
        pthread_cancel(thread);
        pthread_join(thread, &result);
        cancelled += result == PTHREAD_CANCELED;
    }
    printf("cancelled: %d\n", cancelled);
}

KEEP static void touch_pages(size_t count)
{
    size_t page = getpagesize();
    char *memory =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        ((volatile char *)memory)[i * page] = 1;
}

static void page_faults(void)
{
    touch_pages(atoi(arguments[0]));
}

static pthread_barrier_t all_have_worked;

static void *work_and_wait(void *unused)
{
    descend(30);
    pthread_barrier_wait(&all_have_worked);
    pthread_barrier_wait(&all_have_worked);
    return unused;
}

/* Prints the peak of resident memory, in KiB, with that many threads which each work that long. */
static void memory(void)
{
    int count = atoi(arguments[0]);
    pthread_barrier_init(&all_have_worked, NULL, count + 1);
    pthread_t thread;
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&thread, NULL, work_and_wait, NULL) == 0);
    pthread_barrier_wait(&all_have_worked);
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof(line), status);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            printf("%ld\n", atol(line + 6));
    fclose(status);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(threads),
        SCENARIO(forks),
        SCENARIO(spawns),
        SCENARIO(executes_itself),
        SCENARIO(large_fork),
        SCENARIO(closes_descriptors),
        SCENARIO(smallest_stack),
        SCENARIO(recursion),
        SCENARIO(coroutine),
        SCENARIO(bad_stacks),
        SCENARIO(plugins),
        SCENARIO(main_thread_exits),
        SCENARIO(page_faults),
        SCENARIO(cancelled_threads),
        SCENARIO(memory),
        SCENARIO(pulses),
        SCENARIO(thread_destructor),
        SCENARIO(notified_thread),
        SCENARIO(brief_threads),
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
