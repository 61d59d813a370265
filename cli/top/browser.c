/* Moving about in `top`'s table. */
#include "cli/top/browser.h"

#include <limits.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "cli/top/screen.h"
#include "formats/profile/pattern.h"
#include "viewer/terminal/report/write.h"

#define CALLER_DEPTH     12
#define CALLER_MIN_SHARE 0.002
#define DELETE           0x7f

void browser_deinit(struct browser *browser)
{
    free(browser->root);
    free(browser->cursor_name);
    buffer_deinit(&browser->search);
    buffer_deinit(&browser->cursor_key);
}

static void type(struct browser *browser, int key)
{
    struct buffer *search = &browser->search;
    if (key == '\r' || key == '\n' || key == SCREEN_ESCAPE)
        browser->is_typing = false;
    if (key == SCREEN_ESCAPE)
        search->size = 0;
    else if (key == DELETE || key == '\b')
        while (search->size && (search->data[--search->size] & 0xc0) == 0x80)
            continue;
    else if (key >= ' ' && key <= UCHAR_MAX)
        buffer_append_byte(search, key);
}

static long steps_of(const struct browser *browser, int key)
{
    switch (key) {
    case SCREEN_UP:
    case 'k':
        return -1;
    case SCREEN_DOWN:
    case 'j':
        return 1;
    case SCREEN_PAGE_UP:
        return -(long)browser->page;
    case SCREEN_PAGE_DOWN:
        return (long)browser->page;
    case SCREEN_HOME:
        return -INT_MAX;
    case SCREEN_END:
        return INT_MAX;
    default:
        return 0;
    }
}

bool browser_answer_key(struct browser *browser, int key)
{
    if (browser->is_typing && key < SCREEN_UP) {
        type(browser, key);
    } else if (steps_of(browser, key)) {
        browser->steps = steps_of(browser, key);
    } else if (key == '/') {
        free(TAKE(browser->root));
        browser->is_typing = true;
        browser->search.size = browser->cursor = 0;
        browser->was_moved = false;
    } else if (key == '\r' || key == '\n' || key == SCREEN_RIGHT) {
        if (browser->has_callers && browser->cursor_name && !browser->root) {
            browser->root = alloc_string(browser->cursor_name);
            browser->scrolled = 0;
            browser->was_moved = true;
        }
    } else if (key == SCREEN_ESCAPE || key == SCREEN_LEFT) {
        browser->search.size = browser->root ? browser->search.size : 0;
        free(TAKE(browser->root));
    } else {
        return false;
    }
    return true;
}

void browser_list_callers(const struct browser *browser, struct report *stacks, struct rows *rows)
{
    stacks->options.root = browser->root;
    stacks->options.max_depth = CALLER_DEPTH;
    stacks->options.min_share = 0;
    rows_init(rows, stacks);
    if (!rows->list.count)
        return;
    stacks->options.min_share = rows->list.items[0].rank * CALLER_MIN_SHARE;
    rows_deinit(rows);
    rows_init(rows, stacks);
}

static void keep_matches(struct browser *browser, struct rows *rows)
{
    if (!browser->search.size)
        return;
    CLEANUP(name_pattern_deinit) struct name_pattern pattern;
    name_pattern_init(&pattern, buffer_text(&browser->search));
    VEC_FOREACH(row, &rows->list)
        name_pattern_meet_name(&pattern, row->place->name);
    browser->search_is_literal = name_pattern_is_literal(&pattern);
    size_t kept = 0;
    VEC_FOREACH(row, &rows->list)
        if (name_pattern_matches(&pattern, row->place->name))
            rows->list.items[kept++] = *row;
    rows->list.count = kept;
}

static void write_key(const struct place *place, struct buffer *key)
{
    key->size = 0;
    buffer_format(key, "%s\n%s\n%s\n%u %u %u", place->name, place->module ? place->module : "",
                  place->file ? place->file : "", place->line, place->pid, place->tid);
}

