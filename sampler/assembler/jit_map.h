/* The names that a runtime gives its generated code in /tmp/perf-PID.map: a line for each
 * function, "START SIZE NAME" in hexadecimal. A later line replaces those that it overlaps. */
#ifndef SAMPLER_ASSEMBLER_JIT_MAP_H
#define SAMPLER_ASSEMBLER_JIT_MAP_H

#include "formats/ring/writer.h"
#include "sampler/assembler/target.h"

struct jit_map;

struct jit_map *jit_map_new(const struct target *target, pid_t pid);

/* The frame has a symbol if the file names the address by now. Valid until a call with another
 * `time_ns`, which is that of the sample. */
struct ring_frame jit_map_frame(struct jit_map *map, uint64_t address, uint64_t time_ns);

/* Stores the names that came after their samples, since a JVM writes the file only when it is
 * asked to or ends, and frees the map. `writer` may be NULL. */
struct error *jit_map_finish(struct jit_map *map, struct ring_writer *writer) MUST_USE;

#endif
