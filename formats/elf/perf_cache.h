/* perf's own cache of what it has sampled: $PERF_BUILDID_DIR, or ~/.debug. */
#ifndef FORMATS_ELF_PERF_CACHE_H
#define FORMATS_ELF_PERF_CACHE_H

#include "formats/elf/file.h"

/* `member` is "/elf", "/debug", "/vdso" or "/kallsyms"; or "" for the binary in the oldest layout.
 * The caller frees the path. NULL if the user has no home. */
char *perf_cache_path(const struct build_id *id, const char *member);

#endif
