/* Each of THREADS threads waits for the end of standard input, takes FAULTS page faults, and writes
 * `watched` as often. The file "ready" appears once they all exist. Usage: counted THREADS FAULTS
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

volatile long watched;
static size_t faults;

static void *work(void *unused)
{
    size_t page = (size_t)getpagesize();
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
        continue;
    volatile char *memory =
        mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < faults; i++) {
        *memory = 1;
        watched = 1;
        madvise((void *)memory, page, MADV_DONTNEED);
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t count = strtoul(argv[1], NULL, 10);
    faults = strtoul(argv[2], NULL, 10);
    pthread_t *threads = calloc(count, sizeof *threads);
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, NULL))
            abort();
    close(creat("ready", 0666));
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return 0;
}
