/* One build of one module: joins what its symbols, its DWARF and its unwind tables say. */
#include "symbolizer/binary.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/search.h"
#include "base/text.h"
#include "symbolizer/dwarf/session.h"
#include "symbolizer/names/demangle.h"
#include "symbolizer/names/languages.h"
#include "symbolizer/symbols/go.h"
#include "symbolizer/symbols/minidebug.h"
#include "symbolizer/symbols/stubs.h"
#include "unwind/freestanding/cfi/cfi.h"
#include "unwind/freestanding/derive/derive.h"

#define GO_ASSEMBLY_SUFFIX ".abi0"

void binary_deinit(struct binary *binary)
{
    dwarf_session_free(binary->dwarf);
    symbol_table_deinit(&binary->functions);
    symbol_table_deinit(&binary->stubs);
    symbol_table_deinit(&binary->variables);
    unwind_file_deinit(&binary->unwind);
    VEC_FREE(&binary->derived);
    elf_file_close(binary->minidebug);
    module_files_deinit(&binary->files);
    map_deinit(&binary->chains);
    arena_deinit(&binary->arena);
    free(binary->trouble);
}

struct elf_file *binary_elf(const struct binary *binary)
{
    const struct module_files *files = &binary->files;
    return files->code ? files->code : files->dwarf ? files->dwarf : files->symbols;
}

/* A module gets one warning, however much is wrong with it. Frees `error`, which may be NULL. */
static void warn(struct binary *binary, struct error *error)
{
    if (error && !binary->trouble) {
        binary->trouble = alloc_format("%s%s%s", error->message, error->hint ? "; " : "",
                                       error->hint ? error->hint : "");
        notify(binary->notifier, "%s lacks some names or lines: %s%s%s", binary->path,
               error->message, error->hint ? "\n  " : "", error->hint ? error->hint : "");
    }
    error_free(error);
}

static const struct unwind_module *unwind_tables(struct binary *binary)
{
    const struct elf_file *file = binary_elf(binary);
    if (!binary->unwind_read && file && file->image)
        unwind_file_init(&binary->unwind, file->image, file->file_bytes);
    binary->unwind_read = true;
    return &binary->unwind.module;
}

/* Returns whether there were any. */
static bool add_symbols(struct binary *binary, struct elf_file *file, uint32_t type,
                        enum symbol_kind kind)
{
    struct symbol_table *table = kind == SYMBOLS_OF_CODE ? &binary->functions : &binary->variables;
    size_t before = table->symbols.count;
    if (file)
        warn(binary, error_wrap(symbol_table_add_elf(table, file, type, kind), "%s is damaged",
                                file->path));
    return table->symbols.count > before;
}

static void read_all_symbols(struct binary *binary)
{
    struct elf_file *code = binary->files.code;
    binary->symbols_from = code;
    binary->has_all_symbols = true;
    if (add_symbols(binary, binary->files.symbols, SHT_SYMTAB, SYMBOLS_OF_CODE)) {
        binary->symbols_kind = "the symbol table";
        binary->symbols_from = binary->files.symbols;
        return;
    }
    if (code)
        warn(binary,
             error_wrap(minidebug_open(code, &binary->minidebug), "%s is damaged", code->path));
    if (add_symbols(binary, binary->minidebug, SHT_SYMTAB, SYMBOLS_OF_CODE))
        binary->symbols_kind = "MiniDebugInfo";
    else if (code && go_add_functions(&binary->functions, code))
        binary->symbols_kind = "Go's function table";
    else
        binary->has_all_symbols = false;
}

static void check_files(struct binary *binary)
{
    const struct module_files *files = &binary->files;
    if (files->code && files->code->sections_damaged)
        warn(binary, error_new("%s is damaged: its section headers are cut", files->code->path));
    if (files->stale_debug && !files->dwarf)
        warn(binary, error_hint(error_new("%s is of another build, or damaged", files->stale_debug),
                                "give the folder of the right debug file with --debug-dir"));
    if (files->lacks_supplement)
        warn(binary,
             error_hint(error_new("the file that dwz split from %s is missing", files->dwarf->path),
                        "give its folder with --debug-dir"));
}

