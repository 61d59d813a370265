/* The description is XML, of which only two tags matter. A register that states no number has the
 * one after that of the register before it. */
#include "sampler/gdb/description.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"

enum {
    PIECE_BYTES = 512,
    MOST_BYTES = 1 << 20,
    MOST_FILES = 32,
};

struct finder {
    struct gdb_connection *connection;
    const char *name;
    long next, found;
    unsigned files;
};

/* For the caller to free; NULL if the tag has none. */
static char *attribute(const char *tag, const char *name)
{
    const char *at = strstr(tag, name);
    if (!at || !*(at += strlen(name)))
        return NULL;
    return alloc_format("%.*s", (int)strcspn(at + 1, "\"'"), at + 1);
}

static struct error *fetch(struct gdb_connection *connection, const char *file, struct buffer *text)
{
    const struct buffer *reply = &connection->reply;
    do {
        TRY(gdb_ask(connection, "qXfer:features:read:%s:%zx,%x", file, text->size, PIECE_BYTES));
        if (reply->data[0] == 'm' || reply->data[0] == 'l')
            buffer_append(text, reply->data + 1, reply->size - 1);
    } while (reply->data[0] == 'm' && reply->size > 1 && text->size < MOST_BYTES);
    return NULL;
}

static void count_register(struct finder *finder, const char *tag)
{
    AUTO_FREE char *name = attribute(tag, " name="), *number = attribute(tag, " regnum=");
    if (number)
        finder->next = strtol(number, NULL, 0) & INT32_MAX;
    if (name && strcasecmp(name, finder->name) == 0)
        finder->found = finder->next;
    finder->next++;
}

// NOLINTNEXTLINE(misc-no-recursion): MOST_FILES bounds it
static struct error *search_file(struct finder *finder, const char *file)
{
    AUTO_BUFFER struct buffer text = {0};
    TRY(fetch(finder->connection, file, &text));
    char *rest = buffer_text(&text);
    for (const char *tag; finder->found < 0 && (tag = strsep(&rest, "<"));) {
        AUTO_FREE char *included =
            text_starts_with(tag, "xi:include ") ? attribute(tag, " href=") : NULL;
        if (included && ++finder->files < MOST_FILES)
            TRY(search_file(finder, included));
        else if (text_starts_with(tag, "reg "))
            count_register(finder, tag);
    }
    return NULL;
}

struct error *gdb_find_register(struct gdb_connection *connection, const char *name, long *number)
{
    struct finder finder = {connection, name, .found = -1};
    TRY(search_file(&finder, "target.xml"));
    *number = finder.found;
    return NULL;
}
