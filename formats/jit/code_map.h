/* A process's generated code as its jitdump describes it at one time. */
#ifndef FORMATS_JIT_CODE_MAP_H
#define FORMATS_JIT_CODE_MAP_H

#include "base/intern.h"
#include "formats/jit/function_tree.h"
#include "formats/jit/jitdump.h"

#define CODE_HASHED_BYTES 256

/* The `details` of each function. */
struct code_details {
    uint64_t since_ns; /* when it came to this address; 0 if that is unknown */
    uint64_t hash;     /* of its first `hashed_bytes` */
    size_t hashed_bytes;
    uint64_t checked_ns; /* these two are the caller's */
    bool was_replaced;
    size_t line_count, eh_frame_bytes;
    struct ring_symbol lines[]; /* ascending; the .eh_frame follows */
};

static inline const uint8_t *code_eh_frame(const struct code_details *details)
{
    return (const uint8_t *)(details->lines + details->line_count);
}

/* Zero it, and set `dump.fd`. */
struct code_map {
    struct jitdump dump;
    struct function_tree functions;
    struct string_set files;
    bool is_ahead; /* the file goes on past the time that was last asked for */
};

/* Applies the next event up to `until_ns`, and returns the function that it placed. NULL if there
 * is none for now. `now_ns` is CLOCK_MONOTONIC's time. */
struct jit_function *code_map_advance(struct code_map *map, uint64_t until_ns, uint64_t now_ns);

/* The line that holds `address`, or else the whole function. */
struct ring_symbol *code_symbol_at(struct jit_function *function, uint64_t address);

void code_map_deinit(struct code_map *map);

#endif
