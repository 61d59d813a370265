/* The names that a runtime gives its generated code in /tmp/perf-PID.map. */
#include "sampler/assembler/jit_map.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/map.h"
#include "base/units.h"
#include "formats/ring/freestanding/layout.h"
#include "sampler/assembler/function_tree.h"

enum {
    CHUNK_BYTES = 64 << 10, /* also the longest line */
    MAX_UNNAMED = 1 << 18,
};

#define REREAD_INTERVAL_NS (10 * NS_PER_MS)

struct jit_map {
    struct ring_module module;
    struct jit_map_place place;

    int fd;
    off_t offset;
    uint64_t next_read_ns;
    bool in_long_line;

    struct function_tree functions;
    struct map unnamed; /* the addresses that were stored without a name */
};

struct jit_map *jit_map_new(const struct target *target, pid_t pid)
{
    struct jit_map *map = ALLOC(struct jit_map);
    if (target->find_jit_map)
        target->find_jit_map(pid, &map->place);
    map->fd = -1;
    map->module.description.path = alloc_format("[jit-%d]", pid);
    map->module.description.kind = MSHOT_MODULE_JIT;
    return map;
}

/* Anyone may write to /tmp, and an earlier process of this number may have left its file there. */
static void open_file(struct jit_map *map)
{
    for (size_t i = 0; i < COUNT_OF(map->place.paths) && map->place.paths[i] && map->fd < 0; i++) {
        AUTO_CLOSE int fd = -1;
        struct stat status;
        error_free(file_open_regular(map->place.paths[i], &fd));
        if (fd >= 0 && fstat(fd, &status) == 0 && status.st_mtime >= map->place.not_before &&
            (status.st_uid == map->place.owner || status.st_uid == 0))
            map->fd = TAKE_FD(fd);
    }
}

static void add_line(struct jit_map *map, char *line)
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

/* A line without its end is still being written, unless the file is `complete`. */
static void read_new_lines(struct jit_map *map, bool complete)
{
    struct stat status;
    open_file(map);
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

struct ring_frame jit_map_frame(struct jit_map *map, uint64_t address, uint64_t time_ns)
{
    if (time_ns >= map->next_read_ns) {
        read_new_lines(map, false);
        map->next_read_ns = time_ns + REREAD_INTERVAL_NS;
    }
    struct ring_symbol *function = function_tree_find(&map->functions, address);
    if (!function && map->unnamed.count < MAX_UNNAMED)
        map_insert(&map->unnamed, address);
    return (struct ring_frame){&map->module, function, address};
}

static struct error *store_late_names(struct jit_map *map, struct ring_writer *writer)
{
    /* From the start, because a JVM writes the whole file anew each time. */
    map->offset = 0;
    map->in_long_line = false;
    read_new_lines(map, true);

    CLEANUP(map_deinit) struct map stored = {0};
    for (struct map_entry *entry = NULL; (entry = map_next(&map->unnamed, entry));) {
        const struct ring_symbol *function = function_tree_find(&map->functions, entry->key);
        if (function && !map_insert(&stored, function->start)->value++)
            TRY(ring_writer_add_symbol(writer, &map->module, function));
    }
    return NULL;
}

struct error *jit_map_finish(struct jit_map *map, struct ring_writer *writer)
{
    struct error *error = writer && map->unnamed.count ? store_late_names(map, writer) : NULL;
    function_tree_deinit(&map->functions);
    map_deinit(&map->unnamed);
    cleanup_close(&map->fd);
    for (size_t i = 0; i < COUNT_OF(map->place.paths); i++)
        free(map->place.paths[i]);
    free((char *)map->module.description.path);
    free(map);
    return error;
}
