/* Chooses a way through the code, and makes a rule of what it does to the stack. */
#include "unwind/freestanding/derive/derive.h"

#include "unwind/freestanding/derive/entry.h"
#include "unwind/freestanding/derive/luajit.h"
#include "unwind/freestanding/derive/path.h"
#include "unwind/freestanding/derive/way_in.h"

enum {
    BUDGET = 100000,
    GENERATED_BUDGET = 10000,
    BOUNDS_BUDGET = 2000000,
    MAX_FRAME_BYTES = 64 << 20,
    MAX_WAY_IN_PIECES = 12,
};

static const struct unwind_rule unsolved = {.kind = UNWIND_RULE_NO_CFI};

static int8_t slot_at(const struct unwind_architecture *arch, struct value address,
                      struct value origin)
{
    int64_t bytes;
    if (!value_difference(address, origin, &bytes) || bytes % arch->word_size)
        return UNWIND_SLOT_LOST;
    int64_t slot = bytes / arch->word_size;
    return slot > UNWIND_SLOT_LOST && slot < UNWIND_SLOT_UNCHANGED ? (int8_t)slot
                                                                   : UNWIND_SLOT_LOST;
}

/* Where the caller's value of a register is, if it is not in the register. */
struct place {
    bool is_unchanged;
    struct value address;
};

/* A frame, in terms of the registers at the instruction for which the rule is. */
struct frame {
    struct value cfa;
    struct place fp, extra;
};

static void set_slots(const struct unwind_architecture *arch, struct unwind_rule *rule,
                      const struct frame *frame, struct value origin)
{
    rule->fp_slot =
        frame->fp.is_unchanged ? UNWIND_SLOT_UNCHANGED : slot_at(arch, frame->fp.address, origin);
    rule->extra_slot = frame->extra.is_unchanged ? UNWIND_SLOT_UNCHANGED
                                                 : slot_at(arch, frame->extra.address, origin);
}

static struct unwind_rule rule_of(const struct unwind_architecture *arch, const struct frame *frame)
{
    const struct value *cfa = &frame->cfa;
    struct unwind_rule rule = {
        .kind = UNWIND_RULE_OFFSET, .base = cfa->base, .offset = cfa->offsets[0]};
    if (cfa->base >= UNWIND_REGISTER_COUNT || cfa->loads > 1 ||
        (!cfa->loads && cfa->base == arch->sp &&
         (rule.offset < (int32_t)unwind_call_size(arch) || rule.offset > MAX_FRAME_BYTES)))
        return unsolved;
    if (cfa->loads) {
        rule.kind = UNWIND_RULE_INDIRECT;
        rule.indirect.offset = (int16_t)cfa->offsets[0];
        rule.indirect.addend = (int16_t)cfa->offsets[1];
        if (rule.indirect.offset != cfa->offsets[0] || rule.indirect.addend != cfa->offsets[1])
            return unsolved;
    }
    set_slots(arch, &rule, frame, *cfa);
    /* Slots are short, and those of a large or realigned frame may be nearer to its base. */
    if (rule.fp_slot == UNWIND_SLOT_LOST || rule.extra_slot == UNWIND_SLOT_LOST) {
        struct unwind_rule from_base = rule;
        from_base.base |= UNWIND_RULE_SLOTS_FROM_BASE;
        set_slots(arch, &from_base, frame, value_of_register(cfa->base));
        if (from_base.fp_slot != UNWIND_SLOT_LOST && from_base.extra_slot != UNWIND_SLOT_LOST)
            rule = from_base;
    }
    int64_t above;
    if (arch->has_link_register &&
        (rule.extra_slot == UNWIND_SLOT_LOST ||
         (value_difference(frame->extra.address, *cfa, &above) && above >= 0)))
        return unsolved;
    rule.kind |= UNWIND_RULE_DERIVED;
    return rule;
}

static struct place place_at_exit(const struct state *state, unsigned number)
{
    struct place place = {.is_unchanged =
                              value_equals(state->registers[number], value_of_register(number))};
    if (!value_address(state->registers[number], &place.address))
        place.address = value_of_register(BASE_UNKNOWN);
    return place;
}

