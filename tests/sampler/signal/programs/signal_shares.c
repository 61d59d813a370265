/* Programs whose shares of CPU time are known, and which a sampler easily gets wrong. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/sampler/signal/programs/work.h"

static long cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Defines a function that uses so many microseconds itself, nearly all of them in user mode. */
#define SPINNER(name)                                                                              \
    KEEP static void name(long us)                                                                 \
    {                                                                                              \
        for (long end = cpu_us() + us; cpu_us() < end;)                                            \
            count_to(30000);                                                                       \
    }

SPINNER(lead_in)
SPINNER(phase_0)
SPINNER(phase_1)
SPINNER(phase_2)
SPINNER(phase_3)
SPINNER(phase_4)
SPINNER(phase_5)
SPINNER(phase_6)
SPINNER(phase_7)
SPINNER(phase_8)
SPINNER(phase_9)
SPINNER(brief_work)
SPINNER(main_work)
SPINNER(part_50)
SPINNER(part_30)
SPINNER(part_20)

/* phases LEAD-IN-MICROSECONDS: ten phases of half the default period. */
static void phases(void)
{
    void (*const steps[])(long) = {phase_0, phase_1, phase_2, phase_3, phase_4,
                                   phase_5, phase_6, phase_7, phase_8, phase_9};
    lead_in(atol(arguments[0]));
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        steps[i](500);
}

static void *brief_thread(void *unused)
{
    brief_work(500);
    return unused;
}

/* brief_threads COUNT: half of the work is in threads that live for half the default period. */
static void brief_threads(void)
{
    long count = atol(arguments[0]);
    for (long i = 0; i < count; i++)
        in_thread(brief_thread, 0);
    main_work(500 * count);
}

/* parts MILLISECONDS: 50%, 30% and 20%, in turns of random length. Their order is random too: some
 * turns are as long as the kernel's tick, and would else be in step with it. */
static void parts(void)
{
    void (*const steps[])(long) = {part_50, part_30, part_20};
    const long tenths[] = {5, 3, 2};
    srand48(getpid());
    for (long end = cpu_us() + 1000 * atol(arguments[0]); cpu_us() < end;) {
        long unit = 100 + lrand48() % 400, first = lrand48() % 3;
        for (long i = first; i < first + 3; i++)
            steps[i % 3](tenths[i % 3] * unit);
    }
}

static void *pool_worker(void *unused)
{
    for (int task = 0; task < 60; task++) {
        main_work(300 + task * 53 % 3000);
        usleep(200);
    }
    return unused;
}

static void pool(void)
{
    pthread_t threads[8];
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        CHECK(pthread_create(&threads[i], NULL, pool_worker, NULL) == 0);
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* 200 ms in the kernel, and then 100 ms of its own. */
static void mostly_kernel(void)
{
    static char bytes[1 << 16];
    int fd = open("/dev/urandom", O_RDONLY);
    for (long end = cpu_ms() + 200; cpu_ms() < end;)
        CHECK(read(fd, bytes, sizeof bytes) > 0);
    main_work(100000);
    STAY();
}

KEEP static void *early_thread(void *unused)
{
    mostly_kernel();
    return unused;
}

KEEP static void *late_thread(void *unused)
{
    mostly_kernel();
    return unused;
}

static void *idle_thread(void *unused)
{
    pause();
    return unused;
}

/* early_and_late COUNT: the same work before and after idle threads use up the locked memory. */
static void early_and_late(void)
{
    in_thread(early_thread, 0);
    for (long count = atol(arguments[0]); count > 0; count--) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, idle_thread, NULL) == 0);
    }
    in_thread(late_thread, 0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(phases),
        SCENARIO(brief_threads),
        SCENARIO(parts),
        SCENARIO(pool),
        SCENARIO(mostly_kernel),
        SCENARIO(early_and_late),
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
