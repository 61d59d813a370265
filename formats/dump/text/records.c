/* Reads Intel HEX and S-records. */
#include "formats/dump/text/records.h"

#include <ctype.h>
#include <string.h>

#include "base/cursor.h"
#include "formats/dump/text/hex.h"

enum {
    INTEL_HEAD_BYTES = 4, /* the count, two of the address, the type */
    MAX_RECORD_BYTES = INTEL_HEAD_BYTES + UINT8_MAX + 1,
    LEAST_DIGITS = 9,

    INTEL_DATA = 0,
    INTEL_SEGMENT_BASE = 2,
    INTEL_LINEAR_BASE = 4,
};

static uint8_t sum_of(const uint8_t *bytes, size_t size)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += bytes[i];
    return sum;
}

static bool take_intel(struct hex_records *records, const uint8_t *bytes, size_t size,
                       struct dump_memory *memory)
{
    size_t count = bytes[0];
    if (size != INTEL_HEAD_BYTES + count + 1 || sum_of(bytes, size) != 0)
        return false;
    const uint8_t *data = bytes + INTEL_HEAD_BYTES;
    unsigned type = bytes[3];
    if (type == INTEL_DATA)
        dump_memory_write(memory, records->base + bytes_number(bytes + 1, 2, true), data, count);
    else if ((type == INTEL_SEGMENT_BASE || type == INTEL_LINEAR_BASE) && count == 2)
        records->base = bytes_number(data, 2, true) << (type == INTEL_LINEAR_BASE ? 16 : 4);
    records->intel_lines++;
    return true;
}

static bool take_motorola(struct hex_records *records, unsigned type, const uint8_t *bytes,
                          size_t size, struct dump_memory *memory)
{
    if (size != 1u + bytes[0] || sum_of(bytes, size) != UINT8_MAX)
        return false;
    size_t address_bytes = type + 1; /* S1 to S3 hold the data */
    if (type >= 1 && type <= 3 && size > address_bytes + 2)
        dump_memory_write(memory, bytes_number(bytes + 1, address_bytes, true),
                          bytes + 1 + address_bytes, size - address_bytes - 2);
    records->motorola_lines++;
    return true;
}

bool hex_records_take(struct hex_records *records, const char *line, struct dump_memory *memory)
{
    const char *end = line + strlen(line);
    while (end > line && end[-1] == ' ')
        end--;
    const char *digits = end;
    while (digits > line && hex_is_digit(digits[-1]))
        digits--;
    size_t count = (size_t)(end - digits);
    if (digits == line || count < LEAST_DIGITS || count / 2 > MAX_RECORD_BYTES)
        return false;

    /* An S-record's first digit is its type. */
    bool is_intel = digits[-1] == ':', is_motorola = toupper(digits[-1]) == 'S';
    if (!is_intel && !is_motorola)
        return false;
    uint8_t bytes[MAX_RECORD_BYTES];
    size_t size = (count - is_motorola) / 2;
    hex_decode(digits + is_motorola, size, bytes);
    if (is_intel ? take_intel(records, bytes, size, memory)
                 : take_motorola(records, hex_value(*digits), bytes, size, memory))
        return true;

    /* A bad checksum counts as damage only if the record fills the line. Other output may happen to
     * end like a record. */
    bool is_whole_line = digits - 1 == line + strspn(line, " ");
    records->bad_lines += is_whole_line;
    return is_whole_line;
}
