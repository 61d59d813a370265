/* Where a Go program's stacks begin, and where its runtime moves from one to another. */
#include "unwind/hosted/go_landmarks.h"

#include <string.h>

#include "base/vec.h"
#include "unwind/freestanding/derive/code.h"
#include "unwind/freestanding/rules/compile.h"
#include "unwind/freestanding/rules/left_stack.h"

enum {
    SP = UNWIND_X86_64_SP,
    FP = UNWIND_X86_64_FP,
    WORD = 8,
    /* Those that move are some dozens of short functions, unless the table is damaged. */
    BUDGET = 100000,
    MAX_ROWS = 256,
};

struct finder {
    struct code code;
    const struct go_table *table;
    struct go_function function;
    VEC(struct unwind_landmark) landmarks;
};

static bool is_named(const struct go_function *function, const char *wanted)
{
    struct cursor name = function->name;
    return cursor_match(&name, wanted, strlen(wanted) + 1);
}

static struct code code_of(const struct unwind_module *module)
{
    return (struct code){.reader = code_reader_of_module(module),
                         .architecture = unwind_architecture_of(module->machine),
                         .budget = BUDGET};
}

/* It is pushed since Go 1.21. Before, it was stored just after the frame had been made. */
uint64_t go_find_saved_fp(const struct unwind_module *module, const struct go_table *table,
                          const struct go_function *function)
{
    enum {
        PUSH_RBP = 0x55
    };
    struct go_frame_row row = go_frame_rows(function);
    while (row.size <= 0)
        if (module->machine != UNWIND_X86_64 || !go_frame_row_next(table, &row))
            return UINT64_MAX;
    struct code code = code_of(module);
    uint8_t before;
    code_read(&code.reader, row.start - 1, &before, 1);
    if (row.size == WORD && before == PUSH_RBP)
        return row.start;
    struct instruction first;
    code_decode(&code, row.start, &first);
    const struct operation *store = first.operations;
    bool saves = first.operation_count == 1 && store->kind == OPERATION_STORE &&
                 store->first == FP && store->second == SP && store->constant == row.size - WORD;
    return saves ? row.start + first.size : UINT64_MAX;
}

static void add(struct finder *finder, uint64_t start, uint64_t end, struct unwind_rule rule)
{
    VEC_PUSH(&finder->landmarks,
             (struct unwind_landmark){start, MIN_OF(end, finder->function.end), rule});
}

static int32_t frame_size_at(const struct finder *finder, uint64_t address)
{
    struct go_frame_row row = go_frame_rows(&finder->function);
    for (int i = 0; i < MAX_ROWS && go_frame_row_next(finder->table, &row); i++)
        if (address < row.end)
            return row.size;
    return -1;
}

static bool writes(const struct instruction *instruction, unsigned number)
{
    for (unsigned i = 0; i < instruction->operation_count; i++)
        if (instruction->operations[i].kind != OPERATION_STORE &&
            instruction->operations[i].first == number)
            return true;
    return instruction->clobbers >> number & 1;
}

/* In a way that the table does not follow. */
static bool moves_sp(const struct finder *finder, uint64_t address,
                     const struct instruction *instruction)
{
    return instruction->flow == FLOW_ON && writes(instruction, SP) &&
           frame_size_at(finder, address) == frame_size_at(finder, address + instruction->size);
}

static bool is_back_and_returning(struct finder *finder, uint64_t address)
{
    struct instruction instruction;
    for (;; address += instruction.size) {
        code_decode(&finder->code, address, &instruction);
        if (instruction.flow != FLOW_ON || moves_sp(finder, address, &instruction))
            return instruction.flow == FLOW_RETURN;
    }
}

/* systemstack ends by loading it from the m, which it has in RBX. */
static int16_t find_curg_offset(struct finder *finder, uint64_t address)
{
    struct instruction instruction;
    do {
        code_decode(&finder->code, address, &instruction);
        address += instruction.size;
        if (instruction.operation_count && instruction.operations->kind == OPERATION_LOAD &&
            instruction.operations->second == UNWIND_X86_64_BX)
            return (int16_t)instruction.operations->constant;
    } while (instruction.flow == FLOW_ON);
    return 0;
}

