/* Many small allocations that never move and are released together. */
#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

enum {
    CHUNK_BYTES = 32 * 1024
};

struct arena_chunk {
    struct arena_chunk *older;
    _Alignas(8) char bytes[];
};

static char *add_chunk(struct arena *arena, size_t size)
{
    struct arena_chunk *chunk = alloc_zeroed(1, sizeof *chunk + size);
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = size ? (size + 7) & ~(size_t)7 : 8;
    if (size > CHUNK_BYTES / 4)
        return add_chunk(arena, size);
    if (size > arena->room) {
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->room = CHUNK_BYTES;
    }
    void *memory = arena->next;
    arena->next += size;
    arena->room -= size;
    return memory;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size + 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

void arena_deinit(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        free(chunk);
    }
    *arena = (struct arena){0};
}
