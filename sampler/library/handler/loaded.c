/* The loaded ELF objects that one thread has met. */
#include "sampler/library/handler/loaded.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/macros.h"
#include "formats/elf/freestanding/note.h"
#include "kernel-shim/linux/signal/system.h"
#include "sampler/library/handler/process.h"

struct loaded_program loaded_program;

size_t loaded_absolute_path(const char *name, char path[PATH_MAX])
{
    long used = name[0] == '/' ? 0 : syscall(SYS_getcwd, path, PATH_MAX - 1);
    if (used > 0)
        path[used - 1] = '/';
    size_t start = MAX_OF(used, 0), length = strnlen(name, PATH_MAX - 1 - start);
    memcpy(path + start, name, length);
    path[start + length] = '\0';
    return start + length;
}

static bool is_program(const struct dl_find_object *object)
{
    return !object->dlfo_link_map->l_prev && !object->dlfo_link_map->l_name[0];
}

static struct loaded_headers headers_at(uintptr_t address)
{
    struct elf_header header;
    if (!system_can_read(address) ||
        elf_header_parse(&header, (const void *)address, ELF_MAX_HEADER_BYTES) != ELF_SOUND)
        return (struct loaded_headers){0};
    uintptr_t table = address + header.segments_offset;
    if (!system_can_read(table) ||
        !system_can_read(table + header.segment_count * elf_segment_entry_bytes(&header) - 1))
        return (struct loaded_headers){0};
    return (struct loaded_headers){(const void *)table, header.segment_count};
}

/* Of an object with gaps in it, the loader may report only the one segment. */
static struct loaded_headers find_headers(const struct dl_find_object *object)
{
    if (is_program(object))
        return loaded_program.headers;
    struct loaded_headers headers = headers_at((uintptr_t)object->dlfo_map_start);
    return headers.count ? headers : headers_at(object->dlfo_link_map->l_addr);
}

static void read_build_id(struct loaded_headers headers, uintptr_t bias, struct build_id *id)
{
    struct elf_segment segment;
    for (size_t i = 0; loaded_segment(headers, i, &segment); i++) {
        uintptr_t notes = bias + segment.address;
        if (segment.type == PT_NOTE && segment.file_bytes && system_can_read(notes) &&
            system_can_read(notes + segment.file_bytes - 1) &&
            elf_notes_find_build_id((const void *)notes, segment.file_bytes, segment.alignment,
                                    false, id))
            return;
    }
}

/* The usual linkers put the build ID right after the program headers, in the first page. The notes
 * are found once, since a build that has them elsewhere has other bytes in their place. */
static struct loaded_span find_first_notes(struct loaded_headers headers)
{
    uint64_t start = SMALLEST_PAGE_BYTES, end = 0;
    struct elf_segment segment;
    for (size_t i = 0; loaded_segment(headers, i, &segment); i++) {
        if (segment.type != PT_NOTE || segment.offset + segment.file_bytes > SMALLEST_PAGE_BYTES)
            continue;
        start = MIN_OF(start, segment.offset);
        end = MAX_OF(end, segment.offset + segment.file_bytes);
    }
    /* Without notes, the start of the page tells a later build that has some from this one. */
    return start < end ? (struct loaded_span){start, end - start}
                       : (struct loaded_span){0, ELF_MAX_HEADER_BYTES};
}

/* Quick to compute, and different for another file at the same address, or another build. */
static uint64_t fingerprint(const struct dl_find_object *object, struct loaded_span notes)
{
    const struct link_map *map = object->dlfo_link_map;
    uint64_t hash = hash_u64(map->l_addr) + (uintptr_t)object->dlfo_eh_frame;
    if (is_program(object))
        return hash;
    hash += hash_bytes(map->l_name, strlen(map->l_name));
    return (uintptr_t)object->dlfo_map_start == map->l_addr
               ? hash + hash_bytes((const char *)object->dlfo_map_start + notes.offset, notes.size)
               : hash;
}

/* Its buffer is large, so it is kept out of the caller's frame. */
__attribute__((noinline)) static uint16_t number_in_queue(struct queue *queue,
                                                          const struct dl_find_object *object,
                                                          struct queue_module *module)
{
    char path[PATH_MAX];
    const char *name = is_program(object) ? loaded_program.path : object->dlfo_link_map->l_name;
    module->kind = is_program(object) ? MSHOT_MODULE_PROGRAM : MSHOT_MODULE_LIBRARY;
    if ((uintptr_t)object->dlfo_map_start == loaded_program.vdso) {
        module->kind = MSHOT_MODULE_VDSO;
        name = "[vdso]";
    } else if (name[0] != '/') {
        module->path_guessed = true;
        loaded_absolute_path(name, path);
        name = path;
    }
    struct stat status;
    if (!module->build_id.size && syscall(SYS_newfstatat, AT_FDCWD, name, &status, 0) == 0) {
        module->file_bytes = status.st_size;
        module->file_mtime_ns = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
    }
    return queue_number_module(queue, module, name, strlen(name));
}

static bool load(struct loaded_module *module, struct queue *queue,
                 const struct dl_find_object *object, uint64_t address)
{
    struct loaded_headers headers = find_headers(object);
    uintptr_t bias = object->dlfo_link_map->l_addr;
    struct elf_segment segment, code = {0};
    for (size_t i = 0; loaded_segment(headers, i, &segment); i++)
        if (segment.type == PT_LOAD && (segment.flags & PF_X) &&
            address - bias - segment.address < segment.memory_bytes)
            code = segment;
    if (!code.memory_bytes)
        return false;

    uintptr_t start = bias + code.address;
    module->mapping =
        (struct unwind_mapping){start, start + code.memory_bytes, bias, &module->unwind};
    module->notes = find_first_notes(headers);
    module->fingerprint = fingerprint(object, module->notes);
    if (is_program(object) && loaded_program.from_file)
        module->unwind = *loaded_program.from_file;
    else
        unwind_module_from_loaded(&module->unwind, headers.items, headers.count, bias);
    struct queue_module description = {.first_user = process_identity(getpid()),
                                       .code_address = address};
    read_build_id(headers, bias, &description.build_id);
    module->number = number_in_queue(queue, object, &description);
    /* Every thread then finds the rules that any other has compiled. */
    module->unwind.cache_key = description.key;
    return true;
}

void loaded_modules_begin_walk(struct loaded_modules *modules)
{
    modules->walk++;
    if (modules->overflowed)
        modules->count = 0;
    modules->overflowed = false;
}

const struct loaded_module *loaded_modules_find(struct loaded_modules *modules, struct queue *queue,
                                                uint64_t address, bool *in_object)
{
    struct loaded_module *module = modules->items, *end = module + modules->count;
    while (module < end && (address < module->mapping.start || address >= module->mapping.end))
        module++;
    *in_object = true;
    if (module < end && module->walk == modules->walk)
        return module;

    struct dl_find_object object;
    *in_object = _dl_find_object((void *)address, &object) == 0;
    if (!*in_object)
        return NULL;
    if (module == modules->items + LOADED_MAX_MODULES) {
        modules->overflowed = true;
        return NULL;
    }
    bool is_current = module < end && module->fingerprint == fingerprint(&object, module->notes);
    if (!is_current && !load(module, queue, &object, address))
        return NULL;
    modules->count += module == end;
    module->walk = modules->walk;
    return module;
}
