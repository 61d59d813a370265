/* Addresses of generated code that were stored without a name, and the names that came for them
 * later. A JVM writes its map when it ends, and most runtimes buffer their jitdump. */
#ifndef SAMPLER_ASSEMBLER_LATE_NAMES_H
#define SAMPLER_ASSEMBLER_LATE_NAMES_H

#include "base/intern.h"
#include "formats/jit/function_tree.h"

/* A zeroed one is empty. */
struct late_names {
    struct function_tree addresses;
    size_t count;
    struct string_set texts;
};

void late_names_want(struct late_names *late, uint64_t address, uint64_t time_ns);

/* Gives each address the function that lay there when it was sampled. One that held two functions
 * in that time keeps no name, since its samples cannot be told apart any more. */
void late_names_from_jitdump(struct late_names *late, int fd);

/* For those of which the jitdump said nothing. */
void late_names_from_map(struct late_names *late, const struct function_tree *functions);

/* Sets `*any` if there was a name to store. */
struct error *late_names_store(const struct late_names *late, struct ring_writer *writer,
                               struct ring_module *module, bool *any) MUST_USE;

void late_names_deinit(struct late_names *late);

#endif
