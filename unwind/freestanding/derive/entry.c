/* Finds where functions begin. Code cannot be decoded backwards, so a sweep begins well before the
 * place of interest. Begun in the middle of an instruction, it falls into step within a few. */
#include "unwind/freestanding/derive/entry.h"

#include "base/macros.h"
#include "unwind/freestanding/derive/path.h"

enum {
    FIRST_REACH = 512,
    LONGEST_REACH = 128 << 10,
    SETTLING_BYTES = 64,
    MAX_PROLOGUE_INSTRUCTIONS = 48,
    STACK_ALIGNMENT = 16,
    MAX_SHORT_JUMP = 2048,
};

struct sweep {
    uint64_t address, trusted_from;
    struct instruction instruction;
    enum {
        AFTER_OTHER,
        AFTER_CALL, /* which may be the end of a function too */
        AFTER_END,
    } after;
};

static struct sweep sweep_from(const struct code *code, uint64_t address, uint64_t reach)
{
    uint64_t first = code->reader.module->code.address;
    if (address - first <= reach)
        return (struct sweep){.address = first, .trusted_from = first, .after = AFTER_END};
    uint64_t start = (address - reach) & ~(uint64_t)3;
    return (struct sweep){.address = start, .trusted_from = start + SETTLING_BYTES};
}

/* Moves on to the next instruction that is no padding, unless that is past `limit`. */
static bool sweep_on(struct code *code, struct sweep *sweep, uint64_t limit)
{
    do {
        enum flow flow = sweep->instruction.flow;
        if (sweep->instruction.size && !(sweep->instruction.is_padding && flow == FLOW_ON))
            sweep->after = flow <= FLOW_BRANCH                               ? AFTER_OTHER
                           : flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL ? AFTER_CALL
                                                                             : AFTER_END;
        sweep->address += sweep->instruction.size;
        if (sweep->address > limit || code->budget < 0)
            return false;
        code_decode(code, sweep->address, &sweep->instruction);
    } while (sweep->instruction.is_padding || sweep->address < sweep->trusted_from);
    return true;
}

static bool has_saved(const struct state *state, unsigned number)
{
    for (unsigned i = 0; i < state->slot_count; i++)
        if (value_equals(state->slots[i].content, value_of_register(number)))
            return true;
    return false;
}

/* Whether the stack is lowered from here on, as only the beginning of a function does it. Where
 * arguments are pushed inside one, the stack was aligned before, and is so again at the call. */
__attribute__((noinline)) static bool is_prologue(struct code *code, uint64_t address)
{
    const struct unwind_architecture *arch = code->architecture;
    struct state state;
    struct instruction instruction;
    int64_t lowest = 0, moved = 0;
    state_init(&state, arch);
    for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS; i++, address += instruction.size) {
        code_decode(code, address, &instruction);
        if (!value_difference(state.registers[arch->sp], value_of_register(arch->sp), &moved))
            return has_saved(&state, arch->fp);
        lowest = MIN_OF(lowest, moved);
        if (moved > 0 || (instruction.flow == FLOW_RETURN && moved))
            return false;
        if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_INDIRECT_CALL)
            return arch->has_link_register ? has_saved(&state, arch->extra)
                                           : moved % STACK_ALIGNMENT;
        if (instruction.flow > FLOW_BRANCH)
            break;
        state_follow(&state, &instruction);
    }
    return lowest < 0 && (has_saved(&state, arch->fp) || has_saved(&state, arch->extra) ||
                          (!arch->has_link_register && lowest % STACK_ALIGNMENT && lowest < -16));
}

struct surroundings entry_find_surroundings(struct code *code, uint64_t address)
{
    struct surroundings found = {0};
    for (uint64_t reach = FIRST_REACH; reach <= LONGEST_REACH && !found.prologue; reach *= 4) {
        struct sweep sweep = sweep_from(code, address, reach);
        bool is_in_step = false;
        while (sweep_on(code, &sweep, address)) {
            is_in_step = sweep.address == address;
            if (sweep.after != AFTER_OTHER && is_prologue(code, sweep.address))
                found.prologue = found.block = sweep.address;
            else if (sweep.after == AFTER_END)
                found.block = sweep.address;
        }
        /* Padding inside a function is passed over, and so is the prefix of a call. */
        if (code->budget < 0 || (!is_in_step && sweep.address - address > INSTRUCTION_MAX_BYTES))
            return (struct surroundings){0};
        if (address - code->reader.module->code.address <= reach)
            break;
    }
    return found;
}

