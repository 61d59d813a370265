/* Takes 300 page faults in one array and 100 in another, each on a known line, the second in an
 * inlined function. */
#include <sys/prctl.h>
#include <unistd.h>

#define LARGEST_PAGE 65536
#define PAGES        300

static volatile char big_table[PAGES * LARGEST_PAGE] __attribute__((aligned(LARGEST_PAGE)));
static volatile char small_table[PAGES * LARGEST_PAGE] __attribute__((aligned(LARGEST_PAGE)));

static inline __attribute__((always_inline)) void touch_small(long offset)
{
    small_table[offset] = 1; /* the small one */
}

__attribute__((noinline)) void fill(long page)
{
    for (long i = 0; i < PAGES; i++) {
        big_table[i * page] = 1; /* the big one */
        if (i % 3 == 0)
            touch_small(i * page); /* by way of an inlined call */
    }
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    fill(getpagesize());
    _exit(0);
}
