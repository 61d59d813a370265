/* Ends badly. Usage: endings segv|kill|overflow|children|at-once */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile int sink;

static void work(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;)
        for (int i = 0; i < 10000; i++)
            sink++;
}

static void odd(int depth);

static void even(int depth)
{
    if (depth >= 0)
        odd(depth + 1);
    sink++;
}

static void odd(int depth)
{
    even(depth + 1);
    sink++;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    if (strcmp(how, "at-once") != 0)
        work();
    if (strcmp(how, "overflow") == 0)
        even(0);
    if (strcmp(how, "children") != 0)
        return raise(strcmp(how, "kill") == 0 ? SIGKILL : SIGSEGV);
    for (int i = 0; i < 10; i++) {
        if (fork() == 0)
            raise(SIGSEGV);
        wait(NULL);
    }
    return 0;
}
