/* The build-ID cache: copies of sampled binaries, so that a recording outlives a rebuild.
 *
 * It is $XDG_CACHE_HOME/microshot, or ~/.cache/microshot. When it passes its size
 * ($MICROSHOT_CACHE_SIZE, by default 2 GiB) the files used longest ago go. Any number of processes
 * may use it at once. Storing never fails: a cache that cannot be written just keeps nothing. */
#ifndef FORMATS_ELF_CACHE_H
#define FORMATS_ELF_CACHE_H

#include "formats/elf/file.h"

/* Stores files on a thread of its own, which starts when the first file is stored. */
struct build_cache;

/* NULL if the user has no cache folder. The other functions accept that, and do nothing. */
struct build_cache *build_cache_new(void);

/* Returns at once, and `file` may then be closed. It was opened with ELF_COPY or from memory.
 * `path` is the one that the recording has for it. A file that changes before it is copied is not
 * kept. */
void build_cache_store(struct build_cache *cache, const struct elf_file *file, const char *path);

struct cache_amount {
    uint64_t files, bytes;
};

/* Waits until all is stored, and returns what was added. */
struct cache_amount build_cache_free(struct build_cache *cache);

/* The copy of a module, mapped, or NULL. The caller closes it. */
struct elf_file *build_cache_open(const struct module_description *module);

/* For the caller to free; NULL if the user has none. */
char *build_cache_folder(void);
uint64_t build_cache_capacity(void);

struct cache_survey {
    struct cache_amount kept, removed;
    uint64_t oldest_use_ns; /* of those kept, on the calendar */
};

/* Removes the files used longest ago until the rest fit. With BUILD_CACHE_KEEP_ALL it only counts.
 */
#define BUILD_CACHE_KEEP_ALL UINT64_MAX
struct error *build_cache_prune(const char *path, uint64_t limit_bytes,
                                struct cache_survey *survey) MUST_USE;

#endif
