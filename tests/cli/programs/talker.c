/* Writes its parent's and its own process ID to files, prints a line, and computes in `spin`.
 * Usage: talker MILLISECONDS-OF-CPU-TIME */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void note_pid(const char *name, pid_t pid)
{
    FILE *file = fopen(name, "w");
    if (!file || fprintf(file, "%d\n", pid) < 0 || fclose(file) != 0)
        abort();
}

__attribute__((noinline)) void spin(void)
{
    for (volatile int step = 0; step < 1000000; step++)
        continue;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    note_pid("top.pid", getppid());
    note_pid("work.pid", getpid());
    fputs("its own words\n", stderr);
    while (clock() < strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000))
        spin();
    return 0;
}
