/* What runtimes write: the input is a jitdump, and also a perf map. */
#include <string.h>

#include "formats/jit/code_map.h"
#include "formats/jit/perf_map.h"
#include "formats/jit/process.h"
#include "formats/jit/tiers.h"
#include "tests/fuzz/target.h"

static void read_symbol(const struct ring_symbol *symbol, uint64_t address)
{
    struct jit_process process;
    FUZZ_REQUIRE(address - symbol->start < symbol->size);
    free(jit_name_without_tier(symbol->name));
    jit_process_parse(symbol->file ? symbol->file : symbol->name, &process);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(perf_map_deinit) struct perf_map map = {.fd = file_holding(data, size)};
    perf_map_read_new(&map);
    perf_map_read_all(&map);
    for (const struct jit_function *function = function_tree_next(&map.functions, 0); function;
         function = function_tree_next(&map.functions, function->symbol.start + 1))
        read_symbol(&function->symbol, function->symbol.start);

    CLEANUP(code_map_deinit) struct code_map code = {.dump.fd = map.fd};
    for (struct jit_function *placed; (placed = code_map_advance(&code, UINT64_MAX, 0));) {
        uint64_t first = placed->symbol.start, last = first + placed->symbol.size - 1;
        read_symbol(code_symbol_at(placed, first), first);
        read_symbol(code_symbol_at(placed, last), last);
    }
    return 0;
}
