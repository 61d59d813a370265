/* The names that a process's runtime gives its generated code: by its jitdump, or else by its perf
 * map, or else by the map of the process that it was forked from. */
#ifndef SAMPLER_ASSEMBLER_JIT_MAP_H
#define SAMPLER_ASSEMBLER_JIT_MAP_H

#include "formats/jit/function_tree.h"
#include "sampler/assembler/target.h"

struct jit_map;

struct jit_map *jit_map_new(const struct target *target, pid_t pid);

/* A runtime maps its jitdump as code, to tell where it is. */
bool mapping_is_jitdump(const struct mapping_report *report);
void jit_map_use_jitdump(struct jit_map *map, const struct mapping_report *report);

/* The frame has a symbol if the files name the address by now. Valid until a call with another
 * `time_ns`, which is that of the sample. */
struct ring_frame jit_map_frame(struct jit_map *map, uint64_t address, uint64_t time_ns);

/* The unwind table that the jitdump gives for the address, or nothing. Valid as long as a frame. */
struct elf_bytes jit_map_eh_frame(struct jit_map *map, uint64_t address, uint64_t time_ns);

/* Whether some frame has no name so far. */
bool jit_map_lacks_names(const struct jit_map *map);

/* Stores the names that came after their samples, sets `*had_names` if any frame has one, and frees
 * the map. `writer` may be NULL. */
struct error *jit_map_finish(struct jit_map *map, struct ring_writer *writer,
                             bool *had_names) MUST_USE;

#endif
