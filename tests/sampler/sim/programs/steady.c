/* A deterministic program that sorts and searches. EXTRA plants that many percent more work. */
#include <stdlib.h>

#ifndef EXTRA
#define EXTRA 0
#endif

#define COUNT 4000

static int compare(const void *left, const void *right)
{
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

int main(void)
{
    static unsigned keys[COUNT], table[1 << 18];
    unsigned random = 1, found = 0;
    for (int i = 0; i < COUNT; i++)
        keys[i] = random = random * 1664525 + 1013904223;
    qsort(keys, COUNT, sizeof(*keys), compare);
    for (int i = 0; i < 1000 * (100 + EXTRA); i++) {
        random = random * 1664525 + 1013904223;
        found += bsearch(&random, keys, COUNT, sizeof(*keys), compare) != NULL;
        found += table[random >> 14]++;
    }
    return found == 0;
}
