/* Evaluates DWARF expressions on a small stack, for a bounded number of operations. */
#include "unwind/freestanding/cfi/expression.h"

enum {
    MAX_DEPTH = 16,
    MAX_OPERATIONS = 1000, /* a branch can loop */
    X86_PC = 8,
    X86_64_PC = 16,
    ARM_PC = 15,
};

struct evaluation {
    const struct cfi_frame *frame;
    struct cursor code;
    enum unwind_status status;
    unsigned depth;
    uint64_t stack[MAX_DEPTH];
};

struct cursor cfi_expression(const struct unwind_module *module,
                             const struct cfi_function *function, uint32_t offset)
{
    struct cursor code = cfi_cursor(module, cfi_section(module, function->in_debug_frame), offset);
    struct cursor expression = cursor_take(&code, cursor_varint(&code));
    expression.origin = expression.at; /* a branch may not leave it */
    return expression;
}

enum unwind_status cfi_load(const struct cfi_frame *frame, uint64_t address, unsigned size,
                            uint64_t *value)
{
    uint8_t bytes[sizeof(*value)];
    if (size > sizeof(bytes))
        return UNWIND_BAD_CFI;
    if (!frame->memory->read(frame->memory, cfi_wrap(frame->module, address), bytes, size))
        return UNWIND_STACK_ENDED;
    struct cursor cursor = cursor_at(bytes, size, 0, frame->module->big_endian);
    *value = cursor_number(&cursor, size);
    return UNWIND_FRAME;
}

enum unwind_status cfi_register(const struct cfi_frame *frame, uint64_t number, uint64_t *value)
{
    uint16_t machine = frame->module->machine;
    if ((machine == UNWIND_X86_64 && number == X86_64_PC) ||
        (machine == UNWIND_X86 && number == X86_PC) || (machine == UNWIND_ARM && number == ARM_PC))
        *value = frame->registers->pc;
    else if (unwind_register_known(frame->registers, number))
        *value = frame->registers->value[number];
    else
        return UNWIND_LOST_REGISTER;
    return UNWIND_FRAME;
}

static void note(struct evaluation *state, enum unwind_status status)
{
    if (state->status == UNWIND_FRAME)
        state->status = status;
}

static void push(struct evaluation *state, uint64_t value)
{
    if (state->depth == MAX_DEPTH)
        note(state, UNWIND_BAD_CFI);
    else
        state->stack[state->depth++] = cfi_wrap(state->frame->module, value);
}

static uint64_t pick(struct evaluation *state, unsigned below_top)
{
    if (below_top < state->depth)
        return state->stack[state->depth - 1 - below_top];
    note(state, UNWIND_BAD_CFI);
    return 0;
}

static uint64_t pop(struct evaluation *state)
{
    uint64_t value = pick(state, 0);
    state->depth -= state->depth > 0;
    return value;
}

static int64_t as_signed(const struct evaluation *state, uint64_t value)
{
    return state->frame->module->word_size == 4 ? (int32_t)value : (int64_t)value;
}

static uint64_t combine(struct evaluation *state, uint8_t operation, uint64_t a, uint64_t b)
{
    int64_t signed_a = as_signed(state, a), signed_b = as_signed(state, b);
    switch (operation) {
    case CFI_OP_AND:
        return a & b;
    case CFI_OP_OR:
        return a | b;
    case CFI_OP_XOR:
        return a ^ b;
    case CFI_OP_PLUS:
        return a + b;
    case CFI_OP_MINUS:
        return a - b;
    case CFI_OP_MUL:
        return a * b;
    case CFI_OP_DIV:
        if (b == 0)
            break;
        return signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
    case CFI_OP_MOD:
        if (b == 0)
            break;
        return a % b;
    case CFI_OP_SHL:
        return b < 64 ? a << b : 0;
    case CFI_OP_SHR:
        return b < 64 ? a >> b : 0;
    case CFI_OP_SHRA:
        return signed_a >> (b < 64 ? b : 63);
    case CFI_OP_EQ:
        return a == b;
    case CFI_OP_NE:
        return a != b;
    case CFI_OP_GE:
        return signed_a >= signed_b;
    case CFI_OP_GT:
        return signed_a > signed_b;
    case CFI_OP_LE:
        return signed_a <= signed_b;
    case CFI_OP_LT:
        return signed_a < signed_b;
    }
    note(state, UNWIND_BAD_CFI);
    return 0;
}

