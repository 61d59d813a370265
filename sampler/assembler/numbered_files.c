/* The modules of a source that finds each frame's file itself. */
#include "sampler/assembler/numbered_files.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "sampler/assembler/module.h"

static void release_held(struct held_file *held)
{
    free(TAKE(held->path));
    elf_file_close(TAKE(held->file));
}

void numbered_files_hold(struct numbered_files *files, pid_t pid, const char *path)
{
    struct elf_file *file;
    if (!files->target->keep_file ||
        target_open_file(files->target, pid, &(struct mapping_report){0}, path, &file) !=
            FILE_FOUND)
        return;
    struct held_file *held = &files->held[files->held_ever++ % MAX_HELD_FILES];
    release_held(held);
    *held = (struct held_file){alloc_string(path), file};
}

/* The program may have written ./a.so, and the kernel tells the path without the dot. */
static bool is_same_path(const char *one, const char *other)
{
    AUTO_BUFFER struct buffer first = {0};
    AUTO_BUFFER struct buffer second = {0};
    text_append_plain_path(&first, one);
    text_append_plain_path(&second, other);
    return strcmp(buffer_text(&first), buffer_text(&second)) == 0;
}

/* A file that has no build ID, and was removed before the source could look at it, is known by
 * nothing but its path. It gets its size and time from the file that was found for it. */
static bool keep_if_described(struct numbered_files *files, const struct elf_file *file,
                              const char *path, struct module_description *module)
{
    if (!module->build_id.size && !module->file_bytes && !file->build_id.size &&
        is_same_path(path, module->path)) {
        module->file_bytes = file->file_bytes;
        module->file_mtime_ns = file->mtime_ns;
    }
    if (!elf_file_matches(file, module))
        return false;
    if (files->target->keep_file)
        files->target->keep_file(files->target, file, module->path);
    return true;
}

static bool keep_from_target(struct numbered_files *files, pid_t pid, struct mapping_report report,
                             const char *path, struct module_description *module)
{
    AUTO_ELF struct elf_file *file = NULL;
    report.build_id = module->build_id.size ? &module->build_id : NULL;
    enum file_location location = target_open_file(files->target, pid, &report, path, &file);
    return file && location != FILE_IN_MEMORY && keep_if_described(files, file, path, module);
}

static bool keep_from_held(struct numbered_files *files, struct module_description *module)
{
    for (size_t age = 1; age <= MIN_OF(files->held_ever, MAX_HELD_FILES); age++) {
        const struct held_file *held = &files->held[(files->held_ever - age) % MAX_HELD_FILES];
        if (keep_if_described(files, held->file, held->path, module))
            return true;
    }
    return false;
}

/* The kernel knows the file's true path, and has a way to it even after it was removed. Another
 * file may be mapped at the address by now, so a path that is not in doubt stays. */
static bool keep_from_mapping(struct numbered_files *files, pid_t pid,
                              const struct source_file *file, struct module_description *module)
{
    CLEANUP(mapping_list_deinit) struct mapping_list mappings = {0};
    if (files->target->list_mappings)
        error_free(files->target->list_mappings(pid, &mappings));
    VEC_FOREACH(report, &mappings.reports) {
        if (file->code_address < report->start || file->code_address >= report->end)
            continue;
        AUTO_FREE char *path = mapping_file_path(report);
        if (path && file->path_is_doubtful) {
            free((char *)module->path);
            module->path = alloc_string(path);
        }
        return path && keep_from_target(files, pid, *report, path, module);
    }
    return false;
}

void numbered_files_define(struct numbered_files *files, pid_t pid, const struct source_file *file)
{
    while (files->modules.count <= file->number)
        VEC_PUSH(&files->modules, NULL);
    if (files->modules.items[file->number])
        return;
    struct ring_module *module = files->modules.items[file->number] = ALLOC(struct ring_module);
    struct module_description *description = &module->description;
    *description = file->description;
    description->path = alloc_string(description->path);

    if (description->kind == MSHOT_MODULE_MEMORY)
        return;
    struct mapping_report by_path = {0};
    bool is_kept = file->path_is_doubtful && keep_from_mapping(files, pid, file, description);
    if (is_kept || !files->target->keep_file)
        return;
    if (!keep_from_target(files, pid, by_path, description->path, description) &&
        !keep_from_held(files, description) && !file->path_is_doubtful)
        keep_from_mapping(files, pid, file, description);
}

void numbered_files_deinit(struct numbered_files *files)
{
    VEC_FOREACH(module, &files->modules) {
        if (*module)
            free((char *)(*module)->description.path);
        free(*module);
    }
    VEC_FREE(&files->modules);
    for (size_t i = 0; i < MAX_HELD_FILES; i++)
        release_held(&files->held[i]);
}
