/* Takes the ring off the device: as lines of text, or in parts. */
#include "formats/dump/freestanding/device.h"
#include "sampler/firmware/freestanding/ring.h"

size_t mshot_read_ring(size_t offset, void *buffer, size_t size)
{
    const volatile uint8_t *ring = (const volatile uint8_t *)&mshot_ring;
    size_t copied = 0;
    for (; copied < size && offset < MSHOT_RING_BYTES; copied++)
        ((uint8_t *)buffer)[copied] = ring[offset++];
    return copied;
}

static void put_hex_digit(void (*put)(char), unsigned digit)
{
    put((char)(digit < 10 ? '0' + digit : 'a' + digit - 10));
}

void mshot_print_ring(void (*put_character)(char character))
{
    bool was_sampling = mshot_run.sampling;
    mshot_pause();

    enum {
        HEAD_WORDS = MSHOT_LINE_HEAD_BYTES / 4
    };
    uint32_t line[HEAD_WORDS + MSHOT_LINE_DATA_BYTES / 4 + 1];
    /* Two dumps get the same number only if their lines can stand in for each other. */
    line[0] = mshot_checksum(MSHOT_CHECKSUM_START, &mshot_ring, MSHOT_RING_BYTES);
    line[2] = mshot_le32(MSHOT_RING_BYTES);
    for (uint32_t offset = 0; offset < MSHOT_RING_BYTES; offset += MSHOT_LINE_DATA_BYTES) {
        line[1] = mshot_le32(offset);
        size_t size = MSHOT_LINE_HEAD_BYTES +
                      mshot_read_ring(offset, line + HEAD_WORDS, MSHOT_LINE_DATA_BYTES);
        line[size / 4] = mshot_le32(mshot_checksum(MSHOT_CHECKSUM_START, line, size));

        for (const char *prefix = MSHOT_LINE_PREFIX; *prefix; prefix++)
            put_character(*prefix);
        for (size_t i = 0; i < size + MSHOT_LINE_CHECKSUM_BYTES; i++) {
            put_hex_digit(put_character, ((uint8_t *)line)[i] >> 4);
            put_hex_digit(put_character, ((uint8_t *)line)[i] & 15);
        }
        put_character('\r');
        put_character('\n');
    }
    if (was_sampling)
        mshot_resume();
}
