/* The names of the running kernel's functions. */
#include "sampler/assembler/kernel_names.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/units.h"
#include "sampler/assembler/kernel_symbols.h"

#define CHECK_INTERVAL_NS NS_PER_SECOND
#define MAX_LIST_BYTES    ((size_t)16 << 20)

/* No list tells of new BPF programs, and some code never gets a name. So an unknown address is
 * reason to read the symbols again, but ever more seldom. */
#define FIRST_PAUSE_NS   (2 * NS_PER_SECOND)
#define LONGEST_PAUSE_NS (600 * NS_PER_SECOND)

struct kernel_names {
    const char *path;
    struct ring_module kernel;
    bool has_begun, is_reading, has_own;
    pthread_t reader;

    /* `own` is the reader's alone until `has_own`, and `fresh` while it reads. */
    struct kernel_symbols own, loaded, fresh;

    char *module_list; /* as it was before the last reading */
    uint64_t checked_ns, retry_ns, pause_ns;

    struct map early; /* the addresses that were stored without a name, and may yet get one */

    /* What frames refer to, which outlives the symbols. */
    struct map used; /* by start: a struct ring_symbol */
    VEC(struct ring_module *) modules;
    struct arena arena;
};

struct kernel_names *kernel_names_new(const char *path)
{
    struct kernel_names *names = ALLOC(struct kernel_names);
    names->path = path;
    names->kernel.description =
        (struct module_description){.path = "[kernel]", .kind = MSHOT_MODULE_KERNEL};
    return names;
}

/* Of each line, "NAME SIZE USES USERS STATE ADDRESS", the parts that change only by loading. */
static char *read_module_list(const char *symbols)
{
    AUTO_BUFFER struct buffer text = {0};
    struct buffer list = {0};
    if (symbols) {
        AUTO_FREE char *path =
            alloc_format("%.*smodules", (int)(text_base_name(symbols) - symbols), symbols);
        error_free(file_read(path, MAX_LIST_BYTES, &text));
    }
    AUTO_FREE char *lines = buffer_take(&text);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        const char *address = strstr(line, " 0x");
        if (address)
            buffer_format(&list, "%.*s%s\n", (int)strcspn(line, " "), line, address);
    }
    return buffer_take(&list);
}

static void *read_symbols(void *argument)
{
    struct kernel_names *names = argument;
    kernel_symbols_read(names->path, names->has_own ? NULL : &names->own, &names->fresh);
    return NULL;
}

static void end_reading(struct kernel_names *names)
{
    kernel_symbols_deinit(&names->loaded);
    names->loaded = names->fresh;
    names->fresh = (struct kernel_symbols){0};
    names->is_reading = false;
    names->has_own = true;
}

static void begin_reading(struct kernel_names *names, uint64_t now_ns)
{
    names->pause_ns = MIN_OF(MAX_OF(FIRST_PAUSE_NS, names->pause_ns * 2), LONGEST_PAUSE_NS);
    names->retry_ns = now_ns + names->pause_ns;
    names->has_begun = names->is_reading = true;
    struct error *error = thread_start(&names->reader, read_symbols, names);
    if (error) {
        error_free(error);
        read_symbols(names);
        end_reading(names);
    }
}

/* Reads the symbols if that was never done, or if they may have changed. */
static void check(struct kernel_names *names, bool is_last)
{
    uint64_t now_ns = units_now_ns();
    if (names->is_reading || kernel_names_are_hidden(names) ||
        (names->has_begun && !is_last && now_ns < names->checked_ns + CHECK_INTERVAL_NS))
        return;
    names->checked_ns = now_ns;
    AUTO_FREE char *before = names->module_list;
    names->module_list = read_module_list(names->path);
    if (!before || strcmp(before, names->module_list) != 0) {
        /* A new module may lie where an old one did. */
        kernel_symbols_deinit(&names->loaded);
        begin_reading(names, now_ns);
    } else if (names->early.count && !is_last && now_ns >= names->retry_ns) {
        begin_reading(names, now_ns);
    } else {
        map_deinit(&names->early);
    }
}

