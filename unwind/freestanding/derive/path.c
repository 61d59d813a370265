/* Finds a way through code: breadth first, in rounds of ways with ever more calls. */
#include "unwind/freestanding/derive/path.h"

#include "base/macros.h"

enum {
    MAX_BLOCKS = 640,
    MAX_CALLEE_BLOCKS = 96,
    MAX_CALLEE_DEPTH = 2,
    MAX_RESTARTS = 12,
    MAX_FUNCTION_BYTES = 256 << 10,
    STACK_ALIGNMENT = 16,
    PROBE_BYTES = 4096,
};

/* A run of instructions that a jump leads to, or that follows a call. */
struct block {
    int32_t start, origin; /* from the path's start: its own place, and that jump's or call's */
    uint16_t parent, child;
    uint8_t calls;
    bool is_scanned;
};

struct search {
    struct code *code;
    struct path *path;
    struct block *blocks;
    uint16_t *index; /* a hash table of block numbers plus one, twice as large as `blocks` */
    unsigned count, capacity;
};

enum outcome {
    NOT_THIS_WAY,
    ARRIVED,
    START_AGAIN, /* a function on the way turned out never to return */
};

/* What is checked while a way is followed. */
struct checks {
    struct value sp_at_calls; /* of those that may not return; unknown if there were none */
    bool is_out_of_line;
    unsigned since_pop; /* instructions since the stack pointer last rose */
    uint64_t last_probe;
};

static bool find_path(struct search *search);

static uint16_t *index_entry(const struct search *search, int32_t start)
{
    unsigned size = 2 * search->capacity, at = (uint32_t)start * 0x9e3779b1u / 256 % size;
    while (search->index[at] && search->blocks[search->index[at] - 1].start != start)
        at = (at + 1) % size;
    return &search->index[at];
}

static void add_block(struct search *search, uint64_t address, uint64_t origin, unsigned parent,
                      unsigned calls)
{
    int64_t start = (int64_t)(address - search->path->start);
    if (start != (int32_t)start || calls > UINT8_MAX)
        return;
    uint16_t *entry = index_entry(search, (int32_t)start);
    if (!*entry && search->count == search->capacity) {
        search->path->gave_up = true;
        return;
    }
    if (*entry && search->blocks[*entry - 1].calls <= calls)
        return;
    *entry = *entry ? *entry : ++search->count;
    search->blocks[*entry - 1] = (struct block){.start = (int32_t)start,
                                                .origin = (int32_t)(origin - search->path->start),
                                                .parent = parent,
                                                .calls = calls};
}

static enum return_verdict *known_verdict(struct code *code, uint64_t callee)
{
    for (unsigned i = 0; i < code->callee_count; i++)
        if (code->callees[i].address == callee)
            return &code->callees[i].verdict;
    return NULL;
}

/* Kept apart, so that only a search which gets here pays for its room on the stack. */
__attribute__((noinline)) static enum return_verdict look_into(struct code *code, uint64_t callee)
{
    struct block blocks[MAX_CALLEE_BLOCKS];
    uint16_t index[2 * MAX_CALLEE_BLOCKS];
    struct path path = {.goal = PATH_TO_EXIT, .start = callee};
    code->depth++;
    bool returns = find_path(&(struct search){code, &path, blocks, index, 0, MAX_CALLEE_BLOCKS});
    code->depth--;
    if (returns)
        return path.leaves_module ? MAY_RETURN : RETURNS;
    return path.gave_up || path.met_indirect_jump || code->budget < 0 ? MAY_RETURN : NEVER_RETURNS;
}

/* Where an indirect jump or call reads its target, if that is a fixed place; or 0. */
static uint64_t import_slot(const struct state *state, const struct instruction *instruction)
{
    struct value slot;
    if (instruction->through == REGISTER_OTHER)
        return instruction->target;
    bool is_fixed = value_address(state->registers[instruction->through], &slot) &&
                    slot.base == REGISTER_ZERO && !slot.loads;
    return is_fixed ? (uint64_t)slot.offsets[0] : 0;
}

/* Generated code calls into a runtime that we would not understand. */
static enum return_verdict judge_callee(struct code *code, uint64_t callee)
{
    const enum return_verdict *known = known_verdict(code, callee);
    if (known || !code->reader.module || code->depth > MAX_CALLEE_DEPTH)
        return known ? *known : MAY_RETURN;
    enum return_verdict verdict = look_into(code, callee);
    /* Half of the room is kept for those that never return, which a search must not forget. */
    if (code->callee_count < (verdict == NEVER_RETURNS ? CODE_MAX_CALLEES : CODE_MAX_CALLEES / 2)) {
        code->callees[code->callee_count].address = callee;
        code->callees[code->callee_count++].verdict = verdict;
    }
    return verdict;
}

