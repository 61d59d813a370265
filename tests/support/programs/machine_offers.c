/* machine_offers FEATURE, for suites that are shell scripts. If the machine lacks the feature, it
 * prints the reason and exits with 1. */
#include <stdio.h>
#include <string.h>

#include "tests/support/machine.h"

int main(int count, char **arguments)
{
    for (enum machine_feature i = 0; count == 2 && i < MACHINE_FEATURE_COUNT; i++) {
        if (strcmp(arguments[1], machine_probes[i].name) != 0)
            continue;
        if (machine_offers(i))
            return 0;
        puts(machine_probes[i].reason);
        return 1;
    }
    puts("machine_offers takes the name of one feature in tests/support/machine.c");
    return 2;
}