/* At the exit, the registers hold the caller's values, in terms of those at the path's start. */
static struct unwind_rule rule_at_exit(const struct state *state)
{
    const struct unwind_architecture *arch = state->architecture;
    struct value sp = state->registers[arch->sp], return_slot;
    if (!arch->has_link_register) {
        /* V8 takes the return address from its frame record, and moves it past the arguments. Code
         * that puts any other in place is leaving for somewhere else. */
        struct value record = value_of_register(arch->fp);
        if (!value_address(state_load(state, sp), &return_slot) ||
            !(value_equals(return_slot, sp) ||
              (value_equals(return_slot, value_plus(record, arch->word_size)) &&
               value_equals(place_at_exit(state, arch->fp).address, record))))
            return unsolved;
        sp = return_slot;
    }
    return rule_of(arch, &(struct frame){value_plus(sp, unwind_call_size(arch)),
                                         place_at_exit(state, arch->fp),
                                         place_at_exit(state, arch->extra)});
}

/* Turns an address in terms of the entry's registers into one in terms of the present register
 * `base`, or of the CFA if that is known another way. */
static struct value seen_from(const struct state *state, unsigned base, const struct value *cfa,
                              struct value address)
{
    const struct unwind_architecture *arch = state->architecture;
    int64_t distance;
    if (value_difference(address, state->registers[base], &distance))
        return value_plus(value_of_register(base), distance);
    if (cfa && value_difference(address, value_of_register(arch->sp), &distance))
        return value_plus(*cfa, distance - unwind_call_size(arch));
    return value_of_register(BASE_UNKNOWN);
}

static struct place place_since_entry(const struct state *state, unsigned base, struct value cfa,
                                      unsigned number)
{
    struct value original = value_of_register(number);
    struct place place = {value_equals(state->registers[number], original),
                          value_of_register(BASE_UNKNOWN)};
    for (unsigned i = 0; i < state->slot_count && place.address.base == BASE_UNKNOWN; i++)
        if (value_equals(state->slots[i].content, original))
            place.address = seen_from(state, base, &cfa, state->slots[i].address);
    return place;
}

/* The CFA in terms of the register `base`: as a sum, or through a slot that holds it. */
static struct value cfa_since_entry(const struct state *state, unsigned base)
{
    const struct unwind_architecture *arch = state->architecture;
    struct value at_entry = value_plus(value_of_register(arch->sp), unwind_call_size(arch));
    struct value cfa = seen_from(state, base, NULL, at_entry);
    for (unsigned i = 0; i < state->slot_count && cfa.base == BASE_UNKNOWN; i++) {
        int64_t distance;
        if (!value_difference(at_entry, state->slots[i].content, &distance))
            continue;
        cfa = seen_from(state, base, NULL, state->slots[i].address);
        cfa.loads = 1;
        cfa = value_plus(cfa, distance);
    }
    return cfa;
}

/* A new thread begins in the middle of the function that made it, and returns to nobody. It shows
 * that by giving up, unsaved, what any caller would need back. */
static bool begins_thread(const struct state *state, const struct frame *frame)
{
    const struct unwind_architecture *arch = state->architecture;
    const struct place *needed = arch->has_link_register ? &frame->extra : &frame->fp;
    return state->made_system_call && !needed->is_unchanged &&
           needed->address.base == BASE_UNKNOWN &&
           (arch->has_link_register ||
            value_equals(state->registers[arch->fp], value_of_register(REGISTER_ZERO)));
}

/* From the entry, the registers and slots hold values in terms of the caller's. */
static struct unwind_rule rule_since_entry(const struct state *state)
{
    const struct unwind_architecture *arch = state->architecture;
    int64_t unused;
    bool has_sp =
        value_difference(state->registers[arch->sp], value_of_register(arch->sp), &unused);
    struct frame frame = {.cfa = cfa_since_entry(state, has_sp ? arch->sp : arch->fp)};
    if (frame.cfa.base == BASE_UNKNOWN)
        frame.cfa = cfa_since_entry(state, arch->sp);
    for (unsigned base = 0; base < arch->register_count && frame.cfa.base == BASE_UNKNOWN; base++)
        frame.cfa = cfa_since_entry(state, base);
    if (frame.cfa.base == BASE_UNKNOWN)
        return unsolved;
    frame.fp = place_since_entry(state, frame.cfa.base, frame.cfa, arch->fp);
    frame.extra = place_since_entry(state, frame.cfa.base, frame.cfa, arch->extra);
    return begins_thread(state, &frame)
               ? (struct unwind_rule){.kind = UNWIND_RULE_ROOT | UNWIND_RULE_DERIVED}
               : rule_of(arch, &frame);
}

