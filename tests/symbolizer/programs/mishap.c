/* Preloaded into the command, it gives a DWARF worker the trouble that $MISHAP names. Each worker
 * calls this function of libdwarf before it reads a unit. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int dwarf_set_de_alloc_flag(int flag);

int dwarf_set_de_alloc_flag(int flag)
{
    const char *mishap = getenv("MISHAP");
    if (!mishap || mkdir("happened", S_IRWXU) != 0)
        return flag;
    if (strcmp(mishap, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(mishap, "interrupt") == 0)
        raise(SIGINT);
    if (strcmp(mishap, "stall") == 0)
        pause();
    for (volatile int looping = strcmp(mishap, "loop") == 0; looping;)
        continue;
    return flag;
}
