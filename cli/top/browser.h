/* Moving about in `top`'s table: the cursor, the search, and the callers of a row. */
#ifndef CLI_TOP_BROWSER_H
#define CLI_TOP_BROWSER_H

#include "base/buffer.h"
#include "viewer/terminal/report/rows.h"

/* A zeroed one shows the list from its top. */
struct browser {
    bool has_callers; /* the rows are of a kind that has them */
    char *root;       /* the name whose callers are shown, or NULL for the list */
    struct buffer search;
    bool is_typing, search_is_literal;

    /* Rows change places at each update, so a cursor that was moved stays with its row. */
    struct buffer cursor_key;
    char *cursor_name;
    bool was_moved;
    size_t cursor, first_shown, page;
    long steps;      /* that the cursor is yet to take */
    size_t scrolled; /* rows of the callers */
};

void browser_deinit(struct browser *browser);

/* Returns whether the key, from screen_wait(), was one of its own. */
bool browser_answer_key(struct browser *browser, int key);

/* The callers of `root`, from a report that has the shape for it. */
void browser_list_callers(const struct browser *browser, struct report *stacks, struct rows *rows);

/* Appends the part of the table that is in sight, until `out` has `height` lines. It takes the
 * other rows out of the list. */
void browser_write(struct browser *browser, struct rows *rows, size_t height, bool color,
                   struct buffer *out);

/* Appends what the keys do now, and the search. */
void browser_write_keys(const struct browser *browser, struct buffer *out);

#endif
