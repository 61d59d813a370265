/* Names from a perf map that was written after the recording. */
#include "symbolizer/late_map.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "formats/jit/perf_map.h"
#include "formats/jit/process.h"

enum {
    STAT_START_TIME = 22,
    MAX_STAT_BYTES = 4096,
};

/* 0 if there is no such process. */
static uint64_t start_ticks_of(pid_t pid)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/stat", pid);
    AUTO_BUFFER struct buffer stat = {0};
    error_free(file_read(path, MAX_STAT_BYTES, &stat));
    const char *at = strrchr(buffer_text(&stat), ')'); /* which ends the second field */
    for (int place = 2; at && place < STAT_START_TIME; place++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

size_t late_map_name(struct profile *profile, uint32_t module, const uint32_t *locations,
                     size_t count)
{
    const char *text = profile->modules.items[module].description.process;
    struct jit_process process;
    char boot_id[BOOT_ID_BYTES];
    if (!text || !jit_process_parse(text, &process))
        return 0;
    jit_read_boot_id(boot_id);
    uint64_t ticks = start_ticks_of(process.pid);
    if (strcmp(boot_id, process.boot_id) != 0 || (ticks && ticks != process.start_ticks))
        return 0;
    CLEANUP(perf_map_deinit) struct perf_map map = {.fd = jit_process_open_map(&process)};
    perf_map_read_all(&map);

    /* Once it has ended, a later process of its number may have come and gone too. That one had
     * its code at other addresses, since the kernel chooses them at random. */
    size_t named = 0;
    for (size_t i = 0; i < count; i++)
        named +=
            !!function_tree_find(&map.functions, profile->locations.items[locations[i]].address);
    if (!named || (!ticks && 2 * named < count))
        return 0;

    for (size_t i = 0; i < count; i++) {
        const struct jit_function *function =
            function_tree_find(&map.functions, profile->locations.items[locations[i]].address);
        if (!function)
            continue;
        struct profile_line line = {.function =
                                        profile_function(profile, module, function->symbol.name)};
        profile_set_lines(profile, locations[i], &line, 1);
    }
    AUTO_FREE char *source = alloc_format("/tmp/perf-%d.map", process.own_pid);
    profile->modules.items[module].names_from = profile_text(profile, source);
    profile->modules.items[module].origin = NAMES_LOOKED_UP;
    return named;
}
