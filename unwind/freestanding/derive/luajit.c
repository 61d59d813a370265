/* A trace runs in the interpreter's frame, which it makes larger by a constant. It begins by doing
 * that and storing its number. It either loops, or undoes it and jumps on. A side trace is entered
 * from a branch of its parent, with the parent's frame. This is LuaJIT 2.1, with 64-bit pointers.
 */
#include "unwind/freestanding/derive/luajit.h"

#include "base/macros.h"

enum {
    INTERPRETER_FRAME_BYTES = 96, /* with the return address, and what entering a trace adds */
    NUMBER_BYTES = 11,
    MAX_HEAD_BYTES = 256, /* before the number */
    MAX_SKIP_BYTES = 128,
    MAX_TRACE_BYTES = 16 << 10,
    AREA_BYTES = 64 << 10, /* traces fill an area downwards */
    MAX_ANCESTORS = 4,
    CHUNK_BYTES = 256,
    NOT_KNOWN = -1,
};

struct trace {
    uint64_t number, end; /* the instruction that stores it, and the last jump */
    int64_t undone;       /* by how much it raises SP before that jump; NOT_KNOWN if it loops */
};

static int32_t int32_at(const uint8_t *bytes)
{
    return (int32_t)bytes_number(bytes, sizeof(int32_t), false);
}

/* movl $NUMBER, STATE(%r14) */
static bool stores_number(const uint8_t *bytes)
{
    return bytes[0] == 0x41 && bytes[1] == 0xc7 && bytes[2] == 0x86 &&
           int32_at(bytes + 3) < -2048 && int32_at(bytes + 3) > -8192 && int32_at(bytes + 7) > 0 &&
           int32_at(bytes + 7) <= (int32_t)UINT16_MAX;
}

static uint64_t find_number_before(struct code *code, uint64_t address)
{
    uint8_t bytes[CHUNK_BYTES + NUMBER_BYTES];
    for (uint64_t start = address - address % CHUNK_BYTES;
         address - start < MAX_TRACE_BYTES && code_read(&code->reader, start, bytes, sizeof bytes);
         start -= CHUNK_BYTES)
        for (uint64_t at = MIN_OF(address - start + 1, CHUNK_BYTES); at--;)
            if (stores_number(bytes + at))
                return start + at;
    return 0;
}

/* The number of the trace in whose head `address` lies, or 0. */
static uint64_t find_number_ahead(struct code *code, uint64_t address)
{
    struct instruction instruction = {0};
    uint8_t bytes[NUMBER_BYTES];
    for (uint64_t at = address; at - address <= MAX_HEAD_BYTES && instruction.flow <= FLOW_BRANCH &&
                                code_read(&code->reader, at, bytes, sizeof bytes);
         at += instruction.size) {
        if (stores_number(bytes))
            return at;
        code_decode(code, at, &instruction);
    }
    return 0;
}

static int64_t sp_change(const struct instruction *instruction)
{
    const struct operation *first = instruction->operations;
    bool adds = instruction->operation_count == 1 && first->kind == OPERATION_SET &&
                first->first == UNWIND_X86_64_SP && first->second == UNWIND_X86_64_SP;
    return adds ? first->constant : 0;
}

/* Within a trace, a jump only skips a few instructions. */
static bool ends_trace(struct code *code, uint64_t at, const struct instruction *instruction)
{
    return instruction->flow == FLOW_INDIRECT_JUMP ||
           (instruction->flow == FLOW_JUMP && (instruction->target - at > MAX_SKIP_BYTES ||
                                               find_number_ahead(code, instruction->target)));
}

static bool find_trace(struct code *code, uint64_t address, struct trace *trace)
{
    struct instruction now, before = {0};
    uint64_t at = trace->number = find_number_before(code, address);
    for (; at; before = now, at += now.size) {
        code_decode(code, at, &now);
        if (now.flow == FLOW_RETURN || now.flow == FLOW_STOP)
            return false;
        if (ends_trace(code, at, &now))
            break;
    }
    if (at < address)
        return false;
    uint64_t length = at - trace->number;
    bool loops = now.target - trace->number < length ||
                 (before.flow == FLOW_BRANCH && before.target - trace->number < length);
    trace->end = at;
    trace->undone = loops ? NOT_KNOWN : sp_change(&before);
    return true;
}

static int64_t growth_at_head(struct code *code, const struct trace *trace)
{
    static const uint8_t sizes[] = {4, 7};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct instruction instruction;
        code_decode(code, trace->number - sizes[i], &instruction);
        if (instruction.size == sizes[i] && sp_change(&instruction) < 0)
            return -sp_change(&instruction);
    }
    return 0;
}

static bool is_head(struct code *code, uint64_t address, const struct trace *trace)
{
    return trace->number - address <= MAX_HEAD_BYTES &&
           find_number_ahead(code, address) == trace->number;
}

/* A jump that ends a trace is no way to a side trace, unless it follows a loop. */
static bool find_parent(struct code *code, const struct trace *child, struct trace *parent)
{
    uint8_t bytes[CHUNK_BYTES + 6];
    for (uint64_t start = child->end;
         start - child->end < AREA_BYTES && code_read(&code->reader, start, bytes, sizeof bytes);
         start += CHUNK_BYTES) {
        for (size_t at = 0; at < CHUNK_BYTES; at++) {
            size_t size = bytes[at] == 0xe9                              ? 5
                          : bytes[at] == 0x0f && bytes[at + 1] >> 4 == 8 ? 6
                                                                         : 0;
            if (size && is_head(code, start + at + size + int32_at(bytes + at + size - 4), child) &&
                find_trace(code, start + at, parent) && parent->number != child->number &&
                (start + at < parent->end || parent->undone == NOT_KNOWN))
                return true;
        }
    }
    return false;
}

static int64_t growth_of(struct code *code, struct trace trace)
{
    int64_t growth = 0;
    for (unsigned i = 0; i < MAX_ANCESTORS; i++) {
        if (trace.undone != NOT_KNOWN)
            return growth + trace.undone;
        growth += growth_at_head(code, &trace);
        struct trace parent;
        if (!find_parent(code, &trace, &parent))
            return code->budget < 0 ? NOT_KNOWN : growth;
        trace = parent;
    }
    return NOT_KNOWN;
}

struct unwind_rule luajit_derive(struct code *code, uint64_t pc, uint64_t *end)
{
    struct trace trace;
    if (code->architecture->machine != UNWIND_X86_64)
        return (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
    uint64_t ahead = find_number_ahead(code, pc);
    if (!find_trace(code, ahead ? ahead : pc, &trace))
        return (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
    int64_t growth = pc == trace.end && trace.undone != NOT_KNOWN ? 0 : growth_of(code, trace);
    if (pc < trace.number)
        growth -= growth_at_head(code, &trace);
    if (growth < 0 || growth > UINT16_MAX)
        return (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
    *end = trace.end;
    return (struct unwind_rule){.kind = UNWIND_RULE_OFFSET | UNWIND_RULE_DERIVED,
                                .base = UNWIND_X86_64_SP,
                                .fp_slot = -2,
                                .extra_slot = -3,
                                .offset = (int32_t)(INTERPRETER_FRAME_BYTES + growth)};
}
