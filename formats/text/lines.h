/* Text as people save it, line by line: any byte-order mark, UTF-16, and LF, CRLF or CR. */
#ifndef FORMATS_TEXT_LINES_H
#define FORMATS_TEXT_LINES_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/notifier.h"

struct span {
    const char *at, *end;
};

static inline size_t span_size(struct span span)
{
    return (size_t)(span.end - span.at);
}

bool span_equals(struct span span, const char *text);
bool span_ends_with(struct span span, const char *suffix);

/* Without blanks at either end. A no-break space is a blank. */
struct span span_trim(struct span span);

/* Cuts the last or the first word, and the blanks beside it, off a trimmed span. */
struct span span_take_last_word(struct span *span);
struct span span_take_first_word(struct span *span);

struct lines {
    const char *name; /* of the file */
    struct buffer converted;
    struct span all, rest;
    char line_break;
    size_t number; /* of the line given last */
    size_t indent; /* the columns that were trimmed off its start */

    size_t good, bad;
    struct buffer complaints;
    /* A reader may set either: what the user should know of the text, and why it is refused. */
    const char *caution, *refusal, *way_out;
};

/* `bytes` and `name` must outlive `lines`. */
void lines_init(struct lines *lines, const char *name, const void *bytes, size_t size);
void lines_deinit(struct lines *lines);
void lines_rewind(struct lines *lines);

/* The next line that is neither blank nor a # comment, trimmed. */
bool lines_next(struct lines *lines, struct span *line);

/* Counts the line given last as unreadable. The reader counts the others in `good`. */
void lines_reject(struct lines *lines, struct span line, const char *reason);

/* Says that the bytes are no profile, and for text quotes the first line that could not be read. */
struct error *lines_refuse(struct lines *lines, bool is_binary) MUST_USE;

/* Reports those lines by number. If they are most of the file, it is not of the format at all. */
struct error *lines_report(struct lines *lines, struct notifier *notifier) MUST_USE;

#endif
