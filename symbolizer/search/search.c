/* Finds a module's binary and debug files.
 *
 * Stripping keeps the build ID, so any file with the right one may bring code, symbols or DWARF.
 * Places are tried from the cheapest to the dearest, until code and DWARF are both found. */
#include "symbolizer/search/search.h"

#include <errno.h>
#include <libdeflate.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "formats/elf/cache.h"
#include "formats/elf/perf_cache.h"
#include "formats/elf/section.h"
#include "symbolizer/search/debuginfod.h"
#include "symbolizer/search/folder_index.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct search {
    const struct symbolizer_options *options;
    const char *sysroot;    /* "" if there is none */
    struct path_list roots; /* of trees of debug files */
    struct folder_index index;
    struct debuginfod *debuginfod;
    bool indexed, debuginfod_loaded;
};

/* The search for the files of one module. */
struct module_search {
    struct search *search;
    const struct module_description *module;
    struct module_files *files;
};

#define ADD_PATH(paths, ...) VEC_PUSH(paths, alloc_format(__VA_ARGS__))

void path_list_deinit(struct path_list *paths)
{
    VEC_FOREACH(path, paths)
        free(*path);
    VEC_FREE(paths);
}

void module_files_deinit(struct module_files *files)
{
    VEC_FOREACH(file, &files->opened)
        elf_file_close(*file);
    VEC_FREE(&files->opened);
    free(files->obstacle);
    free(files->stale_debug);
}

const struct elf_file *module_files_changed(const struct module_files *files)
{
    VEC_FOREACH(file, &files->opened)
        if (elf_file_changed(*file))
            return *file;
    return NULL;
}

struct search *search_new(const struct symbolizer_options *options)
{
    struct search *search = ALLOC(struct search);
    search->options = options;
    search->sysroot = options->sysroot ? options->sysroot : "";
    for (size_t i = 0; i < options->debug_dir_count; i++)
        ADD_PATH(&search->roots, "%s", options->debug_dirs[i]);
    if (*search->sysroot)
        ADD_PATH(&search->roots, "%s" SYSTEM_DEBUG_DIR, search->sysroot);
    ADD_PATH(&search->roots, SYSTEM_DEBUG_DIR);
    return search;
}

void search_free(struct search *search)
{
    debuginfod_free(search->debuginfod);
    folder_index_deinit(&search->index);
    path_list_deinit(&search->roots);
    free(search);
}

static struct elf_file *open_quietly(const char *path)
{
    struct elf_file *file;
    error_free(elf_file_open(path, ELF_MAP, &file));
    return file;
}

static struct elf_file *fetch(struct search *search, const struct build_id *id,
                              enum debuginfod_kind kind)
{
    if (!search->debuginfod_loaded)
        search->debuginfod = debuginfod_new(search->options->notifier);
    search->debuginfod_loaded = true;
    return debuginfod_fetch(search->debuginfod, id, kind);
}

static char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? alloc_copy(path, (size_t)(slash - path)) : alloc_string(".");
}

static void list_by_build_id(const struct search *search, const struct build_id *id,
                             struct path_list *paths)
{
    if (!id->size)
        return;
    struct build_id_text hex = build_id_hex(id);
    VEC_FOREACH(root, &search->roots) {
        ADD_PATH(paths, "%s/.build-id/%.2s/%s.debug", *root, hex.text, hex.text + 2);
        ADD_PATH(paths, "%s/.build-id/%.2s/%s", *root, hex.text, hex.text + 2);
    }
    static const char *const kept_by_perf[] = {"/elf", "/debug", "/vdso", ""};
    for (size_t i = 0; i < COUNT_OF(kept_by_perf); i++) {
        char *path = perf_cache_path(id, kept_by_perf[i]);
        if (path)
            VEC_PUSH(paths, path);
    }
}

static void list_from_index(struct search *search, const struct build_id *id,
                            struct path_list *paths)
{
    for (size_t i = 0; !search->indexed && i < search->options->debug_dir_count; i++)
        folder_index_add(&search->index, search->options->debug_dirs[i]);
    search->indexed = true;
    VEC_FOREACH(entry, &search->index.entries)
        if (build_id_equal(&entry->id, id))
            ADD_PATH(paths, "%s", entry->path);
}

