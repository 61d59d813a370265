/* Lists of addresses as text. */
#include "symbolizer/addresses.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* The byte order mark of UTF-8, and the two bytes of UTF-16's. With its zeros passed over, UTF-16
 * reads as ASCII. */
#define MARK_BYTES "\xef\xbb\xbf\xff\xfe"

enum {
    READ_BYTES = 64 << 10,
    MAX_BATCH = 1 << 18,
    MAX_WORD_BYTES = 64,
};

bool address_parse(const char *text, size_t length, uint64_t *address)
{
    size_t at = length > 2 && text[0] == '0' && tolower((uint8_t)text[1]) == 'x' ? 2 : 0;
    for (*address = 0; at < length; at++) {
        int digit = tolower((uint8_t)text[at]);
        if (!isxdigit(digit) || *address >> 60)
            return false;
        *address = *address << 4 | (uint64_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return length;
}

static struct error *end_word(struct address_reader *reader, address_list *addresses)
{
    uint64_t address;
    if (!reader->word.size)
        return NULL;
    if (reader->word.size > MAX_WORD_BYTES ||
        !address_parse(reader->word.data, reader->word.size, &address))
        return error_hint(error_new("line %zu of %s: '%s' is not an address", reader->lines + 1,
                                    reader->name, buffer_text(&reader->word)),
                          "write addresses in hexadecimal, such as 0x1a2b0");
    VEC_PUSH(addresses, address);
    reader->word.size = 0;
    return NULL;
}

static struct error *take_byte(struct address_reader *reader, char byte, address_list *addresses)
{
    if (!byte || (!reader->word.size && strchr(MARK_BYTES, byte)))
        return NULL;
    bool separates = isspace((uint8_t)byte) || byte == ',';
    if (!separates)
        buffer_append_byte(&reader->word, byte);
    if (separates || reader->word.size > MAX_WORD_BYTES)
        TRY(end_word(reader, addresses));
    reader->lines += byte == '\n';
    return NULL;
}

struct error *address_reader_next(struct address_reader *reader, address_list *addresses)
{
    char bytes[READ_BYTES];
    do {
        ssize_t got = read(reader->fd, bytes, sizeof bytes);
        if (got < 0 && errno != EINTR)
            return error_from_errno(errno, "cannot read %s", reader->name);
        reader->ended = got == 0;
        if (reader->ended)
            return end_word(reader, addresses);
        for (ssize_t i = 0; i < got; i++)
            TRY(take_byte(reader, bytes[i], addresses));
    } while (addresses->count < MAX_BATCH &&
             poll(&(struct pollfd){reader->fd, POLLIN, 0}, 1, 0) > 0);
    return NULL;
}

void address_reader_deinit(struct address_reader *reader)
{
    buffer_deinit(&reader->word);
}
