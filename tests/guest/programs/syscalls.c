/* Reads /dev/zero from one known function, which is mostly the kernel's work.
 * Usage: syscalls READS [KIBIBYTES] */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static char buffer[1 << 20];

__attribute__((noinline)) int read_zeros(int fd, long reads, size_t bytes)
{
    while (reads--)
        if (read(fd, buffer, bytes) < 0)
            return 1;
    return 0;
}

int main(int argc, char **argv)
{
    size_t bytes = argc > 2 ? strtoul(argv[2], NULL, 10) * 1024 : sizeof buffer;
    if (argc < 2 || bytes > sizeof buffer)
        return 2;
    exit(read_zeros(open("/dev/zero", O_RDONLY), strtol(argv[1], NULL, 10), bytes));
}
