/* Takes the ring off the device: as lines of text, or in parts. */
#include "sampler/firmware/freestanding/export.h"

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

void mshot_print_lines(struct mshot_print *print, const void *bytes, size_t size)
{
    enum {
        HEAD_WORDS = MSHOT_LINE_HEAD_BYTES / 4
    };
    uint32_t line[HEAD_WORDS + MSHOT_LINE_DATA_BYTES / 4 + 1];
    uint8_t *line_bytes = (uint8_t *)line;
    for (size_t done = 0; done < size;) {
        line[0] = print->id;
        line[1] = mshot_le32(print->offset);
        line[2] = mshot_le32(print->size);
        size_t used = MSHOT_LINE_HEAD_BYTES;
        for (; used < sizeof line - MSHOT_LINE_CHECKSUM_BYTES && print->offset < print->size;
             print->offset++, done++)
            line_bytes[used++] = done < size ? ((const volatile uint8_t *)bytes)[done] : 0;
        line[used / 4] = mshot_le32(mshot_checksum(MSHOT_CHECKSUM_START, line, used));

        for (const char *prefix = MSHOT_LINE_PREFIX; *prefix; prefix++)
            print->put(*prefix);
        for (size_t i = 0; i < used + MSHOT_LINE_CHECKSUM_BYTES; i++) {
            put_hex_digit(print->put, line_bytes[i] >> 4);
            put_hex_digit(print->put, line_bytes[i] & 15);
        }
        print->put('\r');
        print->put('\n');
    }
}

void mshot_print_copy(const void *copy, size_t size, void (*put_character)(char character))
{
    size &= ~(size_t)3;
    /* Two dumps get the same number only if their lines can stand in for each other. */
    struct mshot_print print = {put_character, mshot_checksum(MSHOT_CHECKSUM_START, copy, size), 0,
                                (uint32_t)size};
    mshot_print_lines(&print, copy, size);
}

void mshot_print_ring(void (*put_character)(char character))
{
    bool was_sampling = mshot_run.sampling;
    mshot_pause();
    mshot_print_copy(&mshot_ring, MSHOT_RING_BYTES, put_character);
    if (was_sampling)
        mshot_resume();
}
