/* Reads /tmp/perf-PID.map while it grows. */
#include "formats/jit/perf_map.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/ring/freestanding/layout.h"

enum {
    CHUNK_BYTES = 64 << 10 /* also the longest line */
};

static void add_line(struct perf_map *map, char *line)
{
    if (strncmp(line, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    uint64_t start = strtoull(line, &line, 16);
    uint64_t size = isblank((unsigned char)*line) ? strtoull(line, &line, 16) : 0;
    if (!isblank((unsigned char)*line) || start + size <= start)
        return;
    const char *name = line + strspn(line, " \t");
    size_t length = strnlen(name, MSHOT_MAX_NAME_BYTES);
    while (length && isspace((unsigned char)name[length - 1]))
        length--;
    if (length)
        function_tree_put(&map->functions, start, size, name, length);
}

static void read_lines(struct perf_map *map, bool complete)
{
    struct stat status;
    if (map->fd < 0 || fstat(map->fd, &status) != 0 || status.st_size == map->offset)
        return;
    if (status.st_size < map->offset)
        map->offset = 0;

    AUTO_FREE char *chunk = alloc_bytes(CHUNK_BYTES + 1);
    for (ssize_t got = CHUNK_BYTES; got == CHUNK_BYTES;) {
        if ((got = pread(map->fd, chunk, CHUNK_BYTES, map->offset)) <= 0)
            return;
        char *line = chunk, *end = chunk + got;
        if (complete && got < CHUNK_BYTES && end[-1] != '\n')
            *end++ = '\n';
        for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
            *stop = '\0';
            if (!map->in_long_line)
                add_line(map, line);
            map->in_long_line = false;
        }
        map->in_long_line |= line == chunk && got == CHUNK_BYTES;
        map->offset += map->in_long_line ? got : line - chunk;
    }
}

void perf_map_read_new(struct perf_map *map)
{
    read_lines(map, false);
}

void perf_map_read_all(struct perf_map *map)
{
    map->offset = 0;
    map->in_long_line = false;
    read_lines(map, true);
}

void perf_map_deinit(struct perf_map *map)
{
    function_tree_deinit(&map->functions);
    cleanup_close(&map->fd);
}
