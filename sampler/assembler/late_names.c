/* Addresses of generated code that were stored without a name, and the names that came later. */
#include "sampler/assembler/late_names.h"

#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "formats/jit/code_map.h"

enum {
    MAX_ADDRESSES = 1 << 18
};

/* Code may run for a moment before its runtime has logged it. */
#define LOGGING_DELAY_NS (10 * NS_PER_MS)

/* The `details` of an address. Texts are interned, and so equal if their pointers are. */
struct wanted {
    uint64_t first_ns, last_ns;
    const char *name, *file;
    uint32_t line;
    bool is_ambiguous;
};

#define FOREACH_FROM(entry, late, address)                                                         \
    for (struct jit_function *entry = function_tree_next(&(late)->addresses, address); entry;      \
         entry = function_tree_next(&(late)->addresses, entry->symbol.start + 1))

void late_names_want(struct late_names *late, uint64_t address, uint64_t time_ns)
{
    struct jit_function *entry = function_tree_find(&late->addresses, address);
    if (!entry && (late->count == MAX_ADDRESSES || address == UINT64_MAX))
        return;
    if (!entry) {
        late->count++;
        entry = function_tree_put(&late->addresses, address, 1, "", 0);
        entry->details = ALLOC(struct wanted);
        ((struct wanted *)entry->details)->first_ns = time_ns;
    }
    struct wanted *wanted = entry->details;
    wanted->first_ns = MIN_OF(wanted->first_ns, time_ns);
    wanted->last_ns = MAX_OF(wanted->last_ns, time_ns);
}

static const char *keep(struct late_names *late, const char *text)
{
    return text ? string_set_add(&late->texts, text, strlen(text)) : NULL;
}

static void give(struct late_names *late, struct wanted *wanted, const struct ring_symbol *symbol)
{
    wanted->name = keep(late, symbol->name);
    wanted->file = keep(late, symbol->file);
    wanted->line = symbol->line;
}

static void offer(struct late_names *late, struct wanted *wanted, const struct ring_symbol *symbol,
                  uint64_t since_ns)
{
    if (since_ns <= wanted->first_ns + (wanted->name ? 0 : LOGGING_DELAY_NS)) {
        give(late, wanted, symbol);
    } else if (since_ns <= wanted->last_ns) {
        wanted->is_ambiguous |= !wanted->name || strcmp(wanted->name, symbol->name) != 0;
        wanted->line = wanted->line == symbol->line ? wanted->line : 0;
    }
}

void late_names_from_jitdump(struct late_names *late, int fd)
{
    CLEANUP(code_map_deinit) struct code_map map = {.dump.fd = fd};
    uint64_t now_ns = units_now_ns();
    for (struct jit_function *placed; (placed = code_map_advance(&map, UINT64_MAX, now_ns));) {
        FOREACH_FROM(entry, late, placed->symbol.start) {
            if (entry->symbol.start - placed->symbol.start >= placed->symbol.size)
                break;
            offer(late, entry->details, code_symbol_at(placed, entry->symbol.start),
                  ((struct code_details *)placed->details)->since_ns);
        }
    }
}

void late_names_from_map(struct late_names *late, const struct function_tree *functions)
{
    FOREACH_FROM(entry, late, 0) {
        struct wanted *wanted = entry->details;
        const struct jit_function *function = function_tree_find(functions, entry->symbol.start);
        if (function && !wanted->name)
            give(late, wanted, &function->symbol);
    }
}

/* Neighbours with one name and line are stored as one symbol, so no two symbols overlap. */
struct error *late_names_store(const struct late_names *late, struct ring_writer *writer,
                               struct ring_module *module, bool *any)
{
    struct ring_symbol run = {0};
    FOREACH_FROM(entry, late, 0) {
        const struct wanted *wanted = entry->details;
        struct ring_symbol next = {.name = wanted->is_ambiguous ? NULL : wanted->name,
                                   .start = entry->symbol.start,
                                   .size = 1,
                                   .file = wanted->file,
                                   .line = wanted->line};
        if (next.name == run.name && next.file == run.file && next.line == run.line) {
            run.size = next.start + 1 - run.start;
            continue;
        }
        TRY(run.name ? ring_writer_add_symbol(writer, module, &run) : NULL);
        run = next;
        *any |= run.name != NULL;
    }
    return run.name ? ring_writer_add_symbol(writer, module, &run) : NULL;
}

void late_names_deinit(struct late_names *late)
{
    function_tree_deinit(&late->addresses);
    string_set_deinit(&late->texts);
}