void search_list_companions(const struct search *search, const char *module_path,
                            const char *folder, const char *name, struct path_list *paths)
{
    AUTO_FREE char *home = folder_of(module_path);
    AUTO_FREE char *path =
        *name == '/' ? alloc_string(name) : alloc_format("%s/%s", folder ? folder : home, name);
    const char *base = text_base_name(name);
    if (*search->sysroot) {
        ADD_PATH(paths, "%s/%s", search->sysroot, path);
        ADD_PATH(paths, "%s/%s/%s", search->sysroot, home, base);
        ADD_PATH(paths, "%s/%s/.debug/%s", search->sysroot, home, base);
    }
    ADD_PATH(paths, "%s", path);
    ADD_PATH(paths, "%s/%s", home, name);
    ADD_PATH(paths, "%s/%s", home, base);
    ADD_PATH(paths, "%s/.debug/%s", home, base);
    VEC_FOREACH(root, &search->roots) {
        ADD_PATH(paths, "%s/%s", *root, path);
        ADD_PATH(paths, "%s/%s", *root, name);
        ADD_PATH(paths, "%s/%s", *root, base);
    }
}

static bool has_code(const struct elf_file *file)
{
    VEC_FOREACH(section, &file->sections)
        if (section->flags & SHF_EXECINSTR)
            return section->type != SHT_NOBITS;
    return file->segments.count;
}

/* Takes over a file of the right build, for whatever it has that is still missing. */
static void adopt(struct module_files *files, struct elf_file *file)
{
    bool useful = false;
    if (file->sections_damaged && !files->stale_debug)
        files->stale_debug = alloc_string(file->path);
    if (has_code(file) &&
        (!files->code || (files->code->sections_damaged && !file->sections_damaged)))
        useful = (files->code = file);
    if (!files->symbols && elf_file_section(file, ".symtab"))
        useful = (files->symbols = file);
    if (!files->dwarf && elf_file_debug_section(file, "info"))
        useful = (files->dwarf = file);
    if (useful)
        VEC_PUSH(&files->opened, file);
    else
        elf_file_close(file);
}

static bool is_complete(const struct module_files *files)
{
    return files->code && files->dwarf;
}

/* Takes over `file`, which may be NULL. Returns whether it is of the right build. */
static bool offer(struct module_search *sought, struct elf_file *file)
{
    bool matches = file && elf_file_matches(file, sought->module);
    if (matches)
        adopt(sought->files, file);
    else
        elf_file_close(file);
    return matches;
}

static void offer_paths(struct module_search *sought, const struct path_list *paths)
{
    VEC_FOREACH(path, paths)
        if (!is_complete(sought->files))
            offer(sought, open_quietly(*path));
}

static void try_own_place(struct module_search *sought)
{
    struct elf_file *file = NULL;
    if (sought->module->kind == MSHOT_MODULE_VDSO) {
        error_free(elf_file_open_vdso(&file));
        offer(sought, file);
        return;
    }
    AUTO_FREE char *path = alloc_format(
        "%s%s%s", sought->search->sysroot,
        *sought->search->sysroot && *sought->module->path != '/' ? "/" : "", sought->module->path);
    struct error *error = elf_file_open(path, ELF_MAP, &file);
    if (error)
        sought->files->obstacle = error->errnum == ENOENT ? alloc_format("%s is missing", path)
                                                          : alloc_string(error->message);
    else if (!offer(sought, file))
        sought->files->obstacle = alloc_format("%s is not the build that was recorded", path);
    error_free(error);
}

static void try_likely_places(struct module_search *sought)
{
    const char *path = sought->module->path;
    AUTO_PATHS struct path_list paths = {0};
    AUTO_FREE char *debug_name = alloc_format("%s.debug", text_base_name(path));
    list_by_build_id(sought->search, &sought->module->build_id, &paths);
    search_list_companions(sought->search, path, NULL, text_base_name(path), &paths);
    search_list_companions(sought->search, path, NULL, debug_name, &paths);
    offer_paths(sought, &paths);
}

/* The build ID decides where both have one, since dwz and compression change the checksum. */
static bool is_linked_file(const struct elf_file *file, const struct elf_file *from,
                           uint32_t checksum)
{
    if (file->build_id.size && from->build_id.size)
        return build_id_equal(&file->build_id, &from->build_id);
    return file->image && libdeflate_crc32(0, file->image, file->file_bytes) == checksum;
}

