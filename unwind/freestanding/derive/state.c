/* Follows instructions without running them. */
#include "unwind/freestanding/derive/state.h"

static const struct value unknown = {.base = BASE_UNKNOWN};

struct value value_plus(struct value value, int64_t constant)
{
    int32_t *last = &value.offsets[value.loads];
    return __builtin_add_overflow(*last, constant, last) ? unknown : value;
}

bool value_difference(struct value a, struct value b, int64_t *difference)
{
    if (a.base == BASE_UNKNOWN || a.base != b.base || a.loads != b.loads)
        return false;
    for (unsigned i = 0; i < a.loads; i++)
        if (a.offsets[i] != b.offsets[i])
            return false;
    *difference = (int64_t)a.offsets[a.loads] - b.offsets[a.loads];
    return true;
}

bool value_address(struct value value, struct value *address)
{
    *address = value;
    address->loads -= value.loads > 0;
    return value.base != BASE_UNKNOWN && value.loads && !value.offsets[value.loads];
}

void state_init(struct state *state, const struct unwind_architecture *architecture)
{
    state->architecture = architecture;
    for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
        state->registers[number] = value_of_register(number);
    state->slot_count = state->new_stacks = 0;
    state->made_system_call = false;
}

static unsigned find_slot(const struct state *state, struct value address)
{
    unsigned index = 0;
    while (index < state->slot_count && !value_equals(state->slots[index].address, address))
        index++;
    return index;
}

struct value state_load(const struct state *state, struct value address)
{
    unsigned index = find_slot(state, address);
    if (index < state->slot_count)
        return state->slots[index].content;
    if (address.base >= BASE_UNKNOWN || address.loads == VALUE_MAX_LOADS)
        return unknown;
    address.offsets[++address.loads] = 0;
    return address;
}

/* Whether a frame's address, or what must be given back to the caller, could be among its parts. */
static bool may_matter(const struct state *state, struct value content)
{
    const struct unwind_architecture *arch = state->architecture;
    return content.base == arch->sp || content.base == arch->fp || content.base == arch->extra;
}

/* Compiled code writes to its saved registers only by name, so other stores need not be kept. */
static void store(struct state *state, struct value address, struct value content)
{
    unsigned index = find_slot(state, address);
    if (address.base == BASE_UNKNOWN || address.base == REGISTER_ZERO)
        return;
    if (index == STATE_MAX_SLOTS) {
        if (!may_matter(state, content))
            return;
        do
            index--;
        while (index && may_matter(state, state->slots[index].content));
        index = index ? index : STATE_MAX_SLOTS - 1;
    }
    state->slots[index] = (struct slot){address, content};
    state->slot_count += index == state->slot_count;
}

void state_lose_stack_pointer(struct state *state)
{
    bool has_number = state->new_stacks < UINT8_MAX - BASE_FIRST_NEW_STACK;
    state->registers[state->architecture->sp] =
        has_number ? value_of_register(BASE_FIRST_NEW_STACK + state->new_stacks++) : unknown;
}

static struct value source(const struct state *state, unsigned number)
{
    return number < UNWIND_REGISTER_COUNT ? state->registers[number] : value_of_register(number);
}

static void operate(struct state *state, const struct operation *operation)
{
    struct value second = source(state, operation->second);
    if (operation->kind == OPERATION_STORE) {
        store(state, value_plus(second, operation->constant), source(state, operation->first));
        return;
    }
    struct value *first = &state->registers[operation->first];
    if (operation->kind == OPERATION_SET)
        *first = value_plus(second, operation->constant);
    else if (operation->kind == OPERATION_LOAD)
        *first = state_load(state, value_plus(second, operation->constant));
    else if (second.base == REGISTER_ZERO && !second.loads)
        *first = value_plus(*first, second.offsets[0] * operation->constant);
    else
        *first = unknown;
}

void state_follow(struct state *state, const struct instruction *instruction)
{
    const struct unwind_architecture *arch = state->architecture;
    for (unsigned i = 0; i < instruction->operation_count; i++)
        operate(state, &instruction->operations[i]);
    uint32_t clobbers = instruction->clobbers;
    if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL)
        clobbers |= arch->scratch | (uint32_t)arch->has_link_register << arch->extra;
    for (; clobbers; clobbers &= clobbers - 1)
        state->registers[__builtin_ctz(clobbers)] = unknown;
    if (state->registers[arch->sp].base == BASE_UNKNOWN)
        state_lose_stack_pointer(state);
    state->made_system_call |= instruction->is_system_call;
}
