/* Gives the addresses of a profile their functions, files and lines. */
#include "symbolizer/symbolizer.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "symbolizer/advice.h"
#include "symbolizer/binary.h"
#include "symbolizer/firmware/repair.h"
#include "symbolizer/late_map.h"
#include "symbolizer/progress.h"

struct known_module {
    struct binary binary;
    uint32_t number; /* in the catalogue */
    bool warned;
    struct firmware_image firmware; /* its `elf` is set once it was asked for */
    bool is_firmware;
};

struct symbolizer {
    struct symbolizer_options options;
    struct progress progress;
    struct search *search;
    struct profile catalogue; /* numbers the modules of every profile */
    struct map modules;       /* struct known_module by that number */
};

/* The naming of one module of one profile. */
struct naming {
    struct symbolizer *symbolizer;
    struct profile *profile;
    uint32_t number;
    struct binary *binary;
    struct map functions;   /* the profile's number, by the pointer to a name in the binary */
    struct map other_names; /* likewise */
    VEC(struct profile_line) lines;
};

typedef VEC(uint32_t) location_list;

static struct error *check_folder(const char *option, const char *path)
{
    struct stat status;
    int errnum = stat(path, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    return errnum ? error_from_errno(errnum, "cannot use %s %s", option, path) : NULL;
}

struct error *symbolizer_check_options(const struct symbolizer_options *options)
{
    for (size_t i = 0; i < options->debug_dir_count; i++)
        TRY(check_folder("--debug-dir", options->debug_dirs[i]));
    for (size_t i = 0; i < options->elf_file_count; i++) {
        AUTO_ELF struct elf_file *file = NULL;
        TRY(elf_file_open(options->elf_files[i], ELF_MAP, &file));
    }
    return options->sysroot ? check_folder("--sysroot", options->sysroot) : NULL;
}

void symbolizer_check_named_files(const struct symbolizer *symbolizer,
                                  const struct profile *profile)
{
    const struct symbolizer_options *options = &symbolizer->options;
    for (size_t i = 0; i < options->elf_file_count; i++) {
        AUTO_ELF struct elf_file *file = NULL;
        error_free(elf_file_open(options->elf_files[i], ELF_COPY, &file));
        VEC_FOREACH(module, &profile->modules)
            if (file && elf_file_matches(file, &module->description))
                return;
    }
    for (struct map_entry *entry = NULL; (entry = map_next(&symbolizer->modules, entry));)
        if (((const struct known_module *)entry->pointer)->binary.files.unchecked)
            return;
    for (size_t i = 0; i < options->elf_file_count; i++)
        notify(options->notifier,
               "--elf %s is not used: it is of no build that was recorded\n"
               "  compare readelf -n with the build IDs that microshot info lists",
               options->elf_files[i]);
}

struct symbolizer *symbolizer_new(const struct symbolizer_options *options)
{
    struct symbolizer *symbolizer = ALLOC(struct symbolizer);
    symbolizer->options = *options;
    progress_init(&symbolizer->progress, options->notifier);
    symbolizer->options.notifier = &symbolizer->progress.notifier;
    symbolizer->search = search_new(&symbolizer->options);
    profile_init(&symbolizer->catalogue);
    return symbolizer;
}

static void forget_files(struct known_module *known)
{
    firmware_image_deinit(&known->firmware);
    known->firmware = (struct firmware_image){0};
    binary_deinit(&known->binary);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    for (struct map_entry *entry = NULL; (entry = map_next(&symbolizer->modules, entry));) {
        forget_files(entry->pointer);
        free(entry->pointer);
    }
    map_deinit(&symbolizer->modules);
    profile_deinit(&symbolizer->catalogue);
    search_free(symbolizer->search);
    free(symbolizer);
}

static void find_files(struct symbolizer *symbolizer, const struct profile_module *module,
                       struct known_module *known)
{
    const struct module_description *description =
        &symbolizer->catalogue.modules.items[known->number].description;
    known->warned = false;
    known->binary = (struct binary){
        .path = description->path,
        .search = symbolizer->search,
        .notifier = symbolizer->options.notifier,
        .is_vdso = description->kind == MSHOT_MODULE_VDSO,
    };
    if (known->number && module_has_file(description))
        search_module(symbolizer->search, module, &known->binary.files);
}

static struct known_module *open_module(struct symbolizer *symbolizer,
                                        const struct profile_module *module)
{
    uint32_t number = profile_module(&symbolizer->catalogue, &module->description, module->machine);
    struct map_entry *entry = map_insert(&symbolizer->modules, number);
    if (!entry->pointer) {
        struct known_module *known = entry->pointer = ALLOC(struct known_module);
        known->number = number;
        find_files(symbolizer, module, known);
    }
    return entry->pointer;
}

struct elf_file *symbolizer_module_elf(struct symbolizer *symbolizer,
                                       const struct profile_module *module)
{
    return binary_elf(&open_module(symbolizer, module)->binary);
}

/* A debug file's offsets are not those of the binary, so only the binary can convert one. */
static bool own_address(const struct binary *binary, const struct profile_module *module,
                        uint64_t address, uint64_t *own)
{
    *own = address;
    return !(module->description.flags & MSHOT_MODULE_FILE_OFFSETS) ||
           (binary->files.code && elf_file_offset_to_address(binary->files.code, address, own));
}

bool symbolizer_function_code(struct symbolizer *symbolizer, const struct profile_module *module,
                              uint64_t address, struct function_code *code)
{
    struct binary *binary = &open_module(symbolizer, module)->binary;
    uint64_t own, start, end;
    if (!own_address(binary, module, address, &own) ||
        !binary_function_range(binary, own, &start, &end))
        return false;
    *code = (struct function_code){.start = start - own + address, .end = end - own + address};
    if (binary->files.code)
        code->bytes = elf_file_bytes_at(binary->files.code, start, end - start);
    return true;
}

static struct profile_module *module_of(const struct naming *naming)
{
    return &naming->profile->modules.items[naming->number];
}

static bool shows_full_names(const struct naming *naming)
{
    return naming->symbolizer->options.full_names || naming->profile->full_names;
}

static uint32_t named_function(struct naming *naming, const char *name)
{
    struct map_entry *entry = map_insert(&naming->functions, (uintptr_t)name);
    if (!entry->value) {
        AUTO_BUFFER struct buffer shown = {0};
        binary_show_name(naming->binary, name, shows_full_names(naming), &shown);
        entry->value = profile_function(naming->profile, naming->number, buffer_text(&shown));
    }
    return (uint32_t)entry->value;
}

static const char *other_name(struct naming *naming, const char *name, uint32_t function)
{
    struct profile *profile = naming->profile;
    if (!name || !profile->keeps_both_names)
        return NULL;
    struct map_entry *entry = map_insert(&naming->other_names, (uintptr_t)name);
    if (!entry->pointer) {
        AUTO_BUFFER struct buffer shown = {0};
        binary_show_name(naming->binary, name, !shows_full_names(naming), &shown);
        entry->pointer = (void *)profile_name(profile, buffer_text(&shown), shown.size);
    }
    return entry->pointer == profile->functions.items[function].name ? NULL : entry->pointer;
}

static void set_function(struct profile *profile, uint32_t location, uint32_t function)
{
    profile_set_lines(profile, location, &(struct profile_line){.function = function}, 1);
}

/* Memory outside every variable is named by its section, as in "[libc.so.6 .got]". */
static uint32_t data_function(struct naming *naming, uint64_t address)
{
    const char *variable = binary_variable(naming->binary, address);
    if (variable)
        return named_function(naming, variable);
    const struct elf_file *file = binary_elf(naming->binary);
    const char *kind = "data";
    for (size_t i = 0; file && i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        if ((section->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
            address - section->address < section->size)
            kind = section->name;
    }
    AUTO_FREE char *name = alloc_format(
        "[%s %s]", naming->binary->is_vdso ? "vdso" : text_base_name(naming->binary->path), kind);
    return profile_function(naming->profile, naming->number, name);
}

static void name_code(struct naming *naming, uint32_t location, uint64_t address)
{
    const struct frame_chain *chain = binary_frames(naming->binary, address);
    naming->lines.count = 0;
    for (const struct source_frame *frame = chain->frames; frame < chain->frames + chain->count;
         frame++) {
        uint64_t start = address;
        if (!frame->function)
            binary_function_start(naming->binary, address, &start);
        uint32_t function = frame->function
                                ? named_function(naming, frame->function)
                                : profile_unnamed_function(naming->profile, naming->number, start);
        VEC_PUSH(&naming->lines,
                 (struct profile_line){function, frame->line, frame->file,
                                       other_name(naming, frame->function, function)});
    }
    profile_set_lines(naming->profile, location, naming->lines.items, naming->lines.count);
}

static void name_from_files(struct naming *naming, const location_list *wanted)
{
    struct profile *profile = naming->profile;
    AUTO_VEC VEC(uint64_t) addresses = {0};
    AUTO_VEC location_list code = {0};
    VEC_FOREACH(number, wanted) {
        const struct profile_location *location = &profile->locations.items[*number];
        uint64_t address;
        if (!own_address(naming->binary, module_of(naming), location->address, &address)) {
            set_function(profile, *number,
                         profile_unnamed_function(profile, naming->number, address));
        } else if (location->is_data) {
            set_function(profile, *number, data_function(naming, address));
        } else {
            VEC_PUSH(&addresses, address);
            VEC_PUSH(&code, *number);
        }
    }
    binary_look_up(naming->binary, addresses.items, addresses.count);
    binary_rest(naming->binary);
    for (size_t i = 0; i < code.count; i++)
        name_code(naming, code.items[i], addresses.items[i]);
}

static void explain(struct naming *naming, struct known_module *known)
{
    struct profile_module *module = module_of(naming);
    const struct module_files *files = &known->binary.files;
    AUTO_FREE char *names_from = advice_names_from(&known->binary);
    AUTO_FREE char *advice = advice_for_binary(&known->binary, &module->description);
    if (names_from) {
        module->origin = NAMES_LOOKED_UP;
        module->names_from = profile_text(naming->profile, names_from);
    }
    module->advice = profile_text(naming->profile, advice);

    struct notifier *notifier = naming->symbolizer->options.notifier;
    if (!known->warned && !binary_elf(&known->binary))
        notify(notifier, "no names for %s: %s, and the cache has no copy\n  %s",
               text_base_name(module->description.path),
               files->obstacle ? files->obstacle : "it is of another kernel", advice);
    else if (!known->warned && files->unchecked)
        notify(notifier,
               "cannot check that %s is what was recorded: the recording has no build ID\n"
               "  link with -Wl,--build-id",
               binary_elf(&known->binary)->path);
    known->warned = true;
}

/* While a recording goes on, another build may be copied over a file that is in use here. The
 * search then begins again, and finds the cache's copy. */
static void forget_if_rewritten(struct symbolizer *symbolizer, const struct profile_module *module)
{
    struct known_module *known = open_module(symbolizer, module);
    if (!module_files_changed(&known->binary.files))
        return;
    forget_files(known);
    find_files(symbolizer, module, known);
}

static void name_module(struct symbolizer *symbolizer, struct profile *profile, uint32_t number,
                        const location_list *wanted)
{
    struct profile_module *module = &profile->modules.items[number];
    if (number && module_has_file(&module->description)) {
        forget_if_rewritten(symbolizer, module);
        struct known_module *known = open_module(symbolizer, module);
        struct naming naming = {symbolizer, profile, number, .binary = &known->binary};
        name_from_files(&naming, wanted);
        explain(&naming, known);
        map_deinit(&naming.functions);
        map_deinit(&naming.other_names);
        VEC_FREE(&naming.lines);
        return;
    }
    if (late_map_name(profile, number, wanted->items, wanted->count) < wanted->count)
        module->advice = advice_for_fileless(module->description.kind);
    VEC_FOREACH(location, wanted) {
        const struct profile_location *unnamed = &profile->locations.items[*location];
        if (unnamed->line_count)
            continue;
        bool is_memory =
            number && (unnamed->is_data || module->description.kind == MSHOT_MODULE_MEMORY);
        set_function(profile, *location,
                     is_memory ? profile_function(profile, number, module->description.path)
                               : profile_unnamed_function(profile, number, unnamed->address));
    }
}

static void explain_stored(struct profile_module *module, const struct profile_function *function)
{
    if (module->origin == NAMES_NONE && !function->unnamed) {
        module->origin = NAMES_STORED;
        module->names_from = NAMES_FROM_RECORDING;
    }
    if (function->unnamed && !module->advice && module_has_file(&module->description) &&
        module->origin != NAMES_LOOKED_UP)
        module->advice = "for all names, give the folder of its debug file with --debug-dir";
}

/* A recording is often packed where the binaries are stripped, and read where their debug files
 * are. Its stored names are then replaced. */
static bool has_better_names(struct symbolizer *symbolizer, const struct profile *profile,
                             const struct profile_location *location)
{
    const struct profile_module *module = &profile->modules.items[location->module];
    if (!location->module || location->symbol || !module_has_file(&module->description) ||
        module->origin == NAMES_STORED_FROM_DWARF || module->origin == NAMES_LOOKED_UP)
        return false;
    const struct binary *binary = &open_module(symbolizer, module)->binary;
    uint64_t address;
    return binary->files.dwarf && own_address(binary, module, location->address, &address);
}

struct firmware_image *symbolizer_firmware_image(struct symbolizer *symbolizer,
                                                 const struct profile_module *module)
{
    struct known_module *known = open_module(symbolizer, module);
    struct elf_file *elf = binary_elf(&known->binary);
    if (elf && !known->firmware.elf) {
        struct error *error = firmware_image_init(&known->firmware, elf);
        if (error)
            notify(symbolizer->options.notifier, "the firmware's stacks are unchecked: %s",
                   error->message);
        known->is_firmware = !error;
        error_free(error);
    }
    return elf && known->is_firmware ? &known->firmware : NULL;
}

static void unwind_source(struct symbolizer *symbolizer, struct profile *profile, uint32_t number)
{
    const struct profile_source *source = &profile->sources.items[number];
    struct firmware_image *first =
        symbolizer_firmware_image(symbolizer, &profile->modules.items[source->first_module]);
    AUTO_VEC VEC(struct firmware_image *) others = {0};
    for (size_t i = 0; first && i < source->other_images.count; i++) {
        struct firmware_image *other = symbolizer_firmware_image(
            symbolizer, &profile->modules.items[source->other_images.items[i]]);
        if (!other || other == first || other->next || other->architecture != first->architecture)
            continue;
        other->module = source->other_images.items[i];
        other->next = first->next ? first->next : first;
        first->next = other;
        VEC_PUSH(&others, other);
    }
    firmware_repair_profile(profile, number, first, symbolizer->options.notifier);
    VEC_FOREACH(other, &others)
        first->next = (*other)->next = NULL;
}

void symbolizer_unwind_firmware(struct symbolizer *symbolizer, struct profile *profile)
{
    for (uint32_t i = 0; i < profile->sources.count; i++)
        if (profile->sources.items[i].run.route == MSHOT_ROUTE_FIRMWARE &&
            profile->sources.items[i].first_module)
            unwind_source(symbolizer, profile, i);
}

void symbolizer_name_profile(struct symbolizer *symbolizer, struct profile *profile)
{
    AUTO_FREE location_list *wanted = alloc_zeroed(profile->modules.count, sizeof *wanted);
    for (uint32_t i = 1; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];
        struct profile_module *module = &profile->modules.items[location->module];
        if (!location->line_count && location->symbol)
            set_function(profile, i, location->symbol);
        if (!location->line_count || has_better_names(symbolizer, profile, location))
            VEC_PUSH(&wanted[location->module], i);
        else if (location->module)
            explain_stored(module, &profile->functions.items[profile_lines(profile, i)->function]);
    }
    size_t total = 0;
    for (uint32_t i = 0; i < profile->modules.count; i++)
        total += wanted[i].count;
    progress_begin(&symbolizer->progress, total);
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        if (!wanted[i].count)
            continue;
        progress_next_part(&symbolizer->progress, wanted[i].count);
        name_module(symbolizer, profile, i, &wanted[i]);
        VEC_FREE(&wanted[i]);
    }
    progress_next_part(&symbolizer->progress, 0);
}