static bool is_aligned_to(struct value a, struct value b, int64_t distance)
{
    int64_t difference;
    return !value_difference(a, b, &difference) || (difference - distance) % STACK_ALIGNMENT == 0;
}

static bool may_begin_function(const struct unwind_architecture *arch,
                               const struct instruction *first)
{
    for (const struct operation *at = first->operations;
         at < first->operations + first->operation_count; at++)
        if (at->kind == OPERATION_SET && at->first == arch->sp && at->constant < 0)
            return true;
    return first->is_padding || first->is_landing;
}

/* The ABI aligns the stack at a call. If the call never returns, the next function is entered with
 * the stack of this one, which is a return address out of line. A compiler may leave the stack
 * unaligned for a callee that it knows, so that is allowed where no function can follow. */
static enum outcome cross_call(struct search *search, struct checks *checks,
                               const struct instruction *call, uint64_t next)
{
    struct code *code = search->code;
    const struct state *state = &search->path->state;
    enum return_verdict verdict = MAY_RETURN;
    if (call->flow == FLOW_CALL)
        verdict = judge_callee(code, call->target);
    else if (import_slot(state, call) && code_imports_no_return(code, import_slot(state, call)))
        return NOT_THIS_WAY;
    if (verdict == NEVER_RETURNS)
        return known_verdict(code, call->target) ? START_AGAIN : NOT_THIS_WAY;

    struct instruction following;
    code_decode(code, next, &following);
    if (verdict == MAY_RETURN || may_begin_function(code->architecture, &following)) {
        struct value sp = state->registers[code->architecture->sp];
        checks->is_out_of_line |= !is_aligned_to(checks->sp_at_calls, sp, 0);
        checks->sp_at_calls = sp;
    }
    return ARRIVED;
}

static void follow(struct path *path, struct checks *checks, const struct instruction *instruction,
                   uint64_t address)
{
    struct value *sp = &path->state.registers[path->state.architecture->sp], before = *sp;
    state_follow(&path->state, instruction);
    int64_t moved = 0;
    bool is_known = value_difference(*sp, before, &moved);
    bool is_restored = !is_known && sp->base < BASE_UNKNOWN;
    checks->since_pop = moved > 0 || is_restored ? 0 : checks->since_pop + 1;
    if (moved <= -PROBE_BYTES)
        checks->last_probe = address;
    /* A loop that lowers the stack by a page each time runs more often than we follow it. */
    if (instruction->flow == FLOW_BRANCH && instruction->target <= checks->last_probe &&
        checks->last_probe < address && address - instruction->target < 32)
        state_lose_stack_pointer(&path->state);
}

static bool jumps_to_popped(const struct state *state, const struct instruction *jump)
{
    struct value slot;
    int64_t distance;
    return jump->through != REGISTER_OTHER &&
           value_address(state->registers[jump->through], &slot) &&
           value_difference(state->registers[state->architecture->sp], slot, &distance) &&
           distance == state->architecture->word_size;
}

/* An indirect jump is a switch unless the function has just taken its frame down. */
static bool is_exit(struct search *search, const struct checks *checks,
                    const struct instruction *last)
{
    enum {
        MAX_SINCE_POP = 3
    };
    struct path *path = search->path;
    if (last->flow == FLOW_RETURN)
        return true;
    uint64_t slot = import_slot(&path->state, last);
    if (slot && code_imports_no_return(search->code, slot))
        return false;
    /* A runtime's own code pops its return address and jumps, or leaves for its interpreter. */
    bool has_popped = checks->since_pop <= MAX_SINCE_POP && !jumps_to_popped(&path->state, last);
    path->leaves_module =
        search->code->reader.module && (slot || has_popped || path->goal == PATH_TO_ANY_JUMP);
    path->met_indirect_jump |= !path->leaves_module;
    return path->leaves_module;
}

static bool has_arrived(struct search *search, const struct checks *checks,
                        const struct instruction *last)
{
    const struct unwind_architecture *arch = search->code->architecture;
    const struct path *path = search->path;
    struct value sp = path->state.registers[arch->sp], sp_at_entry = value_of_register(arch->sp);
    if (path->goal <= PATH_TO_ANY_JUMP) {
        if (!is_exit(search, checks, last) ||
            (arch->has_link_register && path->state.registers[arch->extra].base == BASE_UNKNOWN))
            return false;
        sp_at_entry = sp;
    } else if (path->goal == PATH_TO_SWITCH && value_equals(sp, sp_at_entry)) {
        return false;
    } else if (path->goal == PATH_WITHIN_FRAME) {
        sp_at_entry = value_plus(sp_at_entry, unwind_call_size(arch));
    }
    return !checks->is_out_of_line &&
           is_aligned_to(checks->sp_at_calls, sp_at_entry, unwind_call_size(arch));
}

