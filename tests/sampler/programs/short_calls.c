/* Calls and returns every few instructions, at changing depths, from a trap on. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

static volatile int sink;

KEEP static int leaf(int n)
{
    return sink + n;
}

KEEP static int left(int n)
{
    return leaf(n) + 1;
}

KEEP static int right(int n)
{
    return n % 3 ? leaf(n) + 2 : left(n) + left(n + 1);
}

KEEP static int compare(const void *a, const void *b)
{
    return right(*(const int *)a) - left(*(const int *)b);
}

KEEP static int round_of(int n)
{
#ifdef WITH_ALLOCA
    *(volatile char *)alloca(n % 64 + 1) = 0;
#endif
    int numbers[] = {n % 7, n % 5, n % 3};
    qsort(numbers, 3, sizeof *numbers, compare);
    return left(n) + right(n) + numbers[0];
}

int main(void)
{
    round_of(0);
    raise(SIGTRAP);
    for (int n = 0; n < 100000; n++)
        sink = round_of(n) % 2;
}
