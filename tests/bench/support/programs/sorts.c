/* Works mostly inside the C library: it formats, allocates, sorts and parses numbers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT 100000

static int compare(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

int main(void)
{
    static char *words[COUNT];
    double sum = 0;
    for (int round = 0; round < 6; round++) {
        for (unsigned i = 0; i < COUNT; i++) {
            char text[32];
            snprintf(text, sizeof text, "%g", (i * 2654435761u) / 7.0);
            words[i] = strdup(text);
        }
        qsort(words, COUNT, sizeof *words, compare);
        for (unsigned i = 0; i < COUNT; i++) {
            sum += strtod(words[i], NULL);
            free(words[i]);
        }
    }
    return sum <= 0;
}
