/* A small encoder of the zstd format. Section numbers are those of RFC 8878.
 *
 * Sequences are written last first, so they must be held until their block ends. A frame is
 * therefore cut into blocks of a few dozen, which may refer back to one another. */
#include "sampler/firmware/freestanding/encoder.h"

#include <stdbool.h>

#include "formats/ring/freestanding/block.h"

enum {
    ONE_SEGMENT_WITH_2_BYTE_SIZE = 0x60, /* which is stored less 256 */
    SMALLEST_INPUT_BYTES = 256,
    BLOCK_HEADER_BYTES = 3,
    COMPRESSED_BLOCK = 2,
    RAW_LITERALS_WITH_20_BIT_SIZE = 0x0c,
    SHORTEST_MATCH = 4, /* the format allows 3, but a sequence takes about as many bytes */
    FORMAT_SHORTEST_MATCH = 3,
    REPEAT_OFFSETS = 3,
};

/* One of a sequence's three numbers. It is coded as a symbol, and extra bits that pick a value in
 * the symbol's range. */
struct alphabet {
    const uint8_t *states;     /* of the predefined table in appendix A, sorted by their symbol */
    const uint8_t *firsts;     /* where each symbol's states begin */
    const uint8_t *extra_bits; /* of the symbols from `direct` up; NULL for offsets */
    uint8_t direct;            /* this many values are their own symbol */
    uint8_t state_bits;
};

enum {
    OFFSET,
    MATCH,
    LITERALS,
    ALPHABETS
};

static const uint8_t offset_states[] = {0,  23, 14, 5,  19, 10, 1,  24, 6,  15, 11,
                                        20, 2,  25, 16, 7,  21, 12, 3,  26, 17, 8,
                                        22, 13, 4,  18, 9,  31, 30, 29, 28, 27};
