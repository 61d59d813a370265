/* Keeps two threads busy. Usage: two_threads SECONDS */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static time_t end;

static void *spin(void *unused)
{
    while (time(NULL) < end)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t other;
    end = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 1);
    pthread_create(&other, NULL, spin, NULL);
    spin(NULL);
    return pthread_join(other, NULL);
}
