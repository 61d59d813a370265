/* The names of the running kernel's functions. */
#include "sampler/assembler/kernel_names.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/cleanup.h"
#include "base/map.h"
#include "base/search.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/vec.h"

enum {
    SMALLEST_PAGE = 4096
};

struct kernel_symbol {
    uint64_t start;
    const char *name; /* NULL where code ends */
    uint32_t module, order;
};

struct kernel_names {
    const char *path;
    struct ring_module kernel;

    enum {
        NOT_BEGUN,
        READING,
        READY
    } state;
    pthread_t reader;

    /* The reader's alone until it has been joined. */
    VEC(struct kernel_symbol) symbols;
    VEC(struct ring_module *) modules;
    struct arena arena;

    struct map early; /* the addresses that were stored without a name */
    struct map used;  /* by start: a struct ring_symbol */
};

static uint32_t module_number(struct kernel_names *names, const char *name)
{
    for (size_t i = names->modules.count; i-- > 0;)
        if (strcmp(names->modules.items[i]->description.path, name) == 0)
            return (uint32_t)i;
    struct ring_module *module = arena_alloc(&names->arena, sizeof *module);
    module->description.path = arena_string(&names->arena, name);
    module->description.kind = MSHOT_MODULE_KERNEL;
    VEC_PUSH(&names->modules, module);
    return (uint32_t)names->modules.count - 1;
}

/* "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]" */
static void add_line(struct kernel_names *names, char *line)
{
    uint64_t start = strtoull(line, &line, 16);
    if (!start || strnlen(line, 4) < 4)
        return;
    bool is_code = strchr("tTwW", line[1]);
    char *rest = line + 3;
    const char *name = strsep(&rest, "\t\n"), *module = strsep(&rest, "\n");
    /* The padding before each function, and arm64's marks of code and data. */
    if (text_starts_with(name, "__pfx_") || name[0] == '$')
        return;
    is_code &= strcmp(name, "_etext") != 0 && strcmp(name, "_einittext") != 0;
    VEC_PUSH(&names->symbols, (struct kernel_symbol){
                                  start,
                                  is_code ? arena_string(&names->arena, name) : NULL,
                                  module && *module ? module_number(names, module) : 0,
                                  (uint32_t)names->symbols.count,
                              });
}

/* Of several at one address the last is used, so that is the first function in the file, which
 * lists the best name first. */
static int compare_symbols(const void *left, const void *right)
{
    const struct kernel_symbol *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return !a->name != !b->name ? COMPARE(!b->name, !a->name) : COMPARE(b->order, a->order);
}

static void *read_symbols(void *argument)
{
    struct kernel_names *names = argument;
    AUTO_FCLOSE FILE *file = names->path ? fopen(names->path, "re") : NULL;
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) > 0;)
        add_line(names, line);
    VEC_SORT(&names->symbols, compare_symbols);
    return NULL;
}

struct kernel_names *kernel_names_new(const char *path)
{
    struct kernel_names *names = ALLOC(struct kernel_names);
    names->path = path;
    names->kernel.description =
        (struct module_description){.path = "[kernel]", .kind = MSHOT_MODULE_KERNEL};
    VEC_PUSH(&names->modules, &names->kernel);
    return names;
}

/* The file gives no sizes. A function ends at the next symbol, but the last of a module, which
 * anything loaded later may follow, is trusted only to the end of its page. */
static uint64_t symbol_end(const struct kernel_names *names, size_t index)
{
    const struct kernel_symbol *symbol = &names->symbols.items[index];
    uint64_t page_end = (symbol->start | (SMALLEST_PAGE - 1)) + 1;
    if (index + 1 == names->symbols.count)
        return page_end;
    return symbol[1].module == symbol->module ? symbol[1].start : MIN_OF(symbol[1].start, page_end);
}

static struct ring_frame look_up(struct kernel_names *names, uint64_t address)
{
    size_t count = SEARCH_COUNT_UP_TO(&names->symbols, start, address);
    const struct kernel_symbol *symbol = count ? &names->symbols.items[count - 1] : NULL;
    if (!symbol || !symbol->name || address >= symbol_end(names, count - 1))
        return (struct ring_frame){&names->kernel, NULL, address};

    struct map_entry *used = map_insert(&names->used, symbol->start);
    if (!used->pointer) {
        struct ring_symbol made = {.name = symbol->name,
                                   .start = symbol->start,
                                   .size = symbol_end(names, count - 1) - symbol->start};
        used->pointer = memcpy(arena_alloc(&names->arena, sizeof made), &made, sizeof made);
    }
    return (struct ring_frame){names->modules.items[symbol->module], used->pointer, address};
}

struct ring_frame kernel_names_frame(struct kernel_names *names, uint64_t address)
{
    if (names->state == NOT_BEGUN) {
        names->state = READING;
        struct error *error = thread_start(&names->reader, read_symbols, names);
        if (error) {
            error_free(error);
            read_symbols(names);
            names->state = READY;
        }
    }
    if (names->state == READY)
        return look_up(names, address);
    map_insert(&names->early, address);
    return (struct ring_frame){&names->kernel, NULL, address};
}

struct error *kernel_names_catch_up(struct kernel_names *names, struct ring_writer *writer,
                                    bool wait)
{
    if (names->state != READING ||
        (wait ? pthread_join : pthread_tryjoin_np)(names->reader, NULL) != 0)
        return NULL;
    names->state = READY;

    CLEANUP(map_deinit) struct map stored = {0};
    for (struct map_entry *entry = NULL; (entry = map_next(&names->early, entry));) {
        const struct ring_symbol *symbol = look_up(names, entry->key).symbol;
        if (symbol && !map_insert(&stored, symbol->start)->value++)
            TRY(ring_writer_add_symbol(writer, &names->kernel, symbol));
    }
    return NULL;
}

bool kernel_names_are_hidden(const struct kernel_names *names)
{
    return names->state == READY && !names->symbols.count;
}

void kernel_names_free(struct kernel_names *names)
{
    if (!names)
        return;
    if (names->state == READING)
        pthread_join(names->reader, NULL);
    VEC_FREE(&names->symbols);
    VEC_FREE(&names->modules);
    arena_deinit(&names->arena);
    map_deinit(&names->early);
    map_deinit(&names->used);
    free(names);
}
