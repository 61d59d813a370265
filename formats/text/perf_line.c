/* Takes apart single lines of `perf script`. */
#include "formats/text/perf_line.h"

#include <ctype.h>
#include <string.h>

#include "base/units.h"

/* A thread's name has at most 15 bytes, so its words and the fields after it are few. */
enum {
    MAX_HEADING_WORDS = 20,
};

/* The columns that a field takes, with the blanks before it. */
enum {
    PERIOD_COLUMNS = 10,
    ADDRESS_COLUMNS = 16,
    CHAIN_COLUMNS = 24, /* a tab and an address */
};

static bool parse_digits(struct span word, unsigned base, uint64_t *value)
{
    *value = 0;
    for (const char *at = word.at; at < word.end; at++) {
        int digit = (unsigned char)*at;
        if (base == 16 ? !isxdigit(digit) : !isdigit(digit))
            return false;
        *value =
            *value * base + (unsigned)(isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10);
    }
    return span_size(word) && span_size(word) <= (base == 16 ? 16 : 19);
}

static bool parse_id(struct span word, uint32_t *id)
{
    uint64_t value = UINT32_MAX;
    bool valid = span_equals(word, "-1") || parse_digits(word, 10, &value);
    *id = (uint32_t)value;
    return valid;
}

static bool parse_ids(struct span word, struct perf_heading *heading)
{
    const char *slash = memchr(word.at, '/', span_size(word));
    uint32_t pid, tid;
    if (!parse_id((struct span){word.at, slash ? slash : word.end}, &pid) ||
        !parse_id((struct span){slash ? slash + 1 : word.at, word.end}, &tid))
        return false;
    heading->pid = pid;
    heading->tid = tid;
    return true;
}

static bool parse_time(struct span word, uint64_t *time_ns)
{
    char text[32] = "";
    if (span_size(word) >= sizeof text || !span_ends_with(word, ":"))
        return false;
    memcpy(text, word.at, span_size(word) - 1);
    return strchr(text, '.') && !text[strspn(text, "0123456789.")] &&
           units_parse_duration(text, time_ns);
}

static bool is_cpu(struct span word)
{
    uint64_t cpu;
    return span_size(word) > 2 && *word.at == '[' && word.end[-1] == ']' &&
           (parse_digits((struct span){word.at + 1, word.end - 1}, 10, &cpu) ||
            span_equals(word, "[-01]"));
}

static bool consists_of(struct span word, const char *letters)
{
    for (const char *at = word.at; at < word.end; at++)
        if (!*at || !strchr(letters, *at))
            return false;
    return span_size(word);
}

static struct span last_word(struct span fields)
{
    return span_take_last_word(&fields);
}

static bool is_mode(struct span word)
{
    return span_size(word) <= 4 && consists_of(word, "KUHGgMESp");
}

/* The last word is a period if it follows a field that comes after the IDs, or the IDs themselves
 * after a command. Otherwise it is one only if it is as wide as one. */
static bool ends_in_period(struct span fields, size_t indent)
{
    const char *start = fields.at;
    struct span word = span_take_last_word(&fields), before = fields;
    struct span previous = span_take_last_word(&before);
    struct perf_heading unused;
    if (!parse_digits(word, 10, &unused.period))
        return false;
    size_t columns = span_size(previous) ? (size_t)(word.end - previous.end) - 1
                                         : (size_t)(word.end - start) + indent;
    return columns >= PERIOD_COLUMNS || parse_time(previous, &unused.time_ns) || is_cpu(previous) ||
           (parse_ids(previous, &unused) && span_size(before));
}

