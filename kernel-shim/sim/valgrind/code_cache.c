/* The first-level instruction cache. */
#include "kernel-shim/sim/valgrind/code_cache.h"

#include "kernel-shim/sim/valgrind/valgrind.h"

#define ABSENT (-1)

/* Words are made for a region of code when it first runs. The regions cover 256 GiB and then wrap
 * round; Valgrind places all memory in the first 128. */
#define LINES_IN_REGION (1u << 14)
#define REGIONS         (1u << 18)

int64_t code_cache_clock;

static int64_t *regions[REGIONS];
static struct sim_cache_shape shape;
static int64_t **ways; /* set by set: the word of the line that each way holds */

void code_cache_init(struct sim_cache_shape given)
{
    static int64_t no_line = ABSENT;
    shape = given;
    size_t count = (size_t)shape.sets * shape.ways;
    ways = tool_pages(count * sizeof(*ways));
    while (count--)
        ways[count] = &no_line;
}

int64_t *code_cache_last_use(uint64_t address)
{
    uint64_t line = address >> SIM_LINE_BITS;
    int64_t **region = &regions[line / LINES_IN_REGION % REGIONS];
    if (!*region) {
        size_t bytes = LINES_IN_REGION * sizeof(**region);
        *region = VG_(memset)(tool_pages(bytes), ABSENT, bytes);
    }
    return *region + line % LINES_IN_REGION;
}

bool code_cache_misses(uint64_t address)
{
    int64_t *word = code_cache_last_use(address), oldest = INT64_MAX;
    int64_t **set = ways + (address >> SIM_LINE_BITS & (shape.sets - 1)) * shape.ways;
    *word = ++code_cache_clock;
    uint32_t victim = 0;
    for (uint32_t way = 0; way < shape.ways; way++) {
        if (set[way] == word)
            return false;
        int64_t last_use = *set[way];
        victim = last_use < oldest ? way : victim;
        oldest = last_use < oldest ? last_use : oldest;
    }
    *set[victim] = ABSENT;
    set[victim] = word;
    return true;
}
