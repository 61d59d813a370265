/* A small encoder of the zstd format (RFC 8878): greedy matches, raw literals and the predefined
 * tables. It needs no libc and no setting. */
#ifndef SAMPLER_FIRMWARE_ENCODER_H
#define SAMPLER_FIRMWARE_ENCODER_H

#include <stddef.h>
#include <stdint.h>

#define MSHOT_ENCODER_MAX_INPUT_BYTES 65535
#define MSHOT_ENCODER_HASH_BITS       8
#define MSHOT_ENCODER_SEQUENCES       56

/* Working memory. It need not be cleared, and holds nothing between calls. */
struct mshot_encoder {
    uint16_t last_seen[1 << MSHOT_ENCODER_HASH_BITS];
    struct mshot_sequence {
        uint16_t literals, match, distance;
    } sequences[MSHOT_ENCODER_SEQUENCES];
};

/* Writes one frame and returns its size, which is at most MSHOT_RAW_FRAME_BYTES(size). If the
 * input changes meanwhile the frame is useless, but nothing is read or written out of bounds. */
size_t mshot_encode(struct mshot_encoder *encoder, uint8_t *frame, const uint8_t *input,
                    size_t size);

#endif
