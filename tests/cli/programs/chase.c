/* Chases pointers through far more memory than any cache holds, then does arithmetic for about as
 * long. */
#include <stdint.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))
#ifndef LINES
#define LINES (1u << 23) /* of 64 bytes: 512 MiB */
#endif
#define STEPS (8 * LINES)

struct line {
    struct line *next;
    char rest[56];
};

/* A generator of full period visits every line in one cycle, and is laid down in address order,
 * so that building it misses little. */
KEEP void link_lines(struct line *lines)
{
    for (uint32_t i = 0; i < LINES; i++)
        lines[i].next = &lines[(i * 1664525u + 1013904223u) % LINES];
}

KEEP struct line *chase_pointers(struct line *line)
{
    for (uint32_t step = 0; step < STEPS; step++)
        line = line->next;
    return line;
}

KEEP uint64_t do_arithmetic(uint64_t value)
{
    for (uint32_t step = 0; step < 20 * STEPS; step++)
        value = value * 6364136223846793005u + (value >> 33);
    return value;
}

int main(void)
{
    struct line *lines = aligned_alloc(sizeof *lines, LINES * sizeof *lines);
    if (!lines)
        return 1;
    link_lines(lines);
    return do_arithmetic((uintptr_t)chase_pointers(lines)) == 0;
}