static bool follow_straight(struct code *code, struct state *state, uint64_t from, uint64_t to)
{
    struct instruction instruction;
    for (; from < to; from += instruction.size) {
        code_decode(code, from, &instruction);
        state_follow(state, &instruction);
    }
    return from == to && code->budget >= 0;
}

/* A return address stands for the moment inside the call. */
static struct unwind_rule rule_at(struct code *code, struct state *state, uint64_t call,
                                  uint64_t pc)
{
    return follow_straight(code, state, call, pc) ? rule_since_entry(state) : unsolved;
}

static bool is_bare(const struct unwind_architecture *arch, struct unwind_rule rule)
{
    return rule.base == arch->sp && rule.offset == (int32_t)unwind_call_size(arch);
}

/* Of a search for an exit that has found none. */
static bool is_dead_end(const struct path *onward)
{
    return onward->met_call && !onward->gave_up && !onward->met_indirect_jump;
}

/* For a place from which no exit could be found, and which begins with the instruction at `start`.
 * `onward` is the search for that exit. `way` is made longer if the answer lies further back. */
static struct unwind_rule derive_from_entry(struct code *code, uint64_t start, uint64_t pc,
                                            struct path *onward, struct way_in *way)
{
    bool calls = onward->met_call, jumps = onward->met_indirect_jump, ends = is_dead_end(onward);
    struct surroundings around = entry_find_surroundings(code, start);
    struct path *path = onward;
    *path = (struct path){.goal = PATH_TO_ADDRESS, .start = around.prologue, .address = start};
    if (around.prologue && path_find(code, path))
        return rule_at(code, &path->state, start, pc);

    /* Only a table leads to the cases of a switch, and each begins with the frame of the jump. */
    bool is_inside = calls || path->farthest_branch > start, is_elsewhere = !path->gave_up;
    if (ends && (way_in_by_jump(code, way) || way_in_by_exception(code, way)))
        return unsolved;
    *path = (struct path){.goal = PATH_TO_SWITCH, .start = around.prologue};
    if (around.prologue && path_find(code, path))
        return is_inside && follow_straight(code, &path->state, around.block, start)
                   ? rule_at(code, &path->state, start, pc)
                   : unsolved;

    /* It belongs to no function with a frame, so it is one that only passes a call on. */
    *path = (struct path){.goal = PATH_TO_ANY_JUMP, .start = start};
    if (around.prologue && is_elsewhere && jumps && !calls && !entry_is_among_calls(code, start) &&
        path_find(code, path)) {
        struct unwind_rule rule = rule_at_exit(&path->state);
        if (is_bare(code->architecture, rule))
            return rule;
    }
    return unsolved;
}

static struct unwind_rule derive_here(struct code *code, uint64_t pc, uint64_t *exit,
                                      struct way_in *way)
{
    const struct unwind_architecture *arch = code->architecture;
    struct path path = {.goal = PATH_TO_EXIT, .start = way->address};
    struct unwind_rule rule = path_find(code, &path) ? rule_at_exit(&path.state) : unsolved;
    *exit = path.end;

    /* Code that takes its stack pointer from elsewhere may be switching to another coroutine. */
    unsigned base = rule.base & UNWIND_RULE_BASE_MASK;
    if (rule.kind != UNWIND_RULE_NO_CFI && (base == arch->sp || base == arch->fp))
        return rule;
    struct unwind_rule other =
        code->reader.module ? derive_from_entry(code, way->address, pc, &path, way) : unsolved;
    bool is_plain = rule.kind == (UNWIND_RULE_OFFSET | UNWIND_RULE_DERIVED) && code->reader.module;
    return other.kind == UNWIND_RULE_NO_CFI && is_plain ? rule : other;
}

