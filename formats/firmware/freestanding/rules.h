/* The table of unwind rules that `microshot rules` writes into linked firmware, and by which the
 * firmware walks its own stacks. Numbers are in the target's byte order, and offsets count bytes
 * from the table's start.
 *
 * The header is followed by the regions, one of size 0, and the rules. A region's code is cut into
 * pages. Its index has a 16-bit number for each page: how many 16-bit words past the index's start
 * the page's entries begin. They descend by address and the last is for the page's first byte, so a
 * look-up is a short scan. */
#ifndef FORMATS_FIRMWARE_RULES_H
#define FORMATS_FIRMWARE_RULES_H

#include <stdint.h>

#define MSHOT_RULES_SECTION ".mshot_rules"
#define MSHOT_RULES_MAGIC   0x31524d53u /* "SMR1"; another layout takes another number */

enum {
    MSHOT_RULES_PAGE_BYTES = 64,
    MSHOT_RULES_NUMBER_BITS = 11, /* an entry is its offset in the page / 2, then its rule's / 8 */
    MSHOT_RULES_MAX = 1 << MSHOT_RULES_NUMBER_BITS,
    MSHOT_RULE_UNIT_BYTES = 4,
};

/* The compiler fills it in. With nothing after it, no address has a rule. */
struct mshot_rules_header {
    uint32_t magic;
    uint32_t frame_pointer; /* DWARF's number of the register that the firmware follows */
};

struct mshot_rules_region {
    uint32_t start_low, start_high, size, index_offset;
};

/* The CFA is the caller's stack pointer. */
enum mshot_rule_kind {
    MSHOT_RULE_NONE,
    MSHOT_RULE_ROOT,
    MSHOT_RULE_WINDOW, /* SPARC: the CFA and the return address are in the window saved at SP */
    MSHOT_RULE_SP,     /* CFA = SP + offset */
    MSHOT_RULE_FP,     /* CFA = FP + offset */
};

/* The offset and the slots count units. A slot says how far below the CFA a value of the caller
 * is saved; 0 means that it is still in its register. Slots never exceed an offset from SP. */
struct mshot_rule {
    uint16_t offset, return_slot, fp_slot;
    uint8_t link_slot; /* not 0 only in an interrupt's entry, whose caller was interrupted */
    uint8_t kind;      /* enum mshot_rule_kind */
};

#endif
