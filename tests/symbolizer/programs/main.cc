// Works for a tenth of a second in known, partly inlined, call paths.
#include "engine.h"

#include <time.h>

int main(int argc, char **)
{
    while (clock() < CLOCKS_PER_SEC / 10) {
        engine::run(1000000L * argc);
        engine::churn<unsigned long>(1000000L * argc);
    }
    return 0;
}
