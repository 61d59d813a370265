/* perf's own cache of what it has sampled. */
#include "formats/elf/perf_cache.h"

#include "base/alloc.h"

char *perf_cache_path(const struct build_id *id, const char *member)
{
    const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
    if (!id->size || (!folder && !home))
        return NULL;
    struct build_id_text hex = build_id_hex(id);
    return alloc_format("%s%s/.build-id/%.2s/%s%s", folder ? folder : home, folder ? "" : "/.debug",
                        hex.text, hex.text + 2, member);
}