static size_t moved(size_t from, long steps, size_t last)
{
    long to = (long)from + steps;
    return MIN_OF((size_t)MAX_OF(to, 0), last);
}

static void place_cursor(struct browser *browser, const struct rows *rows)
{
    AUTO_BUFFER struct buffer key = {0};
    for (size_t i = 0; browser->was_moved && browser->cursor_name && i < rows->list.count; i++) {
        if (strcmp(rows->list.items[i].place->name, browser->cursor_name) != 0)
            continue;
        write_key(rows->list.items[i].place, &key);
        if (strcmp(buffer_text(&key), buffer_text(&browser->cursor_key)) == 0)
            browser->cursor = i;
    }
    size_t last = rows->list.count - 1;
    browser->cursor = moved(browser->cursor, browser->steps, last);
    if (browser->steps)
        browser->was_moved = browser->cursor > 0;
    const struct place *place = rows->list.items[browser->cursor].place;
    write_key(place, &browser->cursor_key);
    free(browser->cursor_name);
    browser->cursor_name = alloc_string(place->name);

    size_t least = browser->cursor - MIN_OF(browser->cursor, browser->page - 1);
    size_t most = MIN_OF(browser->cursor, last - MIN_OF(last, browser->page - 1));
    browser->first_shown = MIN_OF(MAX_OF(browser->first_shown, least), most);
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

/* Copies lines, but not `skipped` of them after the headings, and marks line `marked`. */
static void copy_lines(const char *text, size_t headings, size_t skipped, size_t marked, bool color,
                       struct buffer *out)
{
    for (size_t line = 0; *text; line++) {
        int length = (int)strcspn(text, "\n");
        if (line == marked)
            buffer_format(out, "%s %.*s\n", color ? "\033[1;7m>\033[m" : ">", length, text);
        else if (line < headings || line >= headings + skipped)
            buffer_format(out, "  %.*s\n", length, text);
        text += length + 1;
    }
}

void browser_write(struct browser *browser, struct rows *rows, size_t height, bool color,
                   struct buffer *out)
{
    size_t headings = rows->report->events.count > 1 ? 2 : 1;
    size_t used = count_lines(buffer_text(out)) + headings;
    browser->page = height > used ? height - used : 1;
    if (!browser->root)
        keep_matches(browser, rows);
    AUTO_BUFFER struct buffer table = {0};
    if (!rows->list.count) {
        if (browser->root)
            buffer_format(out, "%s has no samples now\n", browser->root);
        else if (browser->search.size)
            buffer_append_text(out, "Nothing matches\n");
    } else if (browser->root) {
        /* A branch is drawn from its ancestors, so the rows above the screen are written too. */
        browser->scrolled = moved(browser->scrolled, browser->steps,
                                  rows->list.count - MIN_OF(rows->list.count, browser->page));
        report_write_table(rows, color, &table);
        copy_lines(buffer_text(&table), headings, browser->scrolled, SIZE_MAX, color, out);
    } else {
        place_cursor(browser, rows);
        rows->list.count = MIN_OF(rows->list.count - browser->first_shown, browser->page);
        memmove(rows->list.items, rows->list.items + browser->first_shown,
                rows->list.count * sizeof *rows->list.items);
        report_write_table(rows, color, &table);
        copy_lines(buffer_text(&table), headings, 0,
                   headings + browser->cursor - browser->first_shown, color, out);
    }
    browser->steps = 0;
}

void browser_write_keys(const struct browser *browser, struct buffer *out)
{
    if (browser->root) {
        buffer_append_text(out, "Esc back   ");
        return;
    }
    buffer_append_byte(out, '/');
    if (browser->search.size) {
        text_append_printable(out, browser->search.data, browser->search.size);
        buffer_format(out, " (%s)", browser->search_is_literal ? "as text" : "an expression");
    } else if (!browser->is_typing) {
        buffer_append_text(out, " search");
    }
    buffer_append_text(out, browser->is_typing     ? "   Enter keeps it   Esc clears it   "
                            : browser->has_callers ? "   Enter callers   "
                                                   : "   ");
}
