/* A library to load and unload. It is built twice, with a different PLUGIN_WORK. */
#include "tests/sampler/signal/programs/work.h"

#ifndef PLUGIN_WORK
#define PLUGIN_WORK plugin_work
#endif

BURNER(PLUGIN_WORK)

__attribute__((constructor)) static void slow_constructor(void)
{
    const char *ms = getenv("PLUGIN_CONSTRUCTOR_MS");
    if (ms)
        burn(atol(ms));
    STAY();
}

void plugin_run(long ms)
{
    PLUGIN_WORK(ms);
    STAY();
}

unsigned long plugin_mix(unsigned long value)
{
    for (int i = 0; i < 20000; i++)
        value = value * 6364136223846793005u + 1;
    return value;
}
