/* The functions that a file like /proc/kallsyms lists. */
#include "sampler/assembler/kernel_symbols.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/search.h"
#include "base/text.h"

enum {
    SMALLEST_PAGE = 4096
};

static uint32_t module_number(struct kernel_symbols *table, const char *name)
{
    for (size_t i = table->modules.count; i-- > 0;)
        if (strcmp(table->modules.items[i], name) == 0)
            return (uint32_t)i;
    VEC_PUSH(&table->modules, arena_string(&table->arena, name));
    return (uint32_t)table->modules.count - 1;
}

/* "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]" */
static void add_line(struct kernel_symbols *own, struct kernel_symbols *loaded, char *line)
{
    uint64_t start = strtoull(line, &line, 16);
    if (!start || strnlen(line, 4) < 4)
        return;
    bool is_code = strchr("tTwW", line[1]);
    char *rest = line + 3;
    const char *name = strsep(&rest, "\t\n"), *module = strsep(&rest, "\n");
    struct kernel_symbols *table = module && *module ? loaded : own;
    /* The padding before each function, and arm64's marks of code and data. */
    if (!table || text_starts_with(name, "__pfx_") || name[0] == '$')
        return;
    is_code &= strcmp(name, "_etext") != 0 && strcmp(name, "_einittext") != 0;
    /* With aliases left out, the kernel's own part is in order as it comes. */
    if (table->symbols.count && VEC_LAST(&table->symbols).start == start) {
        if (VEC_LAST(&table->symbols).name || !is_code)
            return;
        table->symbols.count--;
    }
    VEC_PUSH(&table->symbols,
             (struct kernel_symbol){start, is_code ? (uint32_t)table->names.size + 1 : 0,
                                    module_number(table, module ? module : "")});
    if (is_code)
        buffer_append(&table->names, name, strlen(name) + 1);
}

/* Of several at one address the last is used, so that is the first function in the file, which
 * lists the best name first. */
static int compare_symbols(const void *left, const void *right)
{
    const struct kernel_symbol *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return !a->name != !b->name ? COMPARE(!b->name, !a->name) : COMPARE(b->name, a->name);
}

/* qsort takes as much memory again, and malloc may keep it. */
static void put_in_order(struct kernel_symbols *table)
{
    for (size_t i = 1; i < table->symbols.count; i++) {
        if (table->symbols.items[i - 1].start > table->symbols.items[i].start) {
            VEC_SORT(&table->symbols, compare_symbols);
            return;
        }
    }
}

void kernel_symbols_read(const char *path, struct kernel_symbols *own,
                         struct kernel_symbols *loaded)
{
    AUTO_FCLOSE FILE *file = path ? fopen(path, "re") : NULL;
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) > 0;)
        add_line(own, loaded, line);
    if (own)
        put_in_order(own);
    put_in_order(loaded);
}

/* The file gives no sizes. A function ends at the next symbol, but the last of a module, which
 * anything loaded later may follow, is trusted only to the end of its page. */
static uint64_t symbol_end(const struct kernel_symbols *table, size_t index)
{
    const struct kernel_symbol *symbol = &table->symbols.items[index];
    uint64_t page_end = (symbol->start | (SMALLEST_PAGE - 1)) + 1;
    if (index + 1 == table->symbols.count)
        return page_end;
    return symbol[1].module == symbol->module ? symbol[1].start : MIN_OF(symbol[1].start, page_end);
}

struct kernel_function kernel_symbols_find(const struct kernel_symbols *table, uint64_t address)
{
    size_t count = SEARCH_COUNT_UP_TO(&table->symbols, start, address);
    if (!count || address >= symbol_end(table, count - 1))
        return (struct kernel_function){0};
    const struct kernel_symbol *symbol = &table->symbols.items[count - 1];
    const char *name = symbol->name ? (const char *)table->names.data + symbol->name - 1 : NULL;
    return (struct kernel_function){name, table->modules.items[symbol->module], symbol->start,
                                    symbol_end(table, count - 1)};
}

void kernel_symbols_deinit(struct kernel_symbols *table)
{
    VEC_FREE(&table->symbols);
    VEC_FREE(&table->modules);
    buffer_deinit(&table->names);
    arena_deinit(&table->arena);
    *table = (struct kernel_symbols){0};
}
