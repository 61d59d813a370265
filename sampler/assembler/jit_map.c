/* The names that a process's runtime gives its generated code. */
#include "sampler/assembler/jit_map.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/jit/code_map.h"
#include "formats/jit/perf_map.h"
#include "formats/ring/freestanding/layout.h"
#include "sampler/assembler/late_names.h"

#define REREAD_INTERVAL_NS  (10 * NS_PER_MS)
#define RECHECK_INTERVAL_NS (10 * NS_PER_MS)
#define LONGEST_SEARCH_NS   (5 * NS_PER_SECOND)

struct jit_map {
    struct ring_module module;
    const struct target *target;
    struct jit_map_place place;

    struct perf_map own, inherited;
    struct code_map code;
    struct late_names late;
    bool has_names, inherited_is_read;

    uint64_t time_ns; /* of the sample in hand */
    uint64_t read_ns, next_read_ns, next_search_ns, search_interval_ns;
};

struct jit_map *jit_map_new(const struct target *target, pid_t pid)
{
    struct jit_map *map = ALLOC(struct jit_map);
    map->target = target;
    map->own.fd = map->inherited.fd = map->code.dump.fd = map->place.tmp_fd = -1;
    if (target->find_jit_map)
        target->find_jit_map(pid, &map->place);
    map->module.description.path = alloc_format("[jit-%d]", pid);
    map->module.description.kind = MSHOT_MODULE_JIT;
    if (map->place.process.start_ticks)
        map->module.description.process = jit_process_text(&map->place.process);
    return map;
}

bool mapping_is_jitdump(const struct mapping_report *report)
{
    return text_ends_with(report->path, ".dump") &&
           text_starts_with(text_base_name(report->path), "jit-");
}

/* Takes over `fd`. The child of a fork has its parent's file mapped too, so the header decides;
 * while that is still in the runtime's buffer, the name does. */
static void adopt_jitdump(struct jit_map *map, int fd, const char *path)
{
    CLEANUP(jitdump_deinit) struct jitdump dump = {.fd = fd};
    pid_t own_pid = map->place.process.own_pid;
    if (fd >= 0 && map->code.dump.fd < 0 &&
        (jitdump_read_header(&dump)
             ? dump.pid == own_pid
             : strtol(text_base_name(path) + sizeof "jit-" - 1, NULL, 10) == own_pid))
        map->code.dump.fd = fd;
    else
        cleanup_close(&fd);
}

void jit_map_use_jitdump(struct jit_map *map, const struct mapping_report *report)
{
    adopt_jitdump(map, jit_process_open_own(&map->place.process, report->path), report->path);
}

/* For a source that reports no mappings, or began after this one. The process may have ended, so
 * the two places where runtimes put the file are tried too. */
static void search_for_jitdump(struct jit_map *map)
{
    const struct jit_process *process = &map->place.process;
    CLEANUP(mapping_list_deinit) struct mapping_list mappings = {0};
    if (process->pid && map->target->list_mappings)
        error_free(map->target->list_mappings(process->pid, &mappings));
    VEC_FOREACH(report, &mappings.reports)
        if (mapping_is_jitdump(report))
            jit_map_use_jitdump(map, report);
    const char *folders[] = {"/tmp", map->place.folder ? map->place.folder : "."};
    for (size_t i = 0; i < COUNT_OF(folders) && map->code.dump.fd < 0; i++) {
        AUTO_FREE char *path = alloc_format("%s/jit-%d.dump", folders[i], process->own_pid);
        bool is_ours = process->own_pid == process->pid;
        adopt_jitdump(map, is_ours ? jit_process_open(process, path) : -1, path);
    }
}

static void open_perf_map(struct jit_map *map)
{
    const struct jit_process *process = &map->place.process;
    if (map->own.fd < 0 && map->place.tmp_fd >= 0) {
        AUTO_FREE char *path =
            alloc_format("/proc/self/fd/%d/perf-%d.map", map->place.tmp_fd, process->own_pid);
        map->own.fd = jit_process_open(process, path);
    }
    if (map->own.fd < 0)
        map->own.fd = jit_process_open_map(process);
}

/* A file that was read after a sample was taken has all that it will have in time for that one. */
static void catch_up(struct jit_map *map, uint64_t time_ns)
{
    if (time_ns == map->time_ns && map->read_ns)
        return;
    bool has_files = map->own.fd >= 0 || map->code.dump.fd >= 0 || map->place.parent.pid;
    bool is_due = time_ns >= map->next_read_ns || (has_files && time_ns > map->read_ns);
    map->time_ns = time_ns;
    if (map->code.dump.fd < 0 && time_ns >= map->next_search_ns) {
        search_for_jitdump(map);
        map->search_interval_ns =
            MIN_OF(2 * map->search_interval_ns + REREAD_INTERVAL_NS, LONGEST_SEARCH_NS);
        map->next_search_ns = time_ns + map->search_interval_ns;
    }
    if (is_due) {
        map->read_ns = units_now_ns();
        map->next_read_ns = time_ns + REREAD_INTERVAL_NS;
        open_perf_map(map);
        perf_map_read_new(&map->own);
    }
    if (map->code.dump.fd >= 0 && (is_due || map->code.is_ahead))
        while (code_map_advance(&map->code, time_ns, map->read_ns))
            continue;
}

