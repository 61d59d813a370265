/* Programs that wait, in ways whose true times are known. The first argument names the scene. Those
 * that print give what they measured of themselves, in seconds. */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Nor is it merged with a function that has the same code. */
#define FRAME __attribute__((noinline, noipa))

/* After a function's last call, so that it keeps its frame. */
#define STAY() __asm__ volatile("" ::: "memory")

static double amount, second_amount;
static const char *const *words;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A clock that stands still while this thread waits for a CPU. */
static double unqueued(void)
{
    double ran = 0, queued = 0;
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file || fscanf(file, "%lf %lf", &ran, &queued) != 2)
        abort();
    fclose(file);
    return now() - queued / 1e9;
}

static void pause_for(double seconds)
{
    usleep((useconds_t)(seconds * 1e6));
}

static pthread_t start(void *(*routine)(void *), size_t argument)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    if (pthread_create(&thread, &small, routine, (void *)argument) != 0)
        abort();
    return thread;
}

static void say_ready(void)
{
    fclose(fopen("ready", "we"));
}

FRAME static void nap(double seconds)
{
    pause_for(seconds);
    STAY();
}

FRAME static void compute(double seconds)
{
    for (double end = now() + seconds; now() < end;)
        for (int i = 0; i < 20000; i++)
            STAY();
}

static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t ask, answer;

FRAME static void take_lock(void)
{
    pthread_mutex_lock(&first_lock);
    pthread_mutex_unlock(&first_lock);
    STAY();
}

static void *hold_lock(void *unused)
{
    pthread_setname_np(pthread_self(), "holder");
    while (sem_wait(&ask) == 0) {
        pthread_mutex_lock(&first_lock);
        pause_for(0.8 * second_amount);
        pthread_mutex_unlock(&first_lock);
    }
    return unused;
}

static void *mix_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "mixed");
    double begin = now(), sleeping = 0, locked = 0, computing = 0;
    while (now() < begin + amount) {
        sem_post(&ask);
        double a = unqueued();
        nap(0.5 * second_amount);
        double b = unqueued();
        take_lock();
        double c = unqueued();
        compute(0.2 * second_amount);
        sleeping += b - a;
        locked += c - b;
        computing += unqueued() - c;
    }
    printf("%f %f %f %f\n", sleeping, locked, computing, now() - begin);
    return unused;
}

/* mix SECONDS CYCLE: sleeps for 50% of each cycle, waits for a lock for 30%, and computes. */
static void mix(void)
{
    start(hold_lock, 0);
    pthread_join(start(mix_thread, 0), NULL);
}

FRAME static void many_brief(void)
{
    for (int i = 0; i < amount; i++)
        usleep(200);
    STAY();
}

FRAME static void one_long(double seconds)
{
    pause_for(seconds);
    STAY();
}

/* brief COUNT */
static void brief(void)
{
    struct timespec cpu;
    double begin = unqueued();
    many_brief();
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    one_long(unqueued() - begin - (double)cpu.tv_sec - (double)cpu.tv_nsec / 1e9);
}

FRAME static void call_kernel(double seconds)
{
    static char bytes[1 << 18];
    for (double end = now() + seconds; now() < end;)
        syscall(SYS_getrandom, bytes, sizeof bytes, 0);
}

static void *live(void *kind)
{
    double begin = now(), life = amount * (1 + (double)((size_t)kind % 3)) / 3;
    while (now() < begin + life) {
        switch ((size_t)kind) {
        case 0:
            nap(life);
            break;
        case 1:
            nap(0.0003);
            break;
        case 2:
            compute(0.01);
            break;
        case 3:
            call_kernel(0.01);
            break;
        case 4:
            nap(0.007), compute(0.002);
            break;
        default:
            nap(0.033), compute(0.021);
            break;
        }
    }
    printf("%ld %f\n", syscall(SYS_gettid), now() - begin);
    return NULL;
}

/* lives SECONDS: six threads that behave differently. Prints each one's number and lifetime. */
static void lives(void)
{
    pthread_t threads[6];
    for (size_t i = 0; i < 6; i++) {
        threads[i] = start(live, i);
        pause_for(amount / 50);
    }
    for (size_t i = 0; i < 6; i++)
        pthread_join(threads[i], NULL);
}

FRAME static void *await_work(void *unused)
{
    pthread_setname_np(pthread_self(), "pool");
    sem_wait(&ask);
    nap(0.3);
    sem_wait(&answer);
    return unused;
}

/* idle THREADS SECONDS [wake]: with `wake`, one of them gets a job halfway through. */
static void idle(void)
{
    for (int i = 0; i < amount; i++)
        start(await_work, 0);
    say_ready();
    one_long(second_amount / 2);
    if (words[1] && words[2])
        sem_post(&ask);
    one_long(second_amount / 2);
}

static void hand_over(sem_t *mine, sem_t *theirs)
{
    for (int i = 0; i < amount / 2; i++) {
        sem_wait(mine);
        for (int step = 0; step < second_amount; step++)
            STAY();
        sem_post(theirs);
    }
}

