/* One thread's stacks, frames, functions and strings, as the Firefox Profiler's tables. */
#ifndef FORMATS_EXPORT_FIREFOX_TABLES_H
#define FORMATS_EXPORT_FIREFOX_TABLES_H

#include <jansson.h>

#include "formats/profile/frames.h"

/* A frame's category is its enum function_kind. */
#define FIREFOX_OTHER_CATEGORY FUNCTION_MARKER

#define FIREFOX_COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Adds a table to the thread, and returns it: an array for each column, and a `length`. */
json_t *firefox_table(json_t *thread, const char *name, const char *const *columns);

/* Appends a value to each column in their order, takes over `values`, and returns the row's number.
 */
size_t firefox_row(json_t *table, json_t *values);

struct firefox_tables {
    struct profile *profile;
    struct frame_walk walk;
    /* One walk serves all threads, so each thread has states of its own: this one is its empty
     * stack, and the rows of its stack table follow. */
    uint32_t first_state;

    json_t *stacks, *frames, *functions, *resources, *strings; /* the thread owns them */
    /* Each holds a row's number plus one. */
    struct map stack_rows, frame_rows, function_rows, resource_rows;
    struct string_set texts;
};

/* The file's list of libraries must hold every module of the profile but number 0. */
void firefox_tables_init(struct firefox_tables *tables, struct profile *profile,
                         const struct profile_view *view);
void firefox_tables_deinit(struct firefox_tables *tables);

/* Adds empty tables to the thread. Rows go there from now on. */
void firefox_tables_begin_thread(struct firefox_tables *tables, json_t *thread);

/* Each returns a row's number, and adds whatever rows it takes. */
size_t firefox_tables_string(struct firefox_tables *tables, const char *text);
size_t firefox_tables_stack(struct firefox_tables *tables, const struct profile_sample *sample);

#endif