/* The record of newer code at this address may still be in the runtime's buffer. The bytes tell.
 * Code that was only patched fails too, and then gets its name with the late ones. */
static bool is_still_there(struct jit_map *map, const struct jit_function *function)
{
    struct code_details *details = function->details;
    if (map->code.is_ahead || !details->hashed_bytes || !map->target->read_memory)
        return true;
    if (!details->checked_ns || map->time_ns >= details->checked_ns + RECHECK_INTERVAL_NS) {
        uint8_t bytes[CODE_HASHED_BYTES];
        details->checked_ns = map->time_ns;
        if (map->target->read_memory(map->place.process.pid, function->symbol.start, bytes,
                                     details->hashed_bytes))
            details->was_replaced = hash_bytes(bytes, details->hashed_bytes) != details->hash;
    }
    return !details->was_replaced;
}

static struct jit_function *find_inherited(struct jit_map *map, uint64_t address)
{
    if (!map->inherited_is_read && map->place.parent.pid) {
        map->inherited.fd = jit_process_open_map(&map->place.parent);
        perf_map_read_new(&map->inherited);
        cleanup_close(&map->inherited.fd);
        map->inherited.fd = -1;
    }
    map->inherited_is_read = true;
    return function_tree_find(&map->inherited.functions, address);
}

/* Samples of different threads can come a little out of order. */
static bool is_current(struct jit_map *map, const struct jit_function *function)
{
    return ((const struct code_details *)function->details)->since_ns <= map->time_ns &&
           is_still_there(map, function);
}

static struct ring_symbol *find_symbol(struct jit_map *map, uint64_t address)
{
    struct jit_function *function = function_tree_find(&map->code.functions, address);
    if (function)
        return is_current(map, function) ? code_symbol_at(function, address) : NULL;
    function = function_tree_find(&map->own.functions, address);
    if (!function)
        function = find_inherited(map, address);
    return function ? &function->symbol : NULL;
}

struct ring_frame jit_map_frame(struct jit_map *map, uint64_t address, uint64_t time_ns)
{
    catch_up(map, time_ns);
    struct ring_symbol *symbol = find_symbol(map, address);
    if (symbol && !*symbol->name)
        symbol = NULL;
    if (symbol)
        map->has_names = true;
    else
        late_names_want(&map->late, address, time_ns);
    return (struct ring_frame){&map->module, symbol, address};
}

struct elf_bytes jit_map_eh_frame(struct jit_map *map, uint64_t address, uint64_t time_ns)
{
    catch_up(map, time_ns);
    const struct jit_function *function = function_tree_find(&map->code.functions, address);
    if (!function || !is_current(map, function))
        return (struct elf_bytes){0};
    const struct code_details *details = function->details;
    return (struct elf_bytes){code_eh_frame(details), details->eh_frame_bytes,
                              function->symbol.start +
                                  ((function->symbol.size + 7) & ~UINT64_C(7))};
}

bool jit_map_lacks_names(const struct jit_map *map)
{
    return map->late.count;
}

static struct error *store_late_names(struct jit_map *map, struct ring_writer *writer)
{
    if (map->code.dump.fd < 0)
        search_for_jitdump(map);
    if (map->code.dump.fd >= 0)
        late_names_from_jitdump(&map->late, map->code.dump.fd);
    /* The file may have been replaced by another. */
    AUTO_CLOSE int earlier = TAKE_FD(map->own.fd);
    open_perf_map(map);
    if (map->own.fd < 0)
        map->own.fd = TAKE_FD(earlier);
    perf_map_read_all(&map->own);
    late_names_from_map(&map->late, &map->own.functions);
    return late_names_store(&map->late, writer, &map->module, &map->has_names);
}

static struct error *note_damage(struct jit_map *map, struct ring_writer *writer)
{
    const struct jitdump *dump = &map->code.dump;
    for (uint64_t now_ns = units_now_ns();
         dump->fd >= 0 && code_map_advance(&map->code, UINT64_MAX, now_ns);)
        continue;
    if (!dump->damage)
        return NULL;
    AUTO_FREE char *text =
        alloc_format("the jitdump of process %d was read only up to byte %" PRIu64 ": %s",
                     map->place.process.pid, dump->offset, dump->damage);
    return ring_writer_add_moment(writer,
                                  &(struct ring_moment){.type = MSHOT_RECORD_NOTE, .text = text});
}

struct error *jit_map_finish(struct jit_map *map, struct ring_writer *writer, bool *had_names)
{
    struct error *error = writer && map->late.count ? store_late_names(map, writer) : NULL;
    if (writer && !error)
        error = note_damage(map, writer);
    *had_names = map->has_names;
    late_names_deinit(&map->late);
    perf_map_deinit(&map->own);
    perf_map_deinit(&map->inherited);
    code_map_deinit(&map->code);
    cleanup_close(&map->code.dump.fd);
    cleanup_close(&map->place.tmp_fd);
    free(map->place.folder);
    free((char *)map->module.description.path);
    free((char *)map->module.description.process);
    free(map);
    return error;
}
