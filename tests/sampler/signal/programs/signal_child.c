/* A child that is built in many ways. It works in two threads for so many milliseconds; given 0, it
 * prints LD_PRELOAD. */
#include "tests/sampler/signal/programs/work.h"

KEEP static void work_in_child(long ms)
{
    burn(ms);
    STAY();
}

static void *work_in_thread(void *ms)
{
    work_in_child(*(long *)ms);
    return NULL;
}

#ifdef OWN_ASAN_OPTIONS
const char *__asan_default_options(void)
{
    return "exitcode=5";
}
#endif

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    long ms = strtol(argv[1], NULL, 10);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work_in_thread, &ms) == 0);
    work_in_thread(&ms);
    pthread_join(thread, NULL);
    const char *preload = getenv("LD_PRELOAD");
    if (!ms && preload && *preload)
        printf("LD_PRELOAD=%s\n", preload);
    puts("ran");
    return 0;
}