/* Reads the fields before the event from the right, and leaves the command. */
static void parse_fields(struct span fields, size_t indent, struct perf_heading *heading)
{
    if (ends_in_period(fields, indent))
        parse_digits(span_take_last_word(&fields), 10, &heading->period);
    heading->has_time = parse_time(last_word(fields), &heading->time_ns);
    if (heading->has_time)
        span_take_last_word(&fields);
    struct span before = fields;
    if (consists_of(span_take_last_word(&before), "0123456789:.") &&
        span_size(last_word(before)) == strlen("2025-01-02") && last_word(before).at[4] == '-' &&
        consists_of(span_take_last_word(&before), "0123456789-"))
        fields = before;
    before = fields;
    if (is_mode(span_take_last_word(&before)) && span_size(before))
        fields = before;
    if (is_cpu(last_word(fields)))
        span_take_last_word(&fields);
    heading->has_ids = parse_ids(last_word(fields), heading);
    if (heading->has_ids)
        span_take_last_word(&fields);
    heading->command = fields;
}

/* `word` has been taken from a line in which `previous_end` is the end of the word before. */
static bool is_wide_number(struct span word, const char *previous_end)
{
    uint64_t value;
    return word.end - previous_end >= ADDRESS_COLUMNS && parse_digits(word, 16, &value);
}

/* With no event, the fields end after the time and its period, or else at the first address. */
static const char *end_of_fields(struct span line, size_t indent)
{
    struct span rest = line;
    const char *end = line.at;
    for (int words = 0; words < MAX_HEADING_WORDS && span_size(rest); words++) {
        struct span word = span_take_first_word(&rest);
        uint64_t number;
        if (parse_time(word, &number)) {
            struct span next = span_take_first_word(&rest);
            bool is_period = parse_digits(next, 10, &number) && !is_wide_number(next, word.end);
            return is_period ? next.end : word.end;
        }
        if (words ? is_wide_number(word, end)
                  : indent + span_size(word) > ADDRESS_COLUMNS && parse_digits(word, 16, &number))
            return end;
        end = word.end;
    }
    return line.end;
}

/* These end in a colon, as an event does. */
static bool is_label(struct span word)
{
    return span_equals(word, "ilen:") || span_equals(word, "insn:") || span_equals(word, "IPC:");
}

bool perf_parse_heading(struct span line, size_t indent, struct perf_heading *heading)
{
    const char *end = end_of_fields(line, indent);
    struct perf_heading likeliest = {.event = {end, end}, .rest = {end, line.end}};
    parse_fields((struct span){line.at, end}, indent, &likeliest);

    /* A command may end in a colon too, and so may a word of a function's name. */
    struct span rest = line;
    for (int words = 0; words < MAX_HEADING_WORDS && span_size(rest); words++) {
        struct span before = span_trim((struct span){line.at, rest.at});
        struct span word = span_take_first_word(&rest);
        uint64_t time_ns;
        if (before.end > end || is_label(word))
            break;
        if (span_size(word) < 2 || word.end[-1] != ':' || parse_time(word, &time_ns))
            continue;
        *heading =
            (struct perf_heading){.event = {word.at, word.end - 1}, .rest = {word.end, line.end}};
        parse_fields(before, indent, heading);
        if (heading->has_ids || heading->has_time)
            return true;
        if (!likeliest.has_time)
            likeliest = *heading;
    }
    *heading = likeliest;
    return heading->has_time;
}

bool perf_is_in_chain(struct span line, size_t indent)
{
    struct span word = span_take_first_word(&line);
    uint64_t address;
    return indent + span_size(word) == CHAIN_COLUMNS && parse_digits(word, 16, &address);
}

/* Both the symbol and the path may hold parentheses. A path begins with a slash or a bracket. */
static const char *find_module(struct span text)
{
    if (!span_ends_with(text, ")"))
        return NULL;
    for (const char *at = text.at; at + 2 < text.end; at++)
        if (at[0] == '(' && (at[1] == '/' || at[1] == '[') &&
            (at == text.at || isspace((unsigned char)at[-1])))
            return at;
    const char *last = memrchr(text.at, '(', span_size(text));
    return last && last > text.at && isspace((unsigned char)last[-1]) ? last : NULL;
}