static void *partner(void *unused)
{
    hand_over(&answer, &ask);
    return unused;
}

/* handover COUNT STEPS: two threads take turns at so much work. Prints the CPU time. */
static void handover(void)
{
    pthread_t other = start(partner, 0);
    clock_t begin = clock();
    sem_post(&ask);
    hand_over(&ask, &answer);
    pthread_join(other, NULL);
    printf("%f\n", (double)(clock() - begin) / CLOCKS_PER_SEC);
}

FRAME static void *lock_backwards(void *unused)
{
    pthread_mutex_lock(&second_lock);
    sem_post(&answer);
    pthread_mutex_lock(&first_lock);
    STAY();
    return unused;
}

FRAME static void deadlock(void)
{
    pthread_mutex_lock(&first_lock);
    start(lock_backwards, 0);
    sem_wait(&answer);
    say_ready();
    pthread_mutex_lock(&second_lock);
    STAY();
}

/* undisturbed SECONDS: fails if a wait that no handler restarts is ended early or woken. */
FRAME static void undisturbed(void)
{
    struct epoll_event event;
    struct rusage before, after;
    int fd = epoll_create1(0);
    compute(0.03);
    epoll_wait(fd, &event, 1, 1);
    getrusage(RUSAGE_THREAD, &before);
    int result = epoll_wait(fd, &event, 1, (int)(amount * 1000));
    getrusage(RUSAGE_THREAD, &after);
    exit(result != 0 || after.ru_nvcsw != before.ru_nvcsw + 1);
}

/* A parent waits for vfork's child as it does for a disk. */
FRAME static void uninterruptible(void)
{
    struct timespec time = {0, (long)(amount * 1e9)};
    if (vfork() == 0) {                      /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        syscall(SYS_nanosleep, &time, NULL); /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(0);
    }
    wait(NULL);
    STAY();
}

static void *crowd_thread(void *unused)
{
    compute(second_amount);
    return unused;
}

/* crowd THREADS SECONDS */
static void crowd(void)
{
    for (int i = 1; i < amount; i++)
        start(crowd_thread, 0);
    crowd_thread(NULL);
}

FRAME static void descend(int levels) /* NOLINT(misc-no-recursion) */
{
    volatile char room[1000];
    room[0] = 0;
    if (levels)
        descend(levels - 1);
    else
        nap(amount);
    room[1] = room[0];
}

/* No callee of these saves the frame pointer. */
FRAME static void in_a_switch(int choice)
{
    struct timespec time = {0, (long)(amount * 1e9)};
    switch (choice) {
    case 0:
        puts("none");
        break;
    case 1:
        getuid();
        break;
    case 2:
        syscall(SYS_nanosleep, &time, 0, 0, 0, 0, 0);
        break;
    case 3:
        getpid();
        break;
    case 4:
        getgid();
        break;
    case 5:
        getppid();
        break;
    default:
        break;
    }
    STAY();
}

/* On x86-64, a call through r12 has a prefix. */
FRAME static void through_a_register(void)
{
    struct timespec time = {0, (long)(amount * 1e9)};
#ifdef __x86_64__
    long number = SYS_nanosleep;
    void *first = &time, *second = NULL;
    register long (*function)(long, ...) __asm__("r12") = syscall;
    __asm__ volatile("call *%3"
                     : "+D"(number), "+S"(first), "+d"(second)
                     : "r"(function)
                     : "rax", "rcx", "r8", "r9", "r10", "r11", "memory");
#endif
    time.tv_nsec = 0;
    syscall(SYS_nanosleep, &time, 0);
    STAY();
}

FRAME static void with_alloca(size_t size)
{
    struct timespec time = {0, (long)(amount * 1e9)};
    if (size)
        __asm__ volatile("" ::"r"(alloca(size)) : "memory");
    syscall(SYS_nanosleep, &time, 0);
    STAY();
}

/* frames SECONDS: waits that long below each kind of frame. */
FRAME static void frames(void)
{
    descend(100);
    in_a_switch((int)second_amount + 2);
    through_a_register();
    with_alloca((size_t)second_amount + 100);
    STAY();
}

/* plugins SECONDS 0 LIBRARY…: waits in each, unloading it before the next is loaded. */
FRAME static void plugins(void)
{
    for (const char *const *path = words + 2; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        ((void (*)(double))dlsym(library, "enter"))(amount);
        dlclose(library);
    }
}

int main(int count, const char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"mix", mix},           {"brief", brief},
        {"lives", lives},       {"idle", idle},
        {"handover", handover}, {"deadlock", deadlock},
        {"crowd", crowd},       {"undisturbed", undisturbed},
        {"frames", frames},     {"uninterruptible", uninterruptible},
        {"plugins", plugins},
    };
    sem_init(&ask, 0, 0);
    sem_init(&answer, 0, 0);
    words = arguments + 2;
    amount = count > 2 ? strtod(arguments[2], NULL) : 0;
    second_amount = count > 3 ? strtod(arguments[3], NULL) : 0;
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(arguments[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
