/* The files and other memory that processes map, each opened once. */
#include "sampler/assembler/module.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "base/text.h"

enum {
    /* A build runs the same few programs again and again, and finds their rules still warm. */
    MAX_UNUSED_MODULES = 128
};

/* The kernel gives shared and huge anonymous memory the name of a file. */
static bool is_file(const struct mapping_report *report)
{
    static const char *const anonymous[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(anonymous); i++)
        if (text_starts_with(report->path, anonymous[i]))
            return false;
    return report->path[0] == '/';
}

char *mapping_file_path(const struct mapping_report *report)
{
    static const char suffix[] = " (deleted)";
    size_t length =
        strlen(report->path) - (text_ends_with(report->path, suffix) ? strlen(suffix) : 0);
    return is_file(report) ? alloc_copy(report->path, length) : NULL;
}

static struct module *module_new(const char *path, enum mshot_module_kind kind)
{
    struct module *module = ALLOC(struct module);
    module->ring.description.path = alloc_string(path);
    module->ring.description.kind = kind;
    return module;
}

static void module_free(struct module *module)
{
    if (module->code)
        module->release_code(module->code);
    elf_file_close(module->file);
    free((char *)module->ring.description.path);
    free(module);
}

static void unlist(struct module_table *table, struct module *module)
{
    map_remove(&table->modules, module->key);
    module->listed = false;
    if (!module->references) {
        table->unused--;
        module_free(module);
    }
}

static struct module *list(struct module_table *table, uint64_t key, struct module *module)
{
    struct module *previous = map_pointer(&table->modules, key);
    if (previous)
        unlist(table, previous);
    module->key = key;
    module->listed = true;
    map_insert(&table->modules, key)->pointer = module;
    table->unused++;
    return module;
}

static struct module *find_named(struct module_table *table, const char *name,
                                 enum mshot_module_kind kind, uint32_t flags)
{
    uint64_t key = hash_bytes(name, strlen(name)) + kind;
    struct module *module = map_pointer(&table->modules, key);
    if (!module) {
        module = list(table, key, module_new(name, kind));
        module->ring.description.flags = flags;
    }
    return module;
}

/* Its build ID, if the report has one, lets a reader find the file later. */
static struct module *find_missing(struct module_table *table, const char *path,
                                   const struct build_id *id)
{
    if (!id)
        return find_named(table, path, MSHOT_MODULE_LIBRARY, MSHOT_MODULE_FILE_OFFSETS);
    uint64_t key = hash_bytes(path, strlen(path)) ^ hash_bytes(id->bytes, id->size);
    struct module *module = map_pointer(&table->modules, key);
    if (!module) {
        module = list(table, key, module_new(path, MSHOT_MODULE_LIBRARY));
        module->ring.description.flags = MSHOT_MODULE_FILE_OFFSETS;
        module->ring.description.build_id = *id;
    }
    return module;
}

static void adopt_file(struct module *module, struct elf_file *file, enum file_location location)
{
    struct module_description *description = &module->ring.description;
    module->file = file;
    module->holds_inode = location == FILE_FOUND;
    module->to_be_kept = location != FILE_IN_MEMORY;
    description->build_id = file->build_id;
    if (!file->build_id.size && location == FILE_FOUND) {
        description->file_bytes = file->file_bytes;
        description->file_mtime_ns = file->mtime_ns;
    }
}

static struct module *find_memory(struct module_table *table, pid_t pid,
                                  const struct mapping_report *report)
{
    const char *name = report->path;
    /* A 32-bit process has another vDSO than ours. */
    if (strcmp(name, "[vdso]") == 0 && report->start > UINT32_MAX) {
        struct module *module = find_named(table, name, MSHOT_MODULE_VDSO, 0);
        struct elf_file *file = NULL;
        if (!module->file &&
            target_open_file(table->target, pid, report, name, &file) == FILE_FOUND)
            adopt_file(module, file, FILE_FOUND);
        return module;
    }
    bool kernels = name[0] == '[' && !text_starts_with(name, "[anon");
    if (report->executable && !kernels)
        return find_named(table, "[jit]", MSHOT_MODULE_JIT, 0);
    return find_named(table, kernels ? name : "[anon]", MSHOT_MODULE_MEMORY, 0);
}

/* While a module holds its file open, no other file can take the inode. If it has only a copy, just
 * the generation shows that the inode is still that file's. */
static bool is_current(const struct module *module, const struct mapping_report *report)
{
    if (elf_file_changed(module->file))
        return false;
    if (module->generation && report->generation)
        return module->generation == report->generation;
    return module->holds_inode || !report->executable;
}

static struct module *find_file(struct module_table *table, pid_t pid,
                                const struct mapping_report *report)
{
    uint64_t key = hash_u64(hash_u64(report->device) ^ report->inode);
    struct module *module = map_pointer(&table->modules, key);
    if (module && is_current(module, report))
        return module;

    AUTO_FREE char *path = mapping_file_path(report);
    struct elf_file *file;
    enum file_location location = target_open_file(table->target, pid, report, path, &file);
    if (!file && !report->executable)
        return find_named(table, path, MSHOT_MODULE_MEMORY, MSHOT_MODULE_FILE_OFFSETS);
    if (!file && (location == FILE_NOT_ELF || text_starts_with(path, "/memfd:")))
        return find_named(table, "[jit]", MSHOT_MODULE_JIT, 0);
    if (!file)
        return find_missing(table, path, report->build_id);

    bool library = file->type == ET_DYN && strstr(text_base_name(path), ".so");
    module = module_new(path, library ? MSHOT_MODULE_LIBRARY : MSHOT_MODULE_PROGRAM);
    module->generation = report->generation;
    adopt_file(module, file, location);
    return list(table, key, module);
}

struct module *module_table_acquire(struct module_table *table, pid_t pid,
                                    const struct mapping_report *report)
{
    struct module *module =
        is_file(report) ? find_file(table, pid, report) : find_memory(table, pid, report);
    if (!module->references++)
        table->unused--;
    return module;
}

static void drop_longest_unused(struct module_table *table)
{
    struct module *oldest = NULL;
    for (struct map_entry *entry = NULL; (entry = map_next(&table->modules, entry));) {
        struct module *module = entry->pointer;
        if (!module->references && (!oldest || module->released_at < oldest->released_at))
            oldest = module;
    }
    if (oldest)
        unlist(table, oldest);
}

void module_table_release(struct module_table *table, struct module *module)
{
    if (--module->references)
        return;
    if (!module->listed) {
        module_free(module);
        return;
    }
    module->released_at = ++table->releases;
    if (++table->unused > MAX_UNUSED_MODULES)
        drop_longest_unused(table);
}

void module_table_note_sample(struct module_table *table, struct module *module)
{
    if (module->to_be_kept && table->target->keep_file)
        table->target->keep_file(table->target, module->file, module->ring.description.path);
    module->to_be_kept = false;
}

void module_table_deinit(struct module_table *table)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&table->modules, entry));)
        module_free(entry->pointer);
    map_deinit(&table->modules);
    table->unused = 0;
}