static struct ring_module *module_of(struct kernel_names *names, const char *name)
{
    if (!*name)
        return &names->kernel;
    VEC_FOREACH(module, &names->modules)
        if (strcmp((*module)->description.path, name) == 0)
            return *module;
    struct ring_module *module = arena_alloc(&names->arena, sizeof *module);
    module->description.path = arena_string(&names->arena, name);
    module->description.kind = MSHOT_MODULE_KERNEL;
    VEC_PUSH(&names->modules, module);
    return module;
}

static struct ring_frame frame_in(struct kernel_names *names, struct kernel_function function,
                                  uint64_t address)
{
    if (!function.name)
        return (struct ring_frame){&names->kernel, NULL, address};
    struct map_entry *used = map_insert(&names->used, function.start);
    struct ring_symbol *symbol = used->pointer;
    uint64_t size = function.end - function.start;
    if (!symbol ||
        (*function.module && (symbol->size != size || strcmp(symbol->name, function.name) != 0))) {
        used->pointer = symbol = arena_alloc(&names->arena, sizeof *symbol);
        *symbol = (struct ring_symbol){.name = arena_string(&names->arena, function.name),
                                       .start = function.start,
                                       .size = size};
    }
    return (struct ring_frame){module_of(names, function.module), symbol, address};
}

static struct kernel_function find_own(const struct kernel_names *names, uint64_t address)
{
    return names->has_own ? kernel_symbols_find(&names->own, address) : (struct kernel_function){0};
}

struct ring_frame kernel_names_frame(struct kernel_names *names, uint64_t address)
{
    struct kernel_function function = find_own(names, address);
    if (!function.name) {
        check(names, false);
        function = kernel_symbols_find(&names->loaded, address);
    }
    if (!function.name && !kernel_names_are_hidden(names))
        map_insert(&names->early, address);
    return frame_in(names, function, address);
}

static struct error *store_late_names(struct kernel_names *names, struct ring_writer *writer,
                                      bool wait)
{
    if (!names->is_reading || (wait ? pthread_join : pthread_tryjoin_np)(names->reader, NULL) != 0)
        return NULL;
    end_reading(names);

    CLEANUP(map_deinit) struct map stored = {0};
    for (struct map_entry *entry = NULL; (entry = map_next(&names->early, entry));) {
        struct kernel_function function = find_own(names, entry->key);
        if (!function.name)
            function = kernel_symbols_find(&names->loaded, entry->key);
        const struct ring_symbol *symbol = frame_in(names, function, entry->key).symbol;
        if (symbol && !map_insert(&stored, symbol->start)->value++)
            TRY(ring_writer_add_symbol(writer, &names->kernel, symbol));
    }
    /* A module that was loaded during the reading is not among the symbols yet. */
    AUTO_FREE char *list = read_module_list(names->path);
    if (strcmp(list, names->module_list) == 0)
        map_deinit(&names->early);
    return NULL;
}

struct error *kernel_names_catch_up(struct kernel_names *names, struct ring_writer *writer,
                                    bool wait)
{
    TRY(store_late_names(names, writer, wait));
    if (names->early.count)
        check(names, wait);
    return wait ? store_late_names(names, writer, true) : NULL;
}

bool kernel_names_are_hidden(const struct kernel_names *names)
{
    return names->has_own && !names->own.symbols.count;
}

void kernel_names_free(struct kernel_names *names)
{
    if (!names)
        return;
    if (names->is_reading)
        pthread_join(names->reader, NULL);
    kernel_symbols_deinit(&names->own);
    kernel_symbols_deinit(&names->loaded);
    kernel_symbols_deinit(&names->fresh);
    free(names->module_list);
    VEC_FREE(&names->modules);
    arena_deinit(&names->arena);
    map_deinit(&names->early);
    map_deinit(&names->used);
    free(names);
}
