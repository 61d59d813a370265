/* Takes page faults at the ends of random descents, which recurse directly, by way of other
 * functions, and through inlined calls. */
#include <stdlib.h>

#define PAGES 1500
#define PAGE  4096

static volatile char pages[PAGES * PAGE];
static size_t touched;

void expression(int depth);
void term(int depth);

static inline __attribute__((always_inline)) void touch(void)
{
    pages[touched++ % PAGES * PAGE] = 1;
}

static inline __attribute__((always_inline)) void pick(int depth)
{
    int way = depth > 8 ? 0 : rand() % 5;
    if (way == 0)
        touch();
    else if (way < 3)
        expression(depth + 1);
    else
        term(depth + 1);
    pages[0] = 0; /* no tail call */
}

static inline __attribute__((always_inline)) void factor(int depth)
{
    pick(depth);
}

__attribute__((noinline)) void expression(int depth)
{
    pick(depth);
}

__attribute__((noinline)) void term(int depth)
{
    factor(depth);
}

int main(void)
{
    while (touched < PAGES)
        expression(0);
    return 0;
}
