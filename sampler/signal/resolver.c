/* Turns the frames of the queue into those of the ring. The program can overwrite the queue by
 * mistake, so nothing in it is trusted. */
#include "sampler/signal/resolver.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "sampler/assembler/jit_map.h"
#include "sampler/live/procfs.h"

static char *mapped_path(pid_t pid, uint64_t address)
{
    CLEANUP(procfs_maps_deinit) struct procfs_maps maps = {0};
    error_free(procfs_read_maps(pid, &maps));
    VEC_FOREACH(report, &maps.reports) {
        if (report->start <= address && address < report->end && report->path[0] == '/' &&
            !text_ends_with(report->path, " (deleted)"))
            return alloc_string(report->path);
    }
    return NULL;
}

/* The file itself and not a link to it, as the other routes name it. */
static char *module_path(const struct queue *queue, const struct queue_module *module)
{
    size_t offset = MIN_OF(module->path_offset, QUEUE_PATH_BYTES);
    size_t limit = MIN_OF(QUEUE_PATH_BYTES - offset, PATH_MAX - 1);
    AUTO_FREE char *given =
        alloc_copy(queue->paths + offset, strnlen(queue->paths + offset, limit));
    /* With a buffer of ours, libc allocates nothing: at a crash it may be unable to. */
    char real[PATH_MAX];
    char *path = given[0] == '/' && realpath(given, real) ? alloc_string(real) : NULL;
    if (!path && module->path_guessed)
        path = mapped_path(module->pid, module->code_address);
    return path ? path : TAKE(given);
}

static struct ring_module *load_module(struct resolver *resolver, unsigned number)
{
    struct queue_module found = resolver->queue->modules[number];
    found.build_id.size = MIN_OF(found.build_id.size, BUILD_ID_MAX_BYTES);
    struct ring_module *module = ALLOC(struct ring_module);
    module->description = (struct module_description){
        .path = module_path(resolver->queue, &found),
        .build_id = found.build_id,
        .kind = MIN_OF(found.kind, MSHOT_MODULE_VDSO),
        .file_bytes = found.file_bytes,
        .file_mtime_ns = found.file_mtime_ns,
    };
    if (resolver->on_module)
        resolver->on_module(resolver, &module->description, found.pid);
    return module;
}

struct ring_frame resolver_frame(struct resolver *resolver, uint64_t frame, pid_t pid,
                                 uint64_t time_ns)
{
    unsigned number = frame >> QUEUE_ADDRESS_BITS;
    uint64_t address = frame & QUEUE_ADDRESS_MASK;
    if (number == QUEUE_GENERATED_CODE) {
        struct map_entry *entry = map_insert(&resolver->jit_maps, pid);
        if (!entry->pointer)
            entry->pointer = jit_map_new(pid);
        return jit_map_frame(entry->pointer, address, time_ns);
    }
    if (number == QUEUE_NO_MODULE || number >= QUEUE_MAX_MODULES)
        return (struct ring_frame){.address = address};
    while (resolver->modules.count <= number)
        VEC_PUSH(&resolver->modules, NULL);
    if (!resolver->modules.items[number])
        resolver->modules.items[number] = load_module(resolver, number);
    return (struct ring_frame){.module = resolver->modules.items[number], .address = address};
}

struct error *resolver_finish_processes(struct resolver *resolver, struct ring_writer *writer,
                                        bool all)
{
    AUTO_VEC pid_list ended = {0};
    for (struct map_entry *entry = NULL; (entry = map_next(&resolver->jit_maps, entry));)
        if (all || (kill((pid_t)entry->key, 0) < 0 && errno == ESRCH))
            VEC_PUSH(&ended, (pid_t)entry->key);
    VEC_FOREACH(pid, &ended) {
        struct jit_map *map = map_pointer(&resolver->jit_maps, *pid);
        map_remove(&resolver->jit_maps, *pid);
        TRY(jit_map_finish(map, writer));
    }
    return NULL;
}

void resolver_deinit(struct resolver *resolver)
{
    error_free(resolver_finish_processes(resolver, NULL, true));
    map_deinit(&resolver->jit_maps);
    VEC_FOREACH(module, &resolver->modules) {
        if (*module)
            free((char *)(*module)->description.path);
        free(*module);
    }
    VEC_FREE(&resolver->modules);
}
