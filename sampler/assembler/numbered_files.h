/* The modules of a source that finds each frame's file itself (struct source_file). They are never
 * forgotten, so none holds its file open: the target keeps a copy when the module is defined. */
#ifndef SAMPLER_ASSEMBLER_NUMBERED_FILES_H
#define SAMPLER_ASSEMBLER_NUMBERED_FILES_H

#include "formats/ring/writer.h"
#include "sampler/assembler/target.h"

#define MAX_HELD_FILES 64

/* Set `target` in a zeroed one. */
struct numbered_files {
    struct target *target;
    VEC(struct ring_module *) modules; /* by number */

    /* The latest files that were about to be loaded, in case they are removed. */
    struct held_file {
        char *path;
        struct elf_file *file;
    } held[MAX_HELD_FILES];
    size_t held_ever;
};

void numbered_files_hold(struct numbered_files *files, pid_t pid, const char *path);
void numbered_files_define(struct numbered_files *files, pid_t pid, const struct source_file *file);

/* NULL for a number that was not defined. */
static inline struct ring_module *numbered_files_find(const struct numbered_files *files,
                                                      size_t number)
{
    return number < files->modules.count ? files->modules.items[number] : NULL;
}

void numbered_files_deinit(struct numbered_files *files);

#endif