static uint64_t register_plus_offset(struct evaluation *state, uint64_t number)
{
    uint64_t value = 0;
    note(state, cfi_register(state->frame, number, &value));
    return value + cursor_signed_varint(&state->code);
}

static uint64_t load(struct evaluation *state, unsigned size)
{
    uint64_t address = pop(state), value = 0;
    if (state->status == UNWIND_FRAME)
        note(state, cfi_load(state->frame, address, size, &value));
    return value;
}

/* The operations that leave one new value on top. */
static uint64_t produce(struct evaluation *state, uint8_t operation)
{
    struct cursor *code = &state->code;
    unsigned word_size = state->frame->module->word_size;
    switch (operation) {
    case CFI_OP_LIT0 ... CFI_OP_LIT31:
        return operation - CFI_OP_LIT0;
    case CFI_OP_BREG0 ... CFI_OP_BREG31:
        return register_plus_offset(state, operation - CFI_OP_BREG0);
    case CFI_OP_BREGX:
        return register_plus_offset(state, cursor_varint(code));
    case CFI_OP_CONST1U ... CFI_OP_CONST8S: {
        unsigned size = 1u << (operation - CFI_OP_CONST1U) / 2;
        return operation & 1 ? (uint64_t)cursor_signed_number(code, size)
                             : cursor_number(code, size);
    }
    case CFI_OP_CONSTU:
    case CFI_OP_CONSTS:
        return cursor_leb128(code, operation == CFI_OP_CONSTS);
    case CFI_OP_ADDR:
        return cursor_number(code, word_size) + state->frame->bias;
    case CFI_OP_DEREF:
        return load(state, word_size);
    case CFI_OP_DEREF_SIZE:
        return load(state, cursor_byte(code));
    case CFI_OP_DUP:
        return pick(state, 0);
    case CFI_OP_OVER:
        return pick(state, 1);
    case CFI_OP_PICK:
        return pick(state, cursor_byte(code));
    case CFI_OP_ABS: {
        uint64_t value = pop(state);
        return as_signed(state, value) < 0 ? -value : value;
    }
    case CFI_OP_NEG:
        return -pop(state);
    case CFI_OP_NOT:
        return ~pop(state);
    case CFI_OP_PLUS_UCONST:
        return pop(state) + cursor_varint(code);
    default: {
        uint64_t top = pop(state);
        return combine(state, operation, pop(state), top);
    }
    }
}

static void branch(struct evaluation *state, bool taken)
{
    uint64_t target = cursor_signed_number(&state->code, 2);
    target += cursor_offset(&state->code);
    if (target > cursor_end_offset(&state->code))
        note(state, UNWIND_BAD_CFI);
    else if (taken)
        state->code.at = state->code.origin + target;
}

/* Moves the top value below the next `count`. */
static void sink(struct evaluation *state, unsigned count)
{
    pick(state, count);
    for (unsigned i = 0; i < count && state->status == UNWIND_FRAME; i++) {
        uint64_t *upper = &state->stack[state->depth - 1 - i], value = *upper;
        upper[0] = upper[-1];
        upper[-1] = value;
    }
}

static void execute(struct evaluation *state, uint8_t operation)
{
    if (operation == CFI_OP_DROP)
        pop(state);
    else if (operation == CFI_OP_SWAP || operation == CFI_OP_ROT)
        sink(state, operation == CFI_OP_SWAP ? 1 : 2);
    else if (operation == CFI_OP_SKIP || operation == CFI_OP_BRA)
        branch(state, operation == CFI_OP_SKIP || pop(state));
    else if (operation != CFI_OP_NOP)
        push(state, produce(state, operation));
}

enum unwind_status cfi_evaluate(const struct cfi_frame *frame, uint32_t offset,
                                const uint64_t *first, uint64_t *value)
{
    struct evaluation state = {
        .frame = frame,
        .code = cfi_expression(frame->module, frame->function, offset),
        .status = UNWIND_FRAME,
    };
    if (first)
        push(&state, *first);
    for (unsigned count = 0; cursor_has_more(&state.code); count++) {
        if (count == MAX_OPERATIONS || state.status != UNWIND_FRAME)
            break;
        execute(&state, cursor_byte(&state.code));
    }
    if (state.code.failed || cursor_left(&state.code))
        note(&state, UNWIND_BAD_CFI);
    *value = pop(&state);
    return state.status;
}
