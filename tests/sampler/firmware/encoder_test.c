/* The firmware's encoder, against libzstd's decoder. */
#include "sampler/firmware/freestanding/encoder.h"

#include <criterion/criterion.h>
#include <string.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/ring/freestanding/block.h"
#include "tests/support/random.h"

/* Every buffer is exactly as large as promised, for the sanitizer. Returns the frame's size. */
static size_t assert_round_trip(const uint8_t *bytes, size_t size)
{
    static struct mshot_encoder encoder;
    AUTO_FREE uint8_t *input = memcpy(alloc_bytes(size + !size), bytes, size);
    AUTO_FREE uint8_t *frame = alloc_bytes(MSHOT_RAW_FRAME_BYTES(size));
    AUTO_FREE uint8_t *output = alloc_bytes(size + 1);
    size_t frame_bytes = mshot_encode(&encoder, frame, input, size);
    size_t decoded = ZSTD_decompress(output, size + 1, frame, frame_bytes);
    if (decoded != size || memcmp(output, bytes, size) || frame_bytes > MSHOT_RAW_FRAME_BYTES(size))
        cr_assert_fail("%zu bytes did not come back: %s", size, ZSTD_getErrorName(decoded));
    return frame_bytes;
}

/* As likely to be short as long. */
static size_t random_length(uint64_t *seed, unsigned most_bits)
{
    return random_below(seed, UINT64_C(1) << random_below(seed, most_bits + 1));
}

static void fill_with_literals_and_matches(uint8_t *bytes, size_t size, uint64_t *seed)
{
    unsigned most_bits = 2 + random_below(seed, 15), alphabet = 1 + random_length(seed, 8);
    for (size_t at = 0; at < size;) {
        for (size_t n = 1 + random_length(seed, most_bits); n && at < size; n--)
            bytes[at++] = (uint8_t)random_below(seed, alphabet);
        size_t distance = 1 + random_length(seed, 16) % at;
        for (size_t n = random_length(seed, most_bits); n && at < size; n--, at++)
            bytes[at] = bytes[at - distance];
    }
}

static uint8_t bytes[MSHOT_ENCODER_MAX_INPUT_BYTES];

Test(encoder, libzstd_decodes_any_mix_of_literals_and_matches)
{
    uint64_t seed = 6;
    for (int round = 0; round < 3000; round++) {
        size_t size = round % 30 ? random_below(&seed, 3000) : random_below(&seed, sizeof bytes);
        fill_with_literals_and_matches(bytes, size, &seed);
        assert_round_trip(bytes, size);
    }
}

Test(encoder, every_length_of_match_and_of_literals_has_a_code)
{
    uint64_t seed = 7;
    for (size_t length = 0; length + 300 < sizeof bytes; length += 1 + length / 16) {
        memset(bytes, 0, sizeof bytes);
        cr_assert_lt(assert_round_trip(bytes, length + 256), 32);
        for (size_t i = 0; i < length; i++)
            bytes[i] = (uint8_t)random_next(&seed);
        cr_assert_lt(assert_round_trip(bytes, length + 300), length + 64);
    }
}

Test(encoder, what_does_not_shrink_is_stored)
{
    uint64_t seed = 8;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)random_next(&seed);
    cr_assert_eq(assert_round_trip(bytes, sizeof bytes), MSHOT_RAW_FRAME_BYTES(sizeof bytes));
    cr_assert_eq(assert_round_trip(bytes, 0), MSHOT_RAW_FRAME_BYTES(0));
}
