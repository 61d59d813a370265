/* Reads the hex listings of debuggers and of xxd. */
#include "formats/dump/text/listing.h"

#include <ctype.h>
#include <string.h>

#include "formats/dump/text/hex.h"
#include "formats/dump/text/lines.h"

enum {
    MAX_ADDRESS_DIGITS = 16,
    LEAST_ADDRESS_DIGITS = 4,
    LEAST_UNMARKED_DIGITS = 6, /* with no colon after them */
    MAX_ADDRESS_COLUMN = 160,  /* a prompt or a timestamp may come first */
    MAX_WORD_BYTES = 8,
    LEAST_BARE_DIGITS = 16,
    /* Longer runs of one row lie between blocks, if they are in a ring at all. */
    MAX_REPEATED_BYTES = 1 << 20,
    REPEAT_BUDGET_BYTES = 64 << 20,
    REPEAT_BYTES_A_LINE = 256,
    USUAL_ROW_BYTES = 16,
};

/* Lines without addresses go where no device has memory. */
#define BARE_ADDRESS (UINT64_C(0x5a) << 56)

struct number {
    const char *digits;
    size_t count;
    bool has_prefix;
};

struct row_start {
    uint64_t address;
    const char *values;
    bool like_xxd;
};

static const char *skip_spaces(const char *text)
{
    while (*text == ' ')
        text++;
    return text;
}

static inline struct number number_at(const char *text)
{
    bool has_prefix = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    const char *digits = text + (has_prefix ? 2 : 0);
    return (struct number){digits, hex_count(digits), has_prefix};
}

static bool is_value(struct number number)
{
    char after = number.digits[number.count];
    return number.count && number.count % 2 == 0 && (after == ' ' || after == '\0');
}

static bool read_address(const char *text, bool begins_line, struct row_start *start)
{
    struct number number = number_at(text);
    if (number.count < (number.has_prefix ? 1 : LEAST_ADDRESS_DIGITS) ||
        number.count > MAX_ADDRESS_DIGITS)
        return false;
    const char *end = number.digits + number.count, *mark = skip_spaces(end);
    if (*mark == '<' && strstr(mark, ">:"))
        mark = strstr(mark, ">:") + 1;
    bool marked = (*mark == ':' || *mark == '=') && mark[1] == ' ';
    if (!marked && (!begins_line || mark == end || number.count < LEAST_UNMARKED_DIGITS))
        return false;

    *start = (struct row_start){.values = skip_spaces(mark + marked),
                                .like_xxd = !number.has_prefix && *mark == ':'};
    for (size_t i = 0; i < number.count; i++)
        start->address = start->address << 4 | hex_value(number.digits[i]);
    return is_value(number_at(start->values));
}

static bool find_address(const char *line, struct row_start *start)
{
    for (size_t i = 0; i < MAX_ADDRESS_COLUMN && line[i]; i++)
        if ((i == 0 || !isalnum(line[i - 1])) && read_address(line + i, i == 0, start))
            return true;
    return false;
}

/* Returns the end of the bytes that it wrote. */
static inline uint8_t *decode_value(struct number value, bool reversed, uint8_t *bytes)
{
    size_t size = value.count / 2;
    for (size_t i = 0; i < size; i++)
        hex_decode(value.digits + 2 * i, 1, bytes + (reversed ? size - 1 - i : i));
    return bytes + size;
}

static uint8_t *begin_row(struct hex_listing *listing)
{
    listing->row.size = 0;
    return (uint8_t *)buffer_reserve(&listing->row, DUMP_MAX_LINE_BYTES / 2);
}

static void read_row(struct hex_listing *listing, const struct row_start *start)
{
    size_t width = number_at(start->values).count, first_gap = 0;
    bool is_word = width > 2 && width <= 2 * MAX_WORD_BYTES;
    bool reversed = is_word && (start->like_xxd && width == 4) == listing->other_order;
    listing->has_words |= is_word;

    uint8_t *first = begin_row(listing), *next = first;
    for (const char *text = start->values;;) {
        struct number value = number_at(text);
        if (!is_value(value) || value.count > width)
            break;
        next = decode_value(value, reversed, next);
        const char *end = value.digits + value.count;
        text = skip_spaces(end);
        size_t gap = (size_t)(text - end), size = (size_t)(next - first);
        first_gap = first_gap ? first_gap : gap;
        /* The column of characters may look like digits, but has only one for each byte. */
        bool at_characters =
            gap > first_gap && !value.has_prefix && strnlen(text, size + 1) <= size;
        if (value.count < width || at_characters)
            break;
    }
    listing->row.size = (size_t)(next - first);
}

static void write_row(struct hex_listing *listing, uint64_t address, struct dump_memory *memory)
{
    dump_memory_write(memory, address, (const uint8_t *)listing->row.data, listing->row.size);
    listing->next = address + listing->row.size;
}

/* A few bytes of text can stand for any amount of memory, so the work has a budget. What it leaves
 * out reads as zeros, which is what such rows mostly are. */
static void repeat_row(struct hex_listing *listing, uint64_t until, struct dump_memory *memory)
{
    uint64_t budget = MIN_OF(listing->repeat_cost + MAX_REPEATED_BYTES,
                             REPEAT_BUDGET_BYTES + listing->lines * REPEAT_BYTES_A_LINE);
    while (listing->row_repeats && listing->next < until && listing->repeat_cost < budget) {
        write_row(listing, listing->next, memory);
        listing->repeat_cost += MAX_OF(listing->row.size, USUAL_ROW_BYTES);
    }
    listing->row_repeats = false;
}

static bool take_bare_digits(struct hex_listing *listing, const char *line,
                             struct dump_memory *memory)
{
    struct number number = number_at(line);
    if (!number.count || number.has_prefix || *skip_spaces(line + number.count))
        return false;
    if (listing->row_repeats && number.count <= MAX_ADDRESS_DIGITS) { /* hexdump's last address */
        repeat_row(listing, strtoull(line, NULL, 16), memory);
        return true;
    }
    if (!is_value(number) || (number.count < LEAST_BARE_DIGITS && !listing->bare_bytes))
        return false;
    decode_value(number, false, begin_row(listing));
    listing->row.size = number.count / 2;
    write_row(listing, BARE_ADDRESS + listing->bare_bytes, memory);
    listing->bare_bytes += listing->row.size;
    listing->lines++;
    return true;
}

bool hex_listing_take(struct hex_listing *listing, const char *line, struct dump_memory *memory)
{
    line = skip_spaces(line);
    if (*line == '*' && !*skip_spaces(line + 1)) {
        listing->row_repeats = listing->row.size != 0;
        return true;
    }
    struct row_start start;
    if (!find_address(line, &start))
        return take_bare_digits(listing, line, memory);
    repeat_row(listing, start.address, memory);
    read_row(listing, &start);
    write_row(listing, start.address, memory);
    listing->lines++;
    return true;
}

void hex_listing_deinit(struct hex_listing *listing)
{
    buffer_deinit(&listing->row);
}
