/* Reads /tmp/perf-PID.map while it grows: a line for each function, "START SIZE NAME", with the
 * numbers in hexadecimal. A later line replaces those that it overlaps. */
#ifndef FORMATS_JIT_PERF_MAP_H
#define FORMATS_JIT_PERF_MAP_H

#include <sys/types.h>

#include "formats/jit/function_tree.h"

/* Zero it, and set `fd`, which may be -1 and is closed with it. */
struct perf_map {
    int fd;
    struct function_tree functions;
    off_t offset;
    bool in_long_line;
};

/* Adds the lines that are new. One without its end is still being written. */
void perf_map_read_new(struct perf_map *map);

/* Adds every line, of a file that is complete. A JVM writes the whole file anew each time. */
void perf_map_read_all(struct perf_map *map);

void perf_map_deinit(struct perf_map *map);

#endif
