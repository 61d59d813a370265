/* The files and other memory that processes map, each opened once, when it is first seen. */
#ifndef SAMPLER_ASSEMBLER_MODULE_H
#define SAMPLER_ASSEMBLER_MODULE_H

#include "base/map.h"
#include "formats/ring/writer.h"
#include "sampler/assembler/target.h"

struct module {
    struct ring_module ring;
    /* Stays open, so a file that is deleted or replaced can still be read. NULL if it is no ELF
     * file, or was not found. */
    struct elf_file *file;

    /* For whoever unwinds: what it has read of the module, released with it. */
    void *code;
    void (*release_code)(void *code);

    /* The table's own. */
    uint64_t key, generation, released_at;
    unsigned references;
    bool listed, holds_inode, to_be_kept;
};

/* Set `target` in a zeroed one. */
struct module_table {
    struct target *target;
    struct map modules;
    size_t unused;
    uint64_t releases;
};

/* The module behind a mapping of `pid`, with a reference that the caller releases. Never NULL:
 * a file that cannot be found is a module whose addresses are offsets. */
struct module *module_table_acquire(struct module_table *table, pid_t pid,
                                    const struct mapping_report *report);
void module_table_release(struct module_table *table, struct module *module);

/* To be called for each frame that is stored: a module's first has the target keep its file. */
void module_table_note_sample(struct module_table *table, struct module *module);

void module_table_deinit(struct module_table *table);

/* The path of the file behind a mapping, for the caller to free; NULL for other memory. */
char *mapping_file_path(const struct mapping_report *report);

#endif