/* Follows the way that ends at `end`, in the block `last`. */
static enum outcome try_way(struct search *search, unsigned last, uint64_t end)
{
    struct path *path = search->path;
    for (unsigned at = last; at; at = search->blocks[at].parent)
        search->blocks[search->blocks[at].parent].child = at;
    struct checks checks = {.sp_at_calls = value_of_register(BASE_UNKNOWN),
                            .since_pop = UINT16_MAX};
    struct instruction instruction;
    state_init(&path->state, search->code->architecture);
    path->leaves_module = false;
    path->end = end;

    uint64_t address = path->start;
    for (unsigned at = 0;;) {
        code_decode(search->code, address, &instruction);
        if (at == last && address == end)
            return has_arrived(search, &checks, &instruction) ? ARRIVED : NOT_THIS_WAY;
        if (instruction.flow == FLOW_STOP)
            return NOT_THIS_WAY;
        if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_INDIRECT_CALL) {
            enum outcome outcome =
                cross_call(search, &checks, &instruction, address + instruction.size);
            if (outcome != ARRIVED)
                return outcome;
        }
        follow(path, &checks, &instruction, address);
        const struct block *next = &search->blocks[search->blocks[at].child];
        if (at != last && address == path->start + next->origin) {
            at = search->blocks[at].child;
            address = path->start + next->start;
        } else {
            address += instruction.size;
        }
    }
}

static bool may_end_at(const struct path *path, uint64_t address, enum flow flow)
{
    switch (path->goal) {
    case PATH_TO_ADDRESS:
    case PATH_WITHIN_FRAME:
        return address == path->address;
    case PATH_TO_SWITCH:
        return flow == FLOW_INDIRECT_JUMP;
    case PATH_TO_CALL:
        return flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL;
    default:
        return flow == FLOW_RETURN || flow == FLOW_INDIRECT_JUMP;
    }
}

static enum outcome scan(struct search *search, unsigned number)
{
    struct path *path = search->path;
    struct block *block = &search->blocks[number];
    block->is_scanned = true;
    struct instruction instruction;
    for (uint64_t address = path->start + block->start;;) {
        code_decode(search->code, address, &instruction);
        enum flow flow = instruction.flow;
        if (may_end_at(path, address, flow))
            return try_way(search, number, address);
        path->met_indirect_jump |= flow == FLOW_INDIRECT_JUMP;
        if (flow == FLOW_BRANCH && instruction.target - path->start < MAX_FUNCTION_BYTES)
            path->farthest_branch = MAX_OF(path->farthest_branch, instruction.target);
        if (flow == FLOW_BRANCH || flow == FLOW_JUMP)
            add_block(search, instruction.target, address, number, block->calls);
        if (flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL) {
            const enum return_verdict *verdict = known_verdict(search->code, instruction.target);
            path->met_call = true;
            if (!verdict || *verdict != NEVER_RETURNS)
                add_block(search, address + instruction.size, address, number, block->calls + 1);
        }
        if (flow != FLOW_ON && flow != FLOW_BRANCH)
            return NOT_THIS_WAY;
        address += instruction.size;
        unsigned joined = *index_entry(search, (int32_t)(address - path->start));
        if (joined && search->blocks[joined - 1].calls <= block->calls)
            return NOT_THIS_WAY;
    }
}

static enum outcome search_once(struct search *search)
{
    __builtin_memset(search->index, 0, 2 * search->capacity * sizeof *search->index);
    search->count = 0;
    add_block(search, search->path->start, search->path->start, 0, 0);
    for (unsigned calls = 0, left = 1; left; calls++) {
        left = 0;
        for (unsigned number = 0; number < search->count; number++) {
            const struct block *block = &search->blocks[number];
            enum outcome outcome =
                !block->is_scanned && block->calls <= calls ? scan(search, number) : NOT_THIS_WAY;
            if (outcome != NOT_THIS_WAY)
                return outcome;
            left += !block->is_scanned;
        }
    }
    return NOT_THIS_WAY;
}

static bool find_path(struct search *search)
{
    enum outcome outcome = START_AGAIN;
    for (int tries = 0; outcome == START_AGAIN && tries < MAX_RESTARTS; tries++)
        outcome = search_once(search);
    search->path->gave_up |= outcome == START_AGAIN || search->code->budget < 0;
    return outcome == ARRIVED;
}

__attribute__((noinline)) bool path_find(struct code *code, struct path *path)
{
    struct block blocks[MAX_BLOCKS];
    uint16_t index[2 * MAX_BLOCKS];
    return find_path(&(struct search){code, path, blocks, index, 0, MAX_BLOCKS});
}
