/* What the workloads of the signal route share. */
#ifndef TESTS_SAMPLER_SIGNAL_PROGRAMS_WORK_H
#define TESTS_SAMPLER_SIGNAL_PROGRAMS_WORK_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __clang__
#define KEEP __attribute__((noinline, unused))
#else
#define KEEP __attribute__((noipa, unused))
#endif

/* After a call, keeps it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(99)))

static inline long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void count_to(unsigned long steps)
{
    while (steps--)
        __asm__ volatile("" : "+r"(steps));
}

/* Uses that much of the thread's CPU time, nearly all of it in user mode. */
KEEP static void burn(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        count_to(200000);
    STAY();
}

/* Defines a function that burns, so that its name shows in the stacks. */
#define BURNER(name)                                                                               \
    KEEP static void name(long ms)                                                                 \
    {                                                                                              \
        static volatile int calls;                                                                 \
        burn(ms);                                                                                  \
        calls = calls + 1;                                                                         \
    }

KEEP static void *in_thread(void *(*routine)(void *), size_t stack_bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_bytes)
        CHECK(pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, &attributes, routine, NULL) == 0);
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }

/* The words after the scenario's name. */
static char **arguments __attribute__((unused));

/* Runs the one that the first argument names. The list ends with a zeroed one. */
static inline int run_scenario(const struct scenario *list, int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    arguments = argv + 2;
    while (argc > 1 && list->name && strcmp(list->name, argv[1]) != 0)
        list++;
    CHECK(argc > 1 && list->name);
    list->run();
    return 0;
}

#endif