static struct span without_offset(struct span symbol)
{
    const char *plus = memrchr(symbol.at, '+', span_size(symbol));
    uint64_t offset;
    if (plus && symbol.end - plus > 3 && memcmp(plus, "+0x", 3) == 0 &&
        parse_digits((struct span){plus + 3, symbol.end}, 16, &offset))
        symbol.end = plus;
    return symbol;
}

bool perf_parse_frame(struct span line, struct perf_frame *frame)
{
    *frame = (struct perf_frame){.module = {line.end, line.end}};
    if (!parse_digits(span_take_first_word(&line), 16, &frame->address))
        return false;
    const char *module = find_module(line);
    if (module) {
        frame->module = (struct span){module + 1, line.end - 1};
        line = span_trim((struct span){line.at, module});
    }
    frame->module = without_offset(frame->module);
    frame->inlined = span_equals(frame->module, "inlined");
    if (frame->inlined || span_equals(frame->module, "[unknown]"))
        frame->module.end = frame->module.at;
    if (span_ends_with(frame->module, " (deleted)"))
        frame->module.end -= strlen(" (deleted)");
    frame->symbol = without_offset(line);
    return true;
}

/* The fields that follow the frame: registers, branches, an instruction's bytes, and pages. */
static bool begins_addition(struct span word)
{
    static const char *const starts[] = {"ABI:", "N/A", "0x"};
    if (is_label(word))
        return true;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_size(word) >= strlen(starts[i]) && !memcmp(word.at, starts[i], strlen(starts[i])))
            return true;
    bool is_branch =
        memchr(word.at, '/', span_size(word)) && (memmem(word.at, span_size(word), "/-/-/", 5) ||
                                                  memmem(word.at, span_size(word), "/X/-/", 5));
    return is_branch || (span_size(word) > 1 &&
                         consists_of((struct span){word.at, word.end - 1}, "0123456789") &&
                         consists_of((struct span){word.end - 1, word.end}, "KMG"));
}

bool perf_has_address_column(const struct perf_heading *heading)
{
    struct span rest = span_trim(heading->rest);
    return is_wide_number(span_take_first_word(&rest), heading->rest.at);
}

/* perf puts one more blank before a frame's address than before a data address. An address that
 * fills its column tells nothing, since someone may have squeezed the blanks. */
static bool is_data_address(const struct perf_heading *heading, struct span word)
{
    return (heading->has_time || span_size(heading->event)) &&
           word.end - heading->rest.at == ADDRESS_COLUMNS + 1 && span_size(word) < ADDRESS_COLUMNS;
}

/* A data address, its symbol and a weight come before the frame's address, and are as wide. */
bool perf_find_frame(const struct perf_heading *heading, struct perf_frame *frame)
{
    struct span rest = span_trim(heading->rest), found = {rest.at, rest.at};
    const char *end = heading->rest.at, *address = rest.at;
    bool is_open = true, is_first = true;
    for (; span_size(rest); is_first = false) {
        struct span word = span_take_first_word(&rest);
        if (is_wide_number(word, end) || is_first) {
            address = word.at;
            is_open = !is_first || !is_data_address(heading, word);
            found = span_size(found) || !is_open ? found : word;
        } else if (begins_addition(word)) {
            is_open = false;
        } else if (is_open) {
            found = (struct span){address, word.end};
        }
        end = word.end;
    }
    return perf_parse_frame(found, frame);
}

bool perf_is_addition(struct span line)
{
    /* A lone number is a physical address, and one with a name after it a frame. */
    struct span rest = line, word = span_take_first_word(&rest);
    uint64_t address;
    if (parse_digits(word, 16, &address))
        return !span_size(rest) || begins_addition(span_take_first_word(&rest));
    /* -F +srccode: |12  text */
    if (*word.at == '|' || begins_addition(word))
        return true;
    /* -F +srcline: file.c:12, or module[address] */
    if (span_ends_with(line, " (inlined)"))
        line.end -= strlen(" (inlined)");
    const char *end = line.end;
    while (end > line.at && isdigit((unsigned char)end[-1]))
        end--;
    return span_ends_with(line, "]") || (end < line.end && end > line.at && end[-1] == ':');
}
