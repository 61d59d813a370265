/* Takes page faults in known places, after a pause in which the kernel's rules can be loaded.
 * With a number, it takes that many in one place. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART       __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define PAGES       50

static size_t pages = PAGES;
static volatile size_t touched;

/* NOLINTBEGIN(bugprone-signal-handler): the signal is only ever raised, so it interrupts nothing */
APART static void touch(int unused)
{
    size_t page = (size_t)getpagesize();
    char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++) {
        memory[i * page] = 1;
        touched = i;
    }
    munmap(memory, pages * page);
    KEEP(unused);
}
/* NOLINTEND(bugprone-signal-handler) */

APART static void realigned(size_t size)
{
    _Alignas(64) char aligned[64];
    KEEP(aligned);
    KEEP(alloca(size));
    touch(0);
    KEEP(0);
}

static int compare(const void *a, const void *b)
{
    touch(0);
    return memcmp(a, b, 1);
}

static void *in_thread(void *argument)
{
    touch(0);
    return argument;
}

int main(int count, char **arguments)
{
    usleep(300000);
    if (count > 1) {
        pages = strtoul(arguments[1], NULL, 10);
        touch(0);
        return 0;
    }
    realigned((size_t)count * 100);
    char pair[] = {2, 1};
    qsort(pair, 2, 1, compare);
    signal(SIGUSR1, touch);
    raise(SIGUSR1);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        usleep(100000);
        touch(0);
        _exit(0);
    }
    wait(NULL);
}
