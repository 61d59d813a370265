/* Takes apart single lines of `perf script`. */
#include "formats/text/perf_line.h"

#include <ctype.h>
#include <string.h>

#include "base/units.h"

/* A thread's name has at most 15 bytes, so its words and the fields after it are few. */
enum {
    MAX_HEADING_WORDS = 16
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
    heading->has_pid = slash;
    return parse_id((struct span){word.at, slash ? slash : word.end}, &heading->pid) &&
           parse_id((struct span){slash ? slash + 1 : word.at, word.end}, &heading->tid);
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

/* Reads the fields before the event from the right, and leaves the command. */
static bool parse_fields(struct span fields, struct perf_heading *heading)
{
    struct span word = span_take_last_word(&fields), before = fields;
    struct span previous = span_take_last_word(&before);
    uint64_t unused;
    bool can_be_period = parse_time(previous, &unused) || is_cpu(previous) ||
                         (parse_ids(previous, heading) && span_size(before));
    if (can_be_period && parse_digits(word, 10, &heading->period))
        word = span_take_last_word(&fields);
    else
        heading->period = 0;
    heading->has_time = parse_time(word, &heading->time_ns);
    if (heading->has_time)
        word = span_take_last_word(&fields);
    if (is_cpu(word))
        word = span_take_last_word(&fields);
    heading->command = fields;
    return parse_ids(word, heading);
}

bool perf_parse_heading(struct span line, struct perf_heading *heading)
{
    struct span rest = line;
    for (int words = 0; words < MAX_HEADING_WORDS && span_size(rest); words++) {
        struct span word = span_take_first_word(&rest);
        uint64_t time_ns;
        if (!words || span_size(word) < 2 || word.end[-1] != ':' || parse_time(word, &time_ns))
            continue;
        *heading = (struct perf_heading){.event = {word.at, word.end - 1}, .rest = rest};
        if (parse_fields(span_trim((struct span){line.at, word.at}), heading))
            return true;
    }
    return false;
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
    frame->inlined = span_equals(frame->module, "inlined");
    if (frame->inlined || span_equals(frame->module, "[unknown]"))
        frame->module.end = frame->module.at;
    if (span_ends_with(frame->module, " (deleted)"))
        frame->module.end -= strlen(" (deleted)");
    frame->symbol = without_offset(line);
    return true;
}