/* Makes the rule for a way's beginning into the one for its end. */
static struct unwind_rule carry(const struct unwind_architecture *arch, struct unwind_rule rule,
                                const struct way_in *way)
{
    unsigned base = rule.base & UNWIND_RULE_BASE_MASK;
    if (rule.kind != (UNWIND_RULE_OFFSET | UNWIND_RULE_DERIVED) ||
        (base == arch->sp ? way->sp_moved && rule.base != base
                          : base != arch->fp || way->changes_fp))
        return unsolved;
    if (base == arch->sp)
        rule.offset -= (int32_t)way->sp_moved;
    if (way->changes_fp && rule.fp_slot == UNWIND_SLOT_UNCHANGED)
        rule.fp_slot = UNWIND_SLOT_LOST;
    if (way->changes_extra && rule.extra_slot == UNWIND_SLOT_UNCHANGED)
        rule.extra_slot = UNWIND_SLOT_LOST;
    return rule;
}

static struct unwind_rule derive(struct code *code, uint64_t pc, bool is_return, uint64_t *exit)
{
    struct way_in way = {.address = pc};
    if (is_return && !code_find_call(code, pc, &way.address))
        return unsolved;
    for (unsigned pieces = 0; pieces <= MAX_WAY_IN_PIECES; pieces++) {
        uint64_t tried = way.address;
        struct unwind_rule rule = derive_here(code, pieces ? tried : pc, exit, &way);
        if (way.address == tried)
            return pieces ? carry(code->architecture, rule, &way) : rule;
    }
    return unsolved;
}

static bool open_module(struct code *code, const struct unwind_module *module, int budget)
{
    *code = (struct code){.reader = code_reader_of_module(module),
                          .architecture = unwind_architecture_of(module->machine),
                          .budget = budget};
    return unwind_module_is_for(module, code->architecture) &&
           unwind_can_derive(code->architecture);
}

struct unwind_rule unwind_derive(const struct unwind_module *module, uint64_t pc, bool is_return)
{
    struct code code;
    uint64_t exit;
    if (!open_module(&code, module, BUDGET) ||
        !unwind_stack_holds(&code.reader.window, pc - is_return, 1))
        return unsolved;
    return derive(&code, pc, is_return, &exit);
}

struct unwind_rule unwind_derive_generated(struct unwind_space *space, uint64_t pc, bool is_return,
                                           uint64_t *exit)
{
    struct code code = {.architecture = unwind_architecture_of(space->machine),
                        .reader.space = space,
                        .budget = GENERATED_BUDGET};
    *exit = pc;
    if (!unwind_can_derive(code.architecture))
        return unsolved;
    struct unwind_rule rule = derive(&code, pc, is_return, exit);
    code.budget = GENERATED_BUDGET;
    return rule.kind == UNWIND_RULE_NO_CFI ? luajit_derive(&code, pc, exit) : rule;
}

bool unwind_derive_never_returns(const struct unwind_module *module, uint64_t pc, bool is_return)
{
    struct code code;
    if (!open_module(&code, module, BUDGET) ||
        !unwind_stack_holds(&code.reader.window, pc - is_return, 1))
        return false;
    struct path path = {.goal = PATH_TO_EXIT, .start = pc};
    if (is_return)
        code_find_call(&code, pc, &path.start);
    return !path_find(&code, &path) && is_dead_end(&path);
}

bool unwind_derive_lacks_record(const struct unwind_module *module, uint64_t pc, bool is_return)
{
    struct code code;
    if (!open_module(&code, module, BUDGET) || code.architecture->has_link_register ||
        !unwind_stack_holds(&code.reader.window, pc - is_return, 1))
        return false;
    /* Only a function that makes calls is sure to be the one that the last prologue begins. */
    if (is_return ? !code_find_call(&code, pc, &pc) : !entry_is_among_calls(&code, pc))
        return true;
    const struct unwind_architecture *arch = code.architecture;
    struct path path = {.goal = PATH_TO_CALL, .start = entry_find_surroundings(&code, pc).prologue};
    return !path.start || !path_find(&code, &path) ||
           !value_equals(path.state.registers[arch->fp],
                         value_plus(value_of_register(arch->sp), -arch->word_size));
}

uint64_t unwind_derive_function_start(const struct unwind_module *module, uint64_t address)
{
    struct code code;
    if (!open_module(&code, module, BOUNDS_BUDGET) ||
        !unwind_stack_holds(&code.reader.window, address, 1))
        return 0;
    return entry_find_function(&code, address);
}
