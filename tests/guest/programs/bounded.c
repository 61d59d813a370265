/* Runs a command with no capabilities but those named, as systemd's CapabilityBoundingSet= does.
 * Usage: bounded 'CAP_A CAP_B' COMMAND… */
#include <linux/capability.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KNOWN(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    int number;
} known[] = {KNOWN(CAP_PERFMON),
             KNOWN(CAP_BPF),
             KNOWN(CAP_SYS_PTRACE),
             KNOWN(CAP_DAC_READ_SEARCH),
             KNOWN(CAP_CHECKPOINT_RESTORE),
             KNOWN(CAP_SYSLOG),
             KNOWN(CAP_SYS_ADMIN)};

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    uint64_t kept = 0;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strstr(argv[1], known[i].name))
            kept |= UINT64_C(1) << known[i].number;
    for (int number = 0; prctl(PR_CAPBSET_READ, number) >= 0; number++)
        if (!(kept >> number & 1) && prctl(PR_CAPBSET_DROP, number) != 0)
            return 1;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 127;
}
