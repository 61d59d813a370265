/* Listings of memory in hex: an address, then bytes or words, then perhaps their characters.
 *
 *     0x20000000 <mshot_ring>: 0x184d2a5a 0x0000002c    gdb's x, QEMU's xp
 *     0x20000000: 184d2a5a 0000002c                     OpenOCD's mdw, U-Boot's md
 *     20000000 = 5A 2A 4D 18  2C 00 00 00  Z*M.,...     J-Link's mem
 *     00000000: 5a2a 4d18 2c00 0000  Z*M.,...           xxd; hexdump has no colon
 *     5a2a4d182c000000                                  xxd -p
 *     0x5a, 0x2a, 0x4d, 0x18,                           xxd -i; od -An has only spaces
 */
#ifndef FORMATS_DUMP_TEXT_LISTING_H
#define FORMATS_DUMP_TEXT_LISTING_H

#include "base/buffer.h"
#include "formats/dump/memory.h"

/* Starts zeroed, but for `other_order`. */
struct hex_listing {
    /* A listing does not say in which order a word's bytes lay. The usual one is as printed for
     * xxd's groups of two, and little-endian for the rest; this turns both round. */
    bool other_order;
    bool has_words;
    uint64_t lines;

    struct buffer row; /* the bytes of the last line */
    uint64_t next;     /* the address after them */
    bool row_repeats;  /* a "*" stood for more of them */
    uint64_t repeat_cost;
    uint64_t bare_bytes; /* read from lines that have no address */

    /* The last line's values, if the next line may hold the rest of them. */
    struct buffer open_values;
    uint64_t open_address;
};

/* `line` is from dump_lines_next(). One that is no part of a listing is passed over. */
void hex_listing_take(struct hex_listing *listing, const char *line, struct dump_memory *memory);
void hex_listing_deinit(struct hex_listing *listing);

#endif
