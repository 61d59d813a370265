/* Which quotients of two events mean something to a reader. */
#include "viewer/statistics/ratios.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

#define CYCLES "?(cpu-|cpu_)cycles"

/* The names are patterns of fnmatch(). The first row that fits is taken. */
static const struct {
    const char *numerator, *denominator;
    struct event_ratio ratio;
} known[] = {
    {"instructions", CYCLES, {1, "IPC", " instructions per cycle"}},
    {CYCLES, "@(task|cpu)-clock", {1, "GHz", " GHz"}},
    {"@(stalled|idle)-cycles-*", CYCLES, {100, "stall%", "% of cycles"}},
    {"cache-misses", "cache-references", {100, "miss%", "% of cache references"}},
    {"branch-misses", "@(branches|branch-instructions)", {100, "miss%", "% of branches"}},
    {"*-misses", "instructions", {1000, "MPKI", " per 1,000 instructions"}},
};

/* LLC-load-misses belongs with LLC-loads. */
static bool are_misses_of(const char *misses, const char *accesses)
{
    if (!text_ends_with(misses, "-misses"))
        return false;
    size_t stem = strlen(misses) - strlen("-misses");
    return strncmp(misses, accesses, stem) == 0 &&
           (strcmp(accesses + stem, "s") == 0 || strcmp(accesses + stem, "es") == 0);
}

bool event_ratio_find(const struct event_identity *numerator,
                      const struct event_identity *denominator, struct event_ratio *ratio)
{
    if (numerator->asks_user != denominator->asks_user ||
        numerator->asks_kernel != denominator->asks_kernel)
        return false;
    const char *above = numerator->base, *below = denominator->base;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (fnmatch(known[i].numerator, above, FNM_EXTMATCH) == 0 &&
            fnmatch(known[i].denominator, below, FNM_EXTMATCH) == 0) {
            *ratio = known[i].ratio;
            return true;
        }
    }
    *ratio = (struct event_ratio){100, "miss%", "% of accesses"};
    return are_misses_of(above, below);
}
