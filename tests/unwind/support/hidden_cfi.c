/* Compares the rules that are derived from a library's instructions with those of its CFI. */
#include "tests/unwind/support/hidden_cfi.h"

#include <inttypes.h>
#include <limits.h>

#include "unwind/freestanding/derive/code.h"
#include "unwind/freestanding/rules/compile.h"
#include "unwind/freestanding/rules/without_cfi.h"

static int64_t bytes_from_cfa(const struct unwind_rule *rule, int8_t slot)
{
    bool from_base = rule->base & UNWIND_RULE_SLOTS_FROM_BASE && rule->kind == UNWIND_RULE_OFFSET;
    return slot * 8 - (from_base ? rule->offset : 0);
}

/* Between saving a register and changing it, and after restoring it, either place has its value.
 * But CFI may also describe a push only some instructions later. */
static bool slots_agree(const struct unwind_rule *ours, int8_t our_slot,
                        const struct unwind_rule *cfi, int8_t cfi_slot)
{
    return our_slot == UNWIND_SLOT_UNCHANGED || cfi_slot == UNWIND_SLOT_UNCHANGED ||
           bytes_from_cfa(ours, our_slot) == bytes_from_cfa(cfi, cfi_slot);
}

static void compare_at(const struct unwind_module *module, uint64_t pc, bool is_return,
                       struct hidden_cfi_tally *tally, FILE *differences)
{
    struct unwind_rule cfi = unwind_compile(module, pc - is_return);
    if (cfi.kind != UNWIND_RULE_OFFSET && cfi.kind != UNWIND_RULE_INDIRECT)
        return;
    struct unwind_cache_entry entries[UNWIND_CACHE_WAYS] = {{0}};
    struct unwind_rule ours =
        unwind_rule_without_cfi(&(struct unwind_cache){entries, 0}, module, pc, !is_return);
    ours.kind &= ~UNWIND_RULE_DERIVED;
    tally->tried++;
    if (ours.kind == UNWIND_RULE_NO_CFI || ours.kind == UNWIND_RULE_FAIL ||
        ours.fp_slot == UNWIND_SLOT_LOST || ours.extra_slot == UNWIND_SLOT_LOST)
        return;
    tally->solved++;
    if (ours.kind != UNWIND_RULE_ROOT &&
        (ours.kind != cfi.kind || (ours.base ^ cfi.base) & UNWIND_RULE_BASE_MASK)) {
        tally->other_base++;
        return;
    }
    if (ours.kind == cfi.kind && ours.offset == cfi.offset &&
        slots_agree(&ours, ours.fp_slot, &cfi, cfi.fp_slot) &&
        slots_agree(&ours, ours.extra_slot, &cfi, cfi.extra_slot))
        return;
    tally->different++;
    if (differences)
        fprintf(differences, "%" PRIx64 "%s: CFA %d, slots %d and %d; by the CFI %d, %d and %d\n",
                pc, is_return ? " (return)" : "", ours.offset, ours.fp_slot, ours.extra_slot,
                cfi.offset, cfi.fp_slot, cfi.extra_slot);
}

/* Some assembly has CFI that says nothing: one row, though the function begins with a push. */
static bool is_refuted(struct code *code, const struct cfi_function *function)
{
    struct instruction first;
    code_decode(code, function->start, &first);
    struct cfi_rows rows;
    cfi_rows_init(&rows, code->reader.module, function);
    return first.operation_count == 2 && first.operations->kind == OPERATION_STORE &&
           first.operations->second == code->architecture->sp && cfi_rows_next(&rows) &&
           !cfi_rows_next(&rows);
}

struct hidden_cfi_tally hidden_cfi_compare(const struct unwind_module *module, unsigned step,
                                           FILE *differences)
{
    struct code code = {.reader = code_reader_of_module(module),
                        .architecture = unwind_architecture_of(module->machine),
                        .budget = INT_MAX};
    struct hidden_cfi_tally tally = {0};
    struct cfi_function function;
    unsigned count = 0;
    for (uint64_t cursor = 0; cfi_next_function(module, &cursor, &function);) {
        if (count++ % step)
            continue;
        if (is_refuted(&code, &function)) {
            tally.refuted++;
            continue;
        }
        struct instruction instruction;
        for (uint64_t pc = function.start; pc < function.end; pc += instruction.size) {
            code_decode(&code, pc, &instruction);
            if (!instruction.is_padding)
                compare_at(module, pc, false, &tally, differences);
            if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_INDIRECT_CALL)
                compare_at(module, pc + instruction.size, true, &tally, differences);
        }
    }
    return tally;
}