static void read_functions(struct binary *binary)
{
    if (binary->functions_read)
        return;
    binary->functions_read = true;
    binary->is_go = binary_elf(binary) && elf_file_section(binary_elf(binary), ".go.buildinfo");
    check_files(binary);
    read_all_symbols(binary);

    struct elf_file *code = binary->files.code;
    if (add_symbols(binary, code, SHT_DYNSYM, SYMBOLS_OF_CODE) && !binary->symbols_kind)
        binary->symbols_kind = "the exported symbols";
    symbol_table_sort(&binary->functions);
    VEC_FOREACH(symbol, &binary->functions.symbols)
        binary->is_ada |= symbol->binding == STB_GLOBAL && strcmp(symbol->name, "adainit") == 0;
}

/* Stubs are named only once an address has no symbol: it means reading every relocation. */
static void read_stubs(struct binary *binary)
{
    struct elf_file *code = binary->files.code;
    binary->stubs_read = true;
    if (!code)
        return;
    if (binary->is_vdso)
        stubs_name_vdso_bodies(&binary->stubs, &binary->functions, code, unwind_tables(binary));
    stubs_name_plt(&binary->stubs, &binary->functions, code);
    symbol_table_sort(&binary->stubs);
}

static const struct symbol *find_sized(struct binary *binary, uint64_t address)
{
    read_functions(binary);
    const struct symbol *symbol = symbol_table_find(&binary->functions, address);
    if (symbol)
        return symbol;
    if (!binary->stubs_read)
        read_stubs(binary);
    return symbol_table_find(&binary->stubs, address);
}

/* A label reaches as far as the unwind entry that holds it, and never into another. */
static const struct symbol *find_symbol(struct binary *binary, uint64_t address)
{
    const struct symbol *symbol = find_sized(binary, address);
    if (symbol || !binary->functions.labels.ranges.count)
        return symbol;
    struct cfi_function function;
    bool has_entry = cfi_find_function(unwind_tables(binary), address, &function);
    symbol = symbol_table_find_label(&binary->functions, address);
    if (!has_entry || (symbol && symbol->start >= function.start))
        return symbol;
    symbol = symbol_table_find_label(&binary->functions, function.start);
    return symbol && symbol->start == function.start ? symbol : NULL;
}

bool binary_function_range(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
    const struct symbol *symbol = find_sized(binary, address);
    struct cfi_function function;
    if (symbol)
        function = (struct cfi_function){.start = symbol->start, .end = symbol->end};
    else if (!cfi_find_function(unwind_tables(binary), address, &function))
        return false;
    *start = function.start;
    *end = function.end;
    return true;
}

/* Each answer takes a sweep through the code, and holds for all that lies between it and the
 * address that was asked about. So the highest address that gives the same is sought, and both are
 * kept. */
static struct derived_function derive_function(const struct unwind_module *module, uint64_t address)
{
    enum {
        FIRST_STEP = 64
    };
    struct derived_function found = {unwind_derive_function_start(module, address), address};
    for (uint64_t step = FIRST_STEP;
         found.start && unwind_derive_function_start(module, address + step) == found.start;
         step *= 2)
        found.last = address + step;
    return found;
}

bool binary_function_start(struct binary *binary, uint64_t address, uint64_t *start)
{
    uint64_t end;
    if (binary_function_range(binary, address, start, &end))
        return true;
    size_t above = SEARCH_COUNT_UP_TO(&binary->derived, start, address);
    if (above && address <= binary->derived.items[above - 1].last) {
        *start = binary->derived.items[above - 1].start;
        return true;
    }
    struct derived_function found = derive_function(unwind_tables(binary), address);
    /* It cannot begin in a function that is known otherwise, and has ended. */
    uint64_t other;
    if (!found.start || binary_function_range(binary, found.start, &other, &end))
        return false;
    above = SEARCH_COUNT_UP_TO(&binary->derived, start, found.start);
    VEC_PUSH(&binary->derived, found);
    struct derived_function *items = binary->derived.items;
    memmove(items + above + 1, items + above, (binary->derived.count - 1 - above) * sizeof *items);
    items[above] = found;
    *start = found.start;
    return true;
}