/* The section is a file name, padding to a multiple of four bytes, and that file's CRC-32, which is
 * returned. */
static uint32_t list_by_debuglink(const struct search *search, const char *module_path,
                                  struct elf_file *from, struct path_list *paths)
{
    struct elf_bytes link;
    error_free(elf_section_read(from, elf_file_section(from, ".gnu_debuglink"), &link));
    if (link.size <= sizeof(uint32_t) || !memchr(link.data, 0, link.size - sizeof(uint32_t)))
        return 0;
    search_list_companions(search, module_path, NULL, (const char *)link.data, paths);
    search_list_companions(search, from->path, NULL, (const char *)link.data, paths);
    return (uint32_t)bytes_number(link.data + link.size - sizeof(uint32_t), sizeof(uint32_t),
                                  from->big_endian);
}

struct elf_file *search_debug_frames(struct elf_file *from, const char *path)
{
    struct search *search = search_new(&(struct symbolizer_options){0});
    AUTO_PATHS struct path_list paths = {0};
    list_by_build_id(search, &from->build_id, &paths);
    uint32_t checksum = list_by_debuglink(search, path, from, &paths);
    search_free(search);
    VEC_FOREACH(candidate, &paths) {
        AUTO_ELF struct elf_file *file = open_quietly(*candidate);
        if (file && elf_file_debug_section(file, "frame") && is_linked_file(file, from, checksum))
            return TAKE(file);
    }
    return NULL;
}

static void follow_debuglink(struct module_search *sought)
{
    struct module_files *files = sought->files;
    struct elf_file *from = files->code;
    AUTO_PATHS struct path_list paths = {0};
    uint32_t checksum = list_by_debuglink(sought->search, sought->module->path, from, &paths);
    for (size_t i = 0; i < paths.count && !files->dwarf; i++) {
        AUTO_ELF struct elf_file *file = open_quietly(paths.items[i]);
        if (file && is_linked_file(file, from, checksum))
            adopt(files, TAKE(file));
        else if (file && !files->stale_debug && (file->sections_damaged || !has_code(file)))
            files->stale_debug = alloc_string(file->path);
    }
}

/* The name of the file that `file` shares DWARF with, and the ID that it has there. DWARF 5's
 * section has a version and a flag before the name, and a length before the ID. */
static const char *read_supplement_link(struct elf_file *file, struct build_id *id)
{
    enum {
        SUP_HEADER_BYTES = 3
    };
    struct elf_section *standard = elf_file_debug_section(file, "sup");
    struct elf_bytes link;
    error_free(elf_section_read(
        file, standard ? standard : elf_file_section(file, ".gnu_debugaltlink"), &link));
    size_t name = standard ? SUP_HEADER_BYTES : 0;
    const uint8_t *end = link.size > name ? memchr(link.data + name, 0, link.size - name) : NULL;
    size_t start = end ? (size_t)(end - link.data) + 1 + !!standard : link.size;
    if (start >= link.size)
        return NULL;
    id->size = (uint8_t)MIN_OF(link.size - start, BUILD_ID_MAX_BYTES);
    memcpy(id->bytes, link.data + start, id->size);
    return (const char *)link.data + name;
}

static void offer_supplement(struct module_files *files, struct elf_file *file,
                             const struct build_id *id)
{
    struct build_id own = file ? file->build_id : (struct build_id){0};
    if (file && !own.size)
        read_supplement_link(file, &own);
    if (build_id_equal(&own, id))
        VEC_PUSH(&files->opened, files->supplement = file);
    else
        elf_file_close(file);
}

static void find_supplement(struct module_search *sought)
{
    struct module_files *files = sought->files;
    struct build_id id;
    const char *name = files->dwarf ? read_supplement_link(files->dwarf, &id) : NULL;
    if (!name)
        return;
    /* A relative name counts from the real file, and build-ID folders hold links. */
    AUTO_FREE char *real = realpath(files->dwarf->path, NULL);
    AUTO_PATHS struct path_list paths = {0};
    search_list_companions(sought->search, real ? real : files->dwarf->path, NULL, name, &paths);
    search_list_companions(sought->search, sought->module->path, NULL, name, &paths);
    list_by_build_id(sought->search, &id, &paths);
    for (size_t i = 0, likely = paths.count; i < paths.count && !files->supplement; i++) {
        offer_supplement(files, open_quietly(paths.items[i]), &id);
        if (i + 1 == likely && !files->supplement)
            list_from_index(sought->search, &id, &paths);
    }
    if (!files->supplement)
        offer_supplement(files, fetch(sought->search, &id, DEBUGINFOD_DEBUG_FILE), &id);
    files->lacks_supplement = !files->supplement;
}

