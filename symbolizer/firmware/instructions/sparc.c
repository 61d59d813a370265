/* Decodes SPARC V8's calls. One instruction makes a frame and one ends it, so its CFI is exact. */
#include "symbolizer/firmware/instructions/instruction.h"

enum {
    CALL = 1,
    ARITHMETIC = 2,
    OR = 0x02,
    JMPL = 0x38,
    O7 = 15
};

void decode_sparc(uint32_t code, struct instruction *in)
{
    in->length = 4;
    if (code >> 30 == CALL) {
        in->calls = true;
        in->target = (uint32_t)(in->address + (code << 2));
    } else if (code >> 30 == ARITHMETIC && bit_field(code, 25, 5) == O7) {
        in->calls = bit_field(code, 19, 6) == JMPL;
        in->restores_link = bit_field(code, 19, 6) == OR;
    }
}