static struct unwind_rule way_back(enum unwind_way_back way, int16_t offset)
{
    bool has_frame = way == UNWIND_BACK_BY_FRAME_POINTER;
    return (struct unwind_rule){.kind = UNWIND_RULE_LEFT_STACK,
                                .base = way,
                                .fp_slot = has_frame ? -2 : UNWIND_SLOT_UNCHANGED,
                                .extra_slot = UNWIND_SLOT_UNCHANGED,
                                .indirect = {offset, has_frame ? 2 * WORD : WORD}};
}

static struct unwind_rule rule_without_frame(struct finder *finder, uint64_t address,
                                             const struct instruction *instruction)
{
    bool calls = instruction->flow == FLOW_INDIRECT_CALL && !frame_size_at(finder, address);
    if (calls && is_named(&finder->function, "runtime.asmcgocall"))
        return way_back(UNWIND_BACK_FROM_CGO, 0);
    int16_t offset = 0;
    if (calls && is_named(&finder->function, "runtime.systemstack"))
        offset = find_curg_offset(finder, address + instruction->size);
    return offset ? way_back(UNWIND_BACK_FROM_SYSTEM_STACK, offset)
                  : unwind_failing_rule(UNWIND_SWITCHED_STACK);
}

/* The table is right until the function moves, and again on its last stretch to a return. */
static void add_moving_function(struct finder *finder)
{
    const struct go_function *function = &finder->function;
    bool has_frame =
        go_find_saved_fp(finder->code.reader.module, finder->table, function) != UINT64_MAX;
    bool has_moved = false, has_lost_fp = false;
    struct instruction instruction;
    for (uint64_t at = function->start; at < function->end; at += instruction.size) {
        code_decode(&finder->code, at, &instruction);
        if (finder->code.budget < 0) {
            add(finder, at, function->end, unwind_failing_rule(UNWIND_SWITCHED_STACK));
            return;
        }
        if (has_moved && !is_back_and_returning(finder, at))
            add(finder, at, at + instruction.size,
                has_frame && !has_lost_fp && frame_size_at(finder, at) > 0
                    ? way_back(UNWIND_BACK_BY_FRAME_POINTER, 0)
                    : rule_without_frame(finder, at, &instruction));
        has_lost_fp = instruction.flow != FLOW_RETURN &&
                      (has_lost_fp || (has_moved && writes(&instruction, FP)));
        has_moved |= moves_sp(finder, at, &instruction);
    }
}

static bool is_root(const struct go_function *function)
{
    /* The last parks the goroutine: the scheduler runs on nobody's behalf. */
    static const char *const names[] = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go",
                                        "runtime.mcall"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_named(function, names[i]))
            return true;
    return false;
}

static void add_function(struct finder *finder)
{
    const struct go_function *function = &finder->function;
    bool follows_moves = finder->code.architecture->machine == UNWIND_X86_64;
    /* Both start at the top of the thread's own stack. The second may move the goroutine's. Writing
     * SP tells each from a wrapper of the same name. */
    bool begins_stack = (!follows_moves && is_named(function, "runtime.systemstack")) ||
                        is_named(function, "runtime.morestack");
    if (is_root(function))
        add(finder, function->start, function->end, (struct unwind_rule){.kind = UNWIND_RULE_ROOT});
    else if (function->writes_sp && begins_stack)
        add(finder, function->start, function->end,
            (struct unwind_rule){.kind = UNWIND_RULE_NEW_STACK});
    else if (function->writes_sp && follows_moves)
        add_moving_function(finder);
    /* The latter is the one call that systemstack makes before it moves. */
    else if (function->writes_sp ||
             (!follows_moves && is_named(function, "gosave_systemstack_switch")))
        add(finder, function->start, function->end, unwind_failing_rule(UNWIND_SWITCHED_STACK));
}

struct unwind_landmark *go_find_landmarks(const struct unwind_module *module,
                                          const struct go_table *table, size_t *count)
{
    struct finder finder = {.code = code_of(module), .table = table};
    for (uint64_t i = 0, previous_end = 0; go_table_function(table, i, &finder.function); i++) {
        if (finder.function.start < previous_end || finder.function.end < finder.function.start)
            break;
        previous_end = finder.function.end;
        add_function(&finder);
    }
    *count = finder.landmarks.count;
    return finder.landmarks.items;
}
