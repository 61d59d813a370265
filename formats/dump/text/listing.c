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
    LEAST_BARE_BYTES = 4,
    MAX_JOINED_BYTES = 512,
    /* A longer run of identical rows cannot be part of a block, so nothing is lost by cutting it.
     */
    MAX_REPEATED_BYTES = 1 << 20,
    REPEAT_BUDGET_BYTES = 64 << 20,
    REPEAT_BYTES_A_LINE = 256,
    USUAL_ROW_BYTES = 16,
};

/* The bytes of lines that have no address are put here, where no device has memory. */
#define BARE_ADDRESS (UINT64_C(0x5a) << 56)

struct number {
    const char *digits;
    size_t count;
    bool has_prefix;
};

struct row_start {
    uint64_t address;
    const char *values;
    bool marked; /* a colon or an equals sign follows the address */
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

/* What follows an address's digits, after the name that gdb may have given it. */
static const char *skip_symbol(const char *text)
{
    text = skip_spaces(text);
    const char *end = *text == '<' ? strstr(text, ">: ") : NULL;
    return end ? end + 1 : text;
}

static bool is_mark(const char *text)
{
    return (text[0] == ':' || text[0] == '=') && text[1] == ' ';
}

static bool read_address(const char *text, bool begins_line, struct row_start *start)
{
    struct number number = number_at(text);
    if (number.count < (number.has_prefix ? 1 : LEAST_ADDRESS_DIGITS) ||
        number.count > MAX_ADDRESS_DIGITS)
        return false;
    const char *end = number.digits + number.count, *mark = skip_symbol(end);
    bool marked = is_mark(mark);
    if (!marked && (!begins_line || mark == end || number.count < LEAST_UNMARKED_DIGITS))
        return false;

    *start = (struct row_start){.values = skip_spaces(mark + marked),
                                .marked = marked,
                                .like_xxd = !number.has_prefix && *mark == ':'};
    for (size_t i = 0; i < number.count; i++)
        start->address = start->address << 4 | hex_value(number.digits[i]);

    /* If the first value is itself an address, this was a timestamp. */
    struct number first = number_at(start->values);
    return is_value(first) && !is_mark(skip_symbol(first.digits + first.count));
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

static void take_row(struct hex_listing *listing, const struct row_start *start,
                     struct dump_memory *memory)
{
    repeat_row(listing, start->address, memory);
    read_row(listing, start);
    write_row(listing, start->address, memory);
}

/* One run of digits, or single bytes with spaces or commas between. */
static bool read_bare_row(struct hex_listing *listing, const char *line)
{
    uint8_t *first = begin_row(listing), *next = first;
    for (const char *text = line; *text; text += strspn(text, " ,")) {
        struct number value = number_at(text);
        text = value.digits + value.count;
        bool is_run = value.digits == line && !*skip_spaces(text);
        if (!value.count || value.count % 2 || (value.count > 2 && !is_run))
            return false;
        next = decode_value(value, false, next);
    }
    listing->row.size = (size_t)(next - first);
    return listing->row.size >= (listing->bare_bytes ? 1 : LEAST_BARE_BYTES);
}

static bool has_only_values(const char *line)
{
    while (hex_is_digit(*line) || *line == ' ' || *line == 'x' || *line == ',')
        line++;
    return !*line;
}

static void take_bare_line(struct hex_listing *listing, const char *line,
                           struct dump_memory *memory)
{
    if (listing->row_repeats && hex_count(line) <= MAX_ADDRESS_DIGITS) {
        repeat_row(listing, strtoull(line, NULL, 16), memory); /* hexdump's last address */
    } else if (read_bare_row(listing, line)) {
        write_row(listing, BARE_ADDRESS + listing->bare_bytes, memory);
        listing->bare_bytes += listing->row.size;
        listing->lines++;
    }
}

/* The rows of OpenOCD and gdb are wider than 80 columns, and a terminal breaks them anywhere. */
static void rejoin_row(struct hex_listing *listing, const char *rest, struct dump_memory *memory)
{
    struct buffer *values = &listing->open_values;
    const char *text = buffer_text(values), *last_space = strrchr(text, ' ');
    bool ends_in_whole_value = !last_space || strlen(last_space + 1) == strcspn(text, " ");
    if (ends_in_whole_value && *rest != ' ')
        buffer_append_byte(values, ' '); /* the terminal dropped the space at the break */
    buffer_append_text(values, rest);
    take_row(listing,
             &(struct row_start){.address = listing->open_address, .values = buffer_text(values)},
             memory);
}

static const char *skip_timestamp(const char *line)
{
    const char *end = *line == '[' ? strchr(line, ']') : NULL;
    return end ? end + 1 + (end[1] == ' ') : line;
}

void hex_listing_take(struct hex_listing *listing, const char *line, struct dump_memory *memory)
{
    const char *text = skip_timestamp(line);
    struct buffer *open = &listing->open_values;
    if (open->size && open->size < MAX_JOINED_BYTES && has_only_values(text)) {
        rejoin_row(listing, text, memory);
        return;
    }
    open->size = 0;
    text = skip_spaces(text);
    struct row_start start;
    if (*text == '*' && !*skip_spaces(text + 1)) {
        listing->row_repeats = listing->row.size != 0;
    } else if (find_address(text, &start)) {
        take_row(listing, &start, memory);
        listing->lines++;
        listing->open_address = start.address;
        if (start.marked && !start.like_xxd)
            buffer_append_text(open, start.values);
    } else if (has_only_values(text)) {
        take_bare_line(listing, text, memory);
    }
}

void hex_listing_deinit(struct hex_listing *listing)
{
    buffer_deinit(&listing->row);
    buffer_deinit(&listing->open_values);
}
