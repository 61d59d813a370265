/* Many small allocations that never move and are released together. A zeroed arena is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t room;
};

void *arena_alloc(struct arena *arena, size_t size); /* zeroed, aligned to 8 bytes */
void *arena_copy(struct arena *arena, const void *bytes, size_t size); /* adds a zero byte */
char *arena_string(struct arena *arena, const char *text);
void arena_deinit(struct arena *arena);

#endif
