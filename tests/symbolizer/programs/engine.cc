// Inlined calls, a function with a cold part, one that nothing calls, and a local class.
#include "engine.h"

#include <stdlib.h>

namespace engine
{
volatile unsigned long sink;

namespace
{
__attribute__((cold)) KEEP void complain(long rounds)
{
    sink = (unsigned long)rounds;
}

INLINE void check(long rounds)
{
    if (__builtin_expect(rounds < 0, 0)) {
        complain(rounds);
        sink = Mixer<unsigned long>{sink}(-rounds);
        abort();
    }
}
} // namespace

#define TIMES_8(code) code code code code code code code code

// Discarded, it lies at 0 and is long enough to reach over the real code.
void never_called(long rounds)
{
    TIMES_8(TIMES_8(TIMES_8(sink = sink * 3 + rounds;)))
}

KEEP void run(long rounds)
{
    struct Local {
        KEEP static void spin(long count)
        {
            sink = Mixer<unsigned long>{sink}(count) + 1;
        }
    };
    check(rounds);
    Local::spin(rounds);
    churn<unsigned long>(rounds);
    sink = 0;
}
} // namespace engine