static const uint8_t offset_firsts[] = {0,  1,  2,  3,  4,  5,  6,  8,  10, 12, 13, 14, 15, 16, 17,
                                        18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
static const uint8_t match_states[] = {
    0,  1,  22, 43, 44, 2,  23, 45, 3,  24, 25, 46, 4,  47, 5,  26, 27, 48, 6,  49, 28, 7,
    50, 29, 8,  51, 30, 9,  52, 31, 10, 53, 32, 11, 54, 33, 12, 55, 34, 13, 56, 35, 14, 36,
    15, 37, 16, 38, 17, 39, 18, 40, 19, 41, 20, 42, 21, 63, 62, 61, 60, 59, 58, 57};
static const uint8_t match_firsts[] = {0,  1,  5,  8,  10, 12, 14, 16, 18, 20, 21, 22, 23, 24,
                                       25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38,
                                       39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52,
                                       53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64};
static const uint8_t literal_states[] = {
    0,  1,  22, 43, 2,  23, 44, 24, 45, 3,  46, 4,  25, 26, 47, 5,  48, 6,  27, 28, 49, 7,
    50, 8,  29, 30, 51, 9,  52, 31, 10, 53, 11, 32, 33, 54, 12, 55, 13, 34, 35, 56, 14, 57,
    15, 36, 37, 58, 16, 59, 17, 38, 39, 18, 40, 19, 41, 20, 42, 21, 63, 62, 61, 60};
static const uint8_t literal_firsts[] = {0,  4,  7,  9,  11, 13, 15, 17, 19, 21, 23, 25, 27,
                                         29, 30, 31, 32, 34, 36, 38, 40, 42, 44, 46, 48, 50,
                                         53, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64};
static const uint8_t match_extra_bits[] = {1, 1, 1, 1,  2,  2,  3,  3,  4,  4, 5,
                                           7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
static const uint8_t literal_extra_bits[] = {1, 1, 1, 1,  2,  2,  3,  3,  4,  6,
                                             7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

static const struct alphabet alphabets[ALPHABETS] = {
    [OFFSET] = {offset_states, offset_firsts, NULL, 0, 5},
    [MATCH] = {match_states, match_firsts, match_extra_bits, 32, 6},
    [LITERALS] = {literal_states, literal_firsts, literal_extra_bits, 16, 6},
};

/* Bits go in from the lowest. `next` stops at `end` when too many were put. */
struct output {
    uint8_t *next, *end;
    uint32_t bits;
    unsigned bit_count;
};

/* `value` is below 2 to the `count`, which is at most 24. */
static void put_bits(struct output *out, uint32_t value, unsigned count)
{
    out->bits |= value << out->bit_count;
    for (out->bit_count += count; out->bit_count >= 8; out->bit_count -= 8) {
        if (out->next != out->end)
            *out->next++ = (uint8_t)out->bits;
        out->bits >>= 8;
    }
}

static unsigned highest_bit(uint32_t value)
{
    unsigned bit = 0;
    while (value >>= 1)
        bit++;
    return bit;
}

struct code {
    uint8_t symbol, extra_bits;
    uint16_t extra;
};

static void find_code(const struct alphabet *alphabet, uint32_t value, struct code *code)
{
    unsigned symbol = value, bits = 0;
    if (!alphabet->extra_bits) {
        symbol = bits = highest_bit(value);
    } else if (value >= alphabet->direct) {
        value -= symbol = alphabet->direct;
        for (const uint8_t *next = alphabet->extra_bits; value >> (bits = *next++); symbol++)
            value -= 1u << bits;
    }
    code->symbol = (uint8_t)symbol;
    code->extra_bits = (uint8_t)bits;
    code->extra = (uint16_t)(value & ((1u << bits) - 1));
}

/* Returns the state in which a decoder yields `symbol` and can go on to the state `following`, and
 * puts the bits that take it there, unless `out` is NULL. A symbol's N states are ranked N to
 * 2N - 1, and each leads to the states whose number, with a 1 put in front, begins with its rank.
 */
static unsigned step_back(const struct alphabet *alphabet, unsigned symbol, unsigned following,
                          struct output *out)
{
    unsigned first = alphabet->firsts[symbol], count = alphabet->firsts[symbol + 1] - first;
    unsigned rank = 1u << alphabet->state_bits | following, bits = 0;
    for (; rank >= 2 * count; rank >>= 1)
        bits++;
    if (out)
        put_bits(out, following & ((1u << bits) - 1), bits);
    return alphabet->states[first + rank - count];
}

/* Everything in the reverse of the order in which a decoder reads it (3.1.1.3.2.1.2). */
static void put_sequences(struct output *out, const struct mshot_sequence *sequences,
                          unsigned count)
{
    put_bits(out, count, 8);
    if (!count)
        return;
    put_bits(out, 0, 8); /* the predefined tables */

    uint8_t states[ALPHABETS];
    for (unsigned i = count; i--;) {
        struct code codes[ALPHABETS];
        find_code(&alphabets[OFFSET], sequences[i].distance + REPEAT_OFFSETS, &codes[OFFSET]);
        find_code(&alphabets[MATCH], sequences[i].match - FORMAT_SHORTEST_MATCH, &codes[MATCH]);
        find_code(&alphabets[LITERALS], sequences[i].literals, &codes[LITERALS]);
        bool is_last = i == count - 1;
        for (unsigned a = 0; a < ALPHABETS; a++) {
            states[a] = (uint8_t)step_back(&alphabets[a], codes[a].symbol, is_last ? 0 : states[a],
                                           is_last ? NULL : out);
        }
        for (unsigned a = ALPHABETS; a--;)
            put_bits(out, codes[a].extra, codes[a].extra_bits);
    }
    put_bits(out, states[MATCH], alphabets[MATCH].state_bits);
    put_bits(out, states[OFFSET], alphabets[OFFSET].state_bits);
    put_bits(out, states[LITERALS], alphabets[LITERALS].state_bits);
    put_bits(out, 1, 8 - out->bit_count); /* marks the end, and fills the byte */
}

/* Notes the place, and returns the last one whose first bytes hashed alike. */
static size_t remember(struct mshot_encoder *encoder, const uint8_t *input, size_t at)
{
    const uint8_t *bytes = input + at;
    uint32_t word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    uint16_t *slot = &encoder->last_seen[word * 0x9e3779b1u >> (32 - MSHOT_ENCODER_HASH_BITS)];
    size_t earlier = *slot;
    *slot = (uint16_t)at;
    return earlier;
}

/* Puts the literals from `*position` on and notes the matches, until the input ends or there is no
 * room for another. Returns how many sequences there are. */
static unsigned find_sequences(struct mshot_encoder *encoder, struct output *out,
                               const uint8_t *input, size_t size, size_t *position)
{
    size_t at = *position, literals = 0;
    unsigned count = 0;
    while (at < size && count < MSHOT_ENCODER_SEQUENCES) {
        size_t earlier = size - at >= SHORTEST_MATCH ? remember(encoder, input, at) : at;
        size_t length = 0;
        while (earlier < at && at + length < size && input[earlier + length] == input[at + length])
            length++;
        if (length < SHORTEST_MATCH) {
            put_bits(out, input[at++], 8);
            literals++;
            continue;
        }
        struct mshot_sequence *sequence = &encoder->sequences[count++];
        sequence->literals = (uint16_t)literals;
        sequence->match = (uint16_t)length;
        sequence->distance = (uint16_t)(at - earlier);
        for (size_t end = at + length; ++at < end;) {
            if (size - at >= SHORTEST_MATCH)
                remember(encoder, input, at);
        }
        literals = 0;
    }
    *position = at;
    return count;
}

/* Fills in three bytes that were left for a size. */
static void patch_header(uint8_t *header, uint32_t value)
{
    for (unsigned i = 0; i < 3; i++, value >>= 8)
        header[i] = (uint8_t)value;
}

size_t mshot_encode(struct mshot_encoder *encoder, uint8_t *frame, const uint8_t *input,
                    size_t size)
{
    if (size < SMALLEST_INPUT_BYTES)
        return mshot_block_store_raw(frame, input, size);
    /* Volatile, or the compiler calls memset, which firmware may lack. */
    for (unsigned i = 0; i < 1u << MSHOT_ENCODER_HASH_BITS; i++)
        ((volatile uint16_t *)encoder->last_seen)[i] = 0;

    /* A frame as large as its input is given up, so no block is larger than the window. */
    struct output out = {frame, frame + size, 0, 0};
    put_bits(&out, 0xb528, 16);
    put_bits(&out, 0xfd2f, 16);
    put_bits(&out, (uint32_t)(size - SMALLEST_INPUT_BYTES) << 8 | ONE_SEGMENT_WITH_2_BYTE_SIZE, 24);
    for (size_t position = 0; position < size;) {
        uint8_t *block = out.next;
        put_bits(&out, 0, 24);
        put_bits(&out, 0, 24);
        uint8_t *literals = out.next;
        unsigned count = find_sequences(encoder, &out, input, size, &position);
        uint32_t literal_bytes = (uint32_t)(out.next - literals);
        put_sequences(&out, encoder->sequences, count);
        if (out.next == out.end)
            return mshot_block_store_raw(frame, input, size);

        uint32_t block_bytes = (uint32_t)(out.next - block) - BLOCK_HEADER_BYTES;
        patch_header(block, block_bytes << 3 | COMPRESSED_BLOCK << 1 | (position == size));
        patch_header(block + BLOCK_HEADER_BYTES,
                     literal_bytes << 4 | RAW_LITERALS_WITH_20_BIT_SIZE);
    }
    return (size_t)(out.next - frame);
}
