/* What a process has mapped where, at one moment. */
#ifndef SAMPLER_ASSEMBLER_ADDRESS_SPACE_H
#define SAMPLER_ASSEMBLER_ADDRESS_SPACE_H

#include "sampler/assembler/module.h"
#include "unwind/freestanding/walk.h"

struct mapping {
    struct unwind_mapping range; /* its `module` is NULL until whoever unwinds sets it */
    struct module *module;
    bool executable;
};

/* Set `modules` in a zeroed one. */
struct address_space {
    struct module_table *modules;
    pid_t pid;                    /* whose memory it is, for reading generated code; or 0 */
    VEC(struct mapping) mappings; /* ascending and disjoint */
    uint64_t version;             /* grows with every change */
};

/* The new mapping replaces whatever it overlaps. True if some code now means something else. */
bool address_space_map(struct address_space *space, pid_t pid, const struct mapping_report *report);

/* Replaces everything with what the target lists: code, and with `with_data` the rest too.
 * After an error nothing has changed. */
struct error *address_space_load(struct address_space *space, pid_t pid, bool with_data) MUST_USE;

/* For a fork. */
void address_space_copy(struct address_space *to, const struct address_space *from);

/* For an exec, and to release it. */
void address_space_clear(struct address_space *space);

/* NULL if nothing is known there. Valid until the next change. */
struct mapping *address_space_find(const struct address_space *space, uint64_t address);

/* The executable mapping that holds `address`, with its module's CFI at hand; or NULL. */
const struct unwind_mapping *address_space_find_code(const struct address_space *space,
                                                     uint64_t address);

/* A running address, of code or data, as the ring wants it. Notes that its module was sampled. */
struct ring_frame address_space_frame(const struct address_space *space, uint64_t address);

/* The same for code whose mapping, which may be NULL, is already known. */
struct ring_frame mapping_frame(const struct address_space *space, const struct mapping *mapping,
                                uint64_t address);

#endif
