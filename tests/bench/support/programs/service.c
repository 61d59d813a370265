/* Loads for a recorder that is left running.
 *   spin THREADS SECONDS           so many busy threads, or none
 *   clock PID                      prints the CPU time of that process, in seconds
 *   kill SECONDS                   works, prints the time of day, and kills its parent
 *   copy FILE FOLDER COUNT HEX-ID  copies of a program, each with another build ID
 *   churn FOLDER COUNT PROCESSES   runs each of those a few times, so new ones keep coming */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double until;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *spin(void *unused)
{
    while (now() < until)
        for (volatile int i = 0; i < 10000; i++)
            continue;
    return unused;
}

/* The first sample in the kernel makes a recorder read the kernel's symbols, which is no running
 * cost. */
static void work_in_kernel(double seconds)
{
    for (double end = now() + seconds; now() < end;)
        getppid();
}

static int print_clock(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 1;
    printf("%ld.%09ld\n", (long)used.tv_sec, used.tv_nsec);
    return 0;
}

static long number(const char *text)
{
    return strtol(text, NULL, 10);
}

static int copy(const char *file, const char *folder, long count, const char *hex)
{
    static char bytes[1 << 20];
    unsigned char id[16];
    for (size_t i = 0; i < sizeof id; i++)
        id[i] = (unsigned char)strtol((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    int source = open(file, O_RDONLY | O_CLOEXEC);
    ssize_t size = source < 0 ? -1 : read(source, bytes, sizeof bytes);
    char *place = size > 0 ? memmem(bytes, (size_t)size, id, sizeof id) : NULL;
    for (long i = 0; place && i < count; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%ld", folder, i);
        memcpy(place, &i, sizeof i);
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0755);
        if (fd < 0 || write(fd, bytes, (size_t)size) != size || close(fd) != 0)
            return 1;
    }
    return !place;
}

static int churn(const char *folder, long count, long processes)
{
    for (long i = 0; i < processes; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%ld", folder, i * count / processes);
        pid_t child;
        if (posix_spawn(&child, path, NULL, NULL, (char *[]){path, NULL}, environ) != 0)
            return 1;
        waitpid(child, NULL, 0);
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 6 && strcmp(argv[1], "copy") == 0)
        return copy(argv[2], argv[3], number(argv[4]), argv[5]);
    if (argc == 5 && strcmp(argv[1], "churn") == 0)
        return churn(argv[2], number(argv[3]), number(argv[4]));
    if (argc == 3 && strcmp(argv[1], "clock") == 0)
        return print_clock((pid_t)number(argv[2]));
    double seconds = argc > 2 ? strtod(argv[argc - 1], NULL) : 0.0002;
    until = now() + seconds;
    if (argc == 4) {
        pthread_t thread;
        work_in_kernel(seconds / 12);
        for (long i = number(argv[2]); i > 0; i--)
            pthread_create(&thread, NULL, spin, NULL);
        return usleep((useconds_t)(seconds * 1e6));
    }
    spin(NULL);
    if (argc == 3) {
        double time = now();
        kill(getppid(), SIGKILL);
        printf("%f\n", time);
    }
    return 0;
}