bool entry_is_among_calls(struct code *code, uint64_t address)
{
    bool is_passed_over = false;
    for (struct sweep sweep = sweep_from(code, address, 16 * FIRST_REACH);
         sweep_on(code, &sweep, address);) {
        enum flow flow = sweep.instruction.flow;
        is_passed_over |=
            flow == FLOW_BRANCH && sweep.instruction.target - address < 16 * FIRST_REACH;
        if (is_passed_over && (flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL))
            return true;
    }
    return false;
}

struct jump entry_find_jump(struct code *code, uint64_t address)
{
    struct jump found = {0};
    for (struct sweep sweep = sweep_from(code, address, MAX_SHORT_JUMP);
         sweep_on(code, &sweep, address);) {
        uint64_t to = sweep.instruction.target;
        if ((sweep.instruction.flow == FLOW_BRANCH || sweep.instruction.flow == FLOW_JUMP) &&
            to > MAX_OF(sweep.address, found.to) && to <= address)
            found = (struct jump){sweep.address, to};
    }
    return found;
}

static bool pushes(const struct code *code, const struct instruction *instruction)
{
    unsigned sp = code->architecture->sp;
    for (unsigned i = 0; i < instruction->operation_count; i++) {
        const struct operation *operation = &instruction->operations[i];
        if (operation->kind == OPERATION_SET && operation->first == sp)
            return operation->second == sp && operation->constant < 0;
    }
    return false;
}

struct handler entry_find_handler(struct code *code, uint64_t address)
{
    struct sweep sweep = sweep_from(code, address, 8 * FIRST_REACH);
    struct handler found = {0};
    uint64_t call = 0;
    bool in_prologue = false, has_pushed = false;
    while (sweep_on(code, &sweep, address)) {
        const struct instruction *instruction = &sweep.instruction;
        if (sweep.after != AFTER_OTHER && is_prologue(code, sweep.address)) {
            found = (struct handler){0};
            call = 0;
            in_prologue = true;
        } else if (sweep.after == AFTER_END ||
                   (sweep.after == AFTER_CALL && instruction->is_landing)) {
            found = (struct handler){sweep.address, call};
        }
        has_pushed |= !in_prologue && pushes(code, instruction);
        if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL) {
            call = has_pushed ? call : sweep.address;
            in_prologue = has_pushed = false;
        }
    }
    return code->budget < 0 ? (struct handler){0} : found;
}

/* A function with no frame is known by returning with the stack as it found it. */
__attribute__((noinline)) static bool returns_as_it_began(struct code *code, uint64_t address)
{
    unsigned sp = code->architecture->sp;
    struct path path = {.goal = PATH_TO_EXIT, .start = address};
    return path_find(code, &path) && value_equals(path.state.registers[sp], value_of_register(sp));
}

/* A function goes on for as long as it has branches to further ahead. A block that is reached only
 * from further ahead, as the body of some loops is, stays with it by the short jump over it. */
static uint64_t find_function_within(struct code *code, uint64_t address, uint64_t reach)
{
    struct sweep sweep = sweep_from(code, address, reach);
    uint64_t function = 0, claimed_until = 0;
    while (sweep_on(code, &sweep, address)) {
        if (sweep.after != AFTER_OTHER && sweep.address > claimed_until &&
            (is_prologue(code, sweep.address) ||
             (sweep.after == AFTER_END && returns_as_it_began(code, sweep.address))))
            function = sweep.address;
        uint64_t distance = sweep.instruction.target - sweep.address;
        bool is_inside = sweep.instruction.flow == FLOW_BRANCH
                             ? distance < LONGEST_REACH
                             : sweep.instruction.flow == FLOW_JUMP && distance < MAX_SHORT_JUMP &&
                                   !is_prologue(code, sweep.instruction.target);
        if (is_inside)
            claimed_until = MAX_OF(claimed_until, sweep.instruction.target);
    }
    return code->budget < 0 ? 0 : function;
}

uint64_t entry_find_function(struct code *code, uint64_t address)
{
    /* A sweep that begins inside the function misses its earlier branches, and may take one of its
     * blocks for the beginning. So the answer must lie in the later half of the sweep. */
    for (uint64_t reach = 16 * FIRST_REACH; reach <= LONGEST_REACH; reach *= 4) {
        uint64_t function = find_function_within(code, address, reach);
        if (address - function <= reach / 2 || address - code->reader.module->code.address <= reach)
            return function;
    }
    return 0;
}
