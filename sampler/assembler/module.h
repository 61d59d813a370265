/* The files and other memory that processes map, each opened once, when it is first seen.
 * Needs neither perf nor libunwind. One thread at a time; never in a signal handler. */
#ifndef SAMPLER_ASSEMBLER_MODULE_H
#define SAMPLER_ASSEMBLER_MODULE_H

#include <sys/types.h>

#include "base/map.h"
#include "base/notifier.h"
#include "formats/elf/cache.h"
#include "formats/ring/writer.h"

/* A mapping as the kernel reports it, in a perf record or in /proc/PID/maps. */
struct mapping_report {
    uint64_t start, end, offset;
    uint64_t device, inode; /* 0 for memory that is no file */
    const char *path;       /* in the process's own view; may end in " (deleted)" */
    bool executable;
    uint64_t mapped_unix_ns; /* a file changed after this is not the one mapped; 0: unknown */
    const struct build_id *build_id; /* if it is known, a file with another is never used */
};

struct module {
    struct ring_module ring;
    /* Stays open, so a file that is deleted or replaced can still be read. NULL if it is no ELF
     * file, or was not found. */
    struct elf_file *file;

    /* For whoever unwinds: what it has read of the module, released with it. */
    void *code;
    void (*release_code)(void *code);

    /* The table's own. */
    uint64_t key, released_at;
    unsigned references;
    bool listed, wants_caching;
};

/* A zeroed one is empty, says nothing and leaves the build-ID cache alone. */
struct module_table {
    struct notifier *notifier;
    struct build_cache *cache; /* the caller's, or NULL */
    struct map modules;
    size_t unused;
    uint64_t releases;
};

/* The module behind a mapping of `pid`, with a reference that the caller releases. Never NULL:
 * a file that cannot be found is a module whose addresses are offsets. */
struct module *module_table_acquire(struct module_table *table, pid_t pid,
                                    const struct mapping_report *report);
void module_table_release(struct module_table *table, struct module *module);

/* To be called for each frame that is stored: a module's first puts it in the cache. */
void module_table_note_sample(struct module_table *table, struct module *module);

void module_table_deinit(struct module_table *table);

#endif