static void search_further(struct module_search *sought)
{
    struct module_files *files = sought->files;
    const struct build_id *id = &sought->module->build_id;
    if (!is_complete(files))
        try_likely_places(sought);
    if (!is_complete(files))
        offer(sought, build_cache_open(sought->module));
    if (files->code && !files->dwarf)
        follow_debuglink(sought);
    if (!is_complete(files) && id->size) {
        AUTO_PATHS struct path_list paths = {0};
        list_from_index(sought->search, id, &paths);
        offer_paths(sought, &paths);
    }
    if (!files->dwarf && id->size)
        offer(sought, fetch(sought->search, id, DEBUGINFOD_DEBUG_FILE));
    if (!files->code && id->size)
        offer(sought, fetch(sought->search, id, DEBUGINFOD_BINARY));
    find_supplement(sought);
}

/* Firmware that was linked without a build ID can only be taken on the user's word. */
static void try_named_files(struct module_search *sought, uint16_t machine)
{
    const struct symbolizer_options *options = sought->search->options;
    bool anonymous = !sought->module->build_id.size && !sought->module->file_bytes &&
                     sought->module->kind == MSHOT_MODULE_PROGRAM && options->elf_file_count == 1;
    for (size_t i = 0; i < options->elf_file_count; i++) {
        struct elf_file *file = open_quietly(options->elf_files[i]);
        sought->files->unchecked = anonymous && file && file->machine == machine;
        if (sought->files->unchecked)
            adopt(sought->files, file);
        else
            offer(sought, file);
    }
}

void search_module(struct search *search, const struct profile_module *module,
                   struct module_files *files)
{
    struct module_search sought = {search, &module->description, files};
    try_named_files(&sought, module->machine);
    if (!is_complete(files))
        try_own_place(&sought);
    search_further(&sought);

    struct elf_file *packed = NULL;
    if (!files->code && module->image.size)
        error_free(elf_file_open_memory(module->image.data, module->image.size,
                                        NAMES_FROM_RECORDING, &packed));
    if (packed)
        adopt(files, packed);
}

static struct elf_file *first_with_code(const struct path_list *paths, const struct build_id *id)
{
    VEC_FOREACH(path, paths) {
        AUTO_ELF struct elf_file *file = open_quietly(*path);
        if (file && has_code(file) && (!id->size || build_id_equal(&file->build_id, id)))
            return TAKE(file);
    }
    return NULL;
}

struct elf_file *search_binary(struct search *search, const struct module_description *module)
{
    const struct build_id *id = &module->build_id;
    const char *name = text_base_name(module->path);
    AUTO_PATHS struct path_list paths = {0};
    for (size_t i = 0; i < search->options->elf_file_count; i++)
        if (id->size || strcmp(text_base_name(search->options->elf_files[i]), name) == 0)
            ADD_PATH(&paths, "%s", search->options->elf_files[i]);
    if (*search->sysroot)
        ADD_PATH(&paths, "%s/%s", search->sysroot, module->path);
    if (!id->size)
        return first_with_code(&paths, id);

    AUTO_ELF struct elf_file *vdso = NULL;
    if (module->kind == MSHOT_MODULE_VDSO)
        error_free(elf_file_open_vdso(&vdso));
    if (vdso && elf_file_matches(vdso, module))
        return TAKE(vdso);
    ADD_PATH(&paths, "%s", module->path);
    list_by_build_id(search, id, &paths);
    list_from_index(search, id, &paths);
    struct elf_file *file = first_with_code(&paths, id);
    return file ? file : build_cache_open(module);
}

void search_from_file(struct search *search, const char *path, struct elf_file *file,
                      struct module_files *files)
{
    struct module_description module = elf_file_describe(file, path);
    adopt(files, file);
    search_further(&(struct module_search){search, &module, files});
}
