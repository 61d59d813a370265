/* Things that a recorder must follow, one for each first argument. Times are CPU milliseconds. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

enum {
    PAGE = 4096,
    AREA_PAGES = 1000,
    MAX_THREADS = 4000,
};

static volatile unsigned long sink;
volatile long watched; /* for a breakpoint */
char big_table[64 * PAGE] __attribute__((aligned(PAGE)));

static char **words;
static pthread_t threads[MAX_THREADS];
static pthread_barrier_t barrier;

static long number(int index)
{
    return atol(words[index]);
}

static long cpu_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

KEEP void burn(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        for (int i = 0; i < 200000; i++)
            sink++;
}

/* The store after the call keeps it from becoming a jump. */
#define CALLER(name)                                                                               \
    KEEP void name(long ms)                                                                        \
    {                                                                                              \
        burn(ms);                                                                                  \
        sink = __LINE__;                                                                           \
    }
CALLER(in_thread)
CALLER(in_child)
CALLER(early)
CALLER(late)
CALLER(work)

/* Tells the test that we are set up, and waits until it says go. */
static void await_go(void)
{
    fclose(fopen("ready", "w"));
    while (access("go", F_OK) != 0)
        usleep(2000);
}

static void start_thread(long index, void *(*body)(void *), long argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    if (pthread_create(&threads[index], &attributes, body, (void *)argument) != 0)
        abort();
}

static void join_threads(long count)
{
    while (count--)
        pthread_join(threads[count], NULL);
}

static void *busy_thread(void *ms)
{
    in_thread((long)ms);
    return NULL;
}

static void scene_work(void)
{
    work(number(0));
}

static void scene_family(void)
{
    start_thread(0, busy_thread, 40);
    join_threads(1);
    if (fork() == 0) {
        in_child(40);
        execl(words[0], words[0], "work", "40", NULL);
        abort();
    }
    wait(NULL);
}

static void scene_plugins(void)
{
    for (char **path = words; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        void (*enter)(void (*)(long)) = (void (*)(void (*)(long)))dlsym(library, "enter");
        printf("%p\n", (void *)enter);
        if (access("ready", F_OK) != 0 && getenv("AWAIT_GO"))
            await_go();
        enter(burn);
        dlclose(library);
    }
}

static inline __attribute__((always_inline)) void take_faults(char *area, int rounds)
{
    for (; rounds--; madvise(area, AREA_PAGES * PAGE, MADV_DONTNEED))
        for (int page = 0; page < AREA_PAGES; page++)
            ((volatile char *)area)[page * PAGE] = 1;
}

KEEP void many_faults(char *area)
{
    take_faults(area, 48);
}

KEEP void few_faults(char *area)
{
    take_faults(area, 16);
}

static char *map_pages(size_t count, int protection)
{
    char *area = mmap(NULL, count * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(area, count * PAGE, MADV_NOHUGEPAGE);
    return area;
}

static void scene_faults(void)
{
    char *area = map_pages(AREA_PAGES, PROT_READ | PROT_WRITE);
    many_faults(area);
    few_faults(area);
    work(words[0] ? number(0) : 0);
}

static void scene_table(void)
{
    for (size_t at = 0; at < sizeof big_table; at += PAGE)
        ((volatile char *)big_table)[at] = 1;
}

KEEP void hit(long count)
{
    while (count--)
        watched = count;
}

static void scene_hits(void)
{
    hit(number(0));
}

static void *waiting_thread(void *hits)
{
    pthread_barrier_wait(&barrier);
    hit((long)hits);
    return NULL;
}

/* THREADS HITS: each thread hits the breakpoint once the test says go. */
static void scene_crowd(void)
{
    pthread_barrier_init(&barrier, NULL, number(0) + 1);
    for (long i = 0; i < number(0); i++)
        start_thread(i, waiting_thread, number(1));
    await_go();
    pthread_barrier_wait(&barrier);
    join_threads(number(0));
}

static void *member_of_team(void *ms)
{
    pthread_barrier_wait(&barrier);
    return busy_thread(ms);
}

/* THREADS MS: each thread works once the test says go. */
static void scene_team(void)
{
    pthread_barrier_init(&barrier, NULL, number(0) + 1);
    for (long i = 0; i < number(0); i++)
        start_thread(i, member_of_team, number(1));
    await_go();
    pthread_barrier_wait(&barrier);
    join_threads(number(0));
}

/* Each thread bears the next until the test says go, and then all hit the breakpoint once. */
static void *breeding_thread(void *index)
{
    long next = (long)index + 1;
    usleep(200);
    if (next < MAX_THREADS && access("go", F_OK) != 0) {
        start_thread(next, breeding_thread, next);
        pthread_join(threads[next], NULL);
    } else {
        await_go();
        printf("%ld\n", next);
    }
    hit(1);
    return NULL;
}

static void scene_breed(void)
{
    start_thread(0, breeding_thread, 0);
    await_go();
    join_threads(1);
}

static void scene_processes(void)
{
    for (long i = 0; i < number(0); i++) {
        if (vfork() == 0)
            _exit(execl("/proc/self/exe", "scenes", "hits", "1", NULL));
        wait(NULL);
    }
}

static void *renamed_thread(void *unused)
{
    prctl(PR_SET_NAME, "first name");
    early(30);
    prctl(PR_SET_NAME, "[io 0]");
    late(30);
    return unused;
}

static void scene_rename(void)
{
    start_thread(0, renamed_thread, 0);
    join_threads(1);
}

static void scene_phases(void)
{
    early(20);
    usleep(number(0) * 1000);
    late(50);
}

static void scene_await(void)
{
    await_go();
    work(number(0));
    if (words[1])
        raise((int)number(1));
}

static void *surviving_thread(void *unused)
{
    scene_await();
    return unused;
}

static void scene_headless(void)
{
    start_thread(0, surviving_thread, 0);
    pthread_exit(NULL);
}

KEEP void descend(long depth, long frame_bytes)
{
    volatile char *room = __builtin_alloca(frame_bytes);
    room[0] = 1;
    if (depth > 1)
        descend(depth - 1, frame_bytes);
    else
        burn(30);
    sink = (unsigned char)room[0];
}

static void scene_recurse(void)
{
    descend(number(0), number(1));
}

static void name_code(const char *code, const char *name)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "a");
    fprintf(map, "%lx 40 %s\n", (unsigned long)code, name);
    fclose(map);
}

/* Generated code that keeps a frame pointer and calls its second argument. */
static void scene_jit(void)
{
#ifdef __aarch64__
    static const unsigned body[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0};
#else
    static const unsigned char body[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3};
#endif
    char *code = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(code, body, sizeof body);
    memcpy(code + 64, body, sizeof body);
    __builtin___clear_cache(code, code + PAGE);
    printf("%d\n", getpid());

    name_code(code, "JS:*announced app.js:1");
    ((void (*)(long, void (*)(long)))code)(40, burn);
    ((void (*)(long, void (*)(long)))(code + 64))(80, burn);
    name_code(code + 64, "named afterwards");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
#define SCENE(name) {#name, scene_##name}
        SCENE(work),      SCENE(family),  SCENE(plugins), SCENE(faults),
        SCENE(table),     SCENE(hits),    SCENE(crowd),   SCENE(breed),
        SCENE(processes), SCENE(rename),  SCENE(phases),  SCENE(await),
        SCENE(headless),  SCENE(recurse), SCENE(jit),     SCENE(team),
    };
    words = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
