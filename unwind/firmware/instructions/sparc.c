/* Decodes SPARC V8. CFI describes register windows exactly, so this is for leaf functions. */
#include "unwind/firmware/instructions/instruction.h"

enum {
    BRANCH = 0,
    CALL = 1,
    ARITHMETIC = 2
};
enum {
    ADD = 0x00,
    OR = 0x02,
    SUB = 0x04,
    JMPL = 0x38
};
enum {
    SP = 14,
    O7 = 15,
    ON_INTEGERS = 2,
    ON_FLOATS = 6,
    ALWAYS = 8
};

static void decode_arithmetic(uint32_t code, struct instruction *in)
{
    unsigned operation = bit_field(code, 19, 6), destination = bit_field(code, 25, 5);
    if (operation == JMPL) {
        in->calls = destination == O7;
        in->branches = in->has_delay_slot = !in->calls;
    } else if (operation == OR && destination == O7) {
        in->restores_link = in->branches = true;
    } else if ((operation == ADD || operation == SUB) && destination == SP) {
        in->sp_unknown = bit_field(code, 14, 5) != SP || !bit_field(code, 13, 1);
        in->sp_change = sign_extend(code, 13) * (operation == SUB ? -1 : 1);
    }
}

void decode_sparc(uint32_t code, struct instruction *in)
{
    unsigned kind = bit_field(code, 22, 3);
    in->length = 4;
    if (code >> 30 == CALL) {
        in->calls = true;
        in->target = (uint32_t)(in->address + (code << 2));
    } else if (code >> 30 == ARITHMETIC) {
        decode_arithmetic(code, in);
    } else if (code >> 30 == BRANCH && (kind == ON_INTEGERS || kind == ON_FLOATS)) {
        bool annuls = bit_field(code, 29, 1);
        in->branches = bit_field(code, 25, 4) == ALWAYS;
        in->has_delay_slot = in->branches && !annuls;
        in->conditions_next = !in->branches && annuls;
    }
}