const char *binary_variable(struct binary *binary, uint64_t address)
{
    if (!binary->variables_read) {
        binary->variables_read = true;
        add_symbols(binary, binary->files.symbols, SHT_SYMTAB, SYMBOLS_OF_DATA);
        add_symbols(binary, binary->files.code, SHT_DYNSYM, SYMBOLS_OF_DATA);
        symbol_table_sort(&binary->variables);
    }
    const struct symbol *symbol = symbol_table_find(&binary->variables, address);
    return symbol ? symbol->name : NULL;
}

/* Where the linker folded equal functions into one, DWARF's name is the one that fits the lines.
 * But a symbol is what callers write, and it has the parameters of a static C++ function. */
static const char *better_name(const char *described, const struct symbol *symbol)
{
    if (!symbol || !described)
        return symbol ? symbol->name : described;
    if (name_is_mangled(described))
        return described;
    return symbol->is_label && !name_is_mangled(symbol->name) ? described : symbol->name;
}

static void keep_chain(struct binary *binary, uint64_t address, struct frame_chain found)
{
    struct frame_chain *chain = map_pointer(&binary->chains, address);
    binary->used_dwarf |= found.count != 0;
    *chain = found.count
                 ? found
                 : (struct frame_chain){arena_alloc(&binary->arena, sizeof *found.frames), 1};
    struct source_frame *outermost = &chain->frames[chain->count - 1];
    outermost->function = better_name(outermost->function, find_symbol(binary, address));
}

static void ask_dwarf(struct binary *binary, struct dwarf_question *questions, size_t count)
{
    if (!binary->dwarf_opened && binary->files.dwarf) {
        const struct symbol *first = symbol_table_find(&binary->functions, 0);
        struct dwarf_source source = {binary->path, &binary->files, binary->search,
                                      first ? first->end : 0};
        warn(binary, dwarf_session_new(&source, &binary->dwarf));
    }
    binary->dwarf_opened = true;
    if (binary->dwarf)
        warn(binary, dwarf_session_ask(binary->dwarf, questions, count, binary->notifier));
}

void binary_look_up(struct binary *binary, const uint64_t *addresses, size_t count)
{
    AUTO_VEC VEC(struct dwarf_question) questions = {0};
    read_functions(binary);
    for (size_t i = 0; i < count; i++) {
        struct map_entry *entry = map_insert(&binary->chains, addresses[i]);
        if (entry->pointer)
            continue;
        entry->pointer = arena_alloc(&binary->arena, sizeof(struct frame_chain));
        bool in_function =
            !binary->has_all_symbols || symbol_table_find(&binary->functions, addresses[i]);
        VEC_PUSH(&questions,
                 (struct dwarf_question){.address = addresses[i], .in_function = in_function});
    }
    if (questions.count)
        ask_dwarf(binary, questions.items, questions.count);
    VEC_FOREACH(question, &questions)
        keep_chain(binary, question->address, question->answer);
}

/* Go's names are not mangled, and "main.cold" is a function there, not a part of one. */
void binary_show_name(const struct binary *binary, const char *name, bool full, struct buffer *out)
{
    if (binary->is_ada && name_demangle_ada(out, name))
        return;
    if (!binary->is_go || name_is_mangled(name))
        name_demangle(out, name, full);
    else
        buffer_append(out, name,
                      strlen(name) - (text_ends_with(name, GO_ASSEMBLY_SUFFIX)
                                          ? strlen(GO_ASSEMBLY_SUFFIX)
                                          : 0));
}

void binary_rest(struct binary *binary)
{
    if (binary->dwarf)
        dwarf_session_rest(binary->dwarf);
}

const struct frame_chain *binary_frames(const struct binary *binary, uint64_t address)
{
    return map_pointer(&binary->chains, address);
}
