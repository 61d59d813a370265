/* The table of functions in a program built by Go 1.18 or later. Its runtime needs the table, so
 * stripping keeps it. The layout is that of pcHeader and _func in Go's runtime. */
#ifndef FORMATS_ELF_GO_TABLE_H
#define FORMATS_ELF_GO_TABLE_H

#include "formats/elf/freestanding/image.h"

struct go_table {
    struct cursor all;
    uint8_t instruction_bytes; /* the unit in which `frame_sizes` counts code */

    /* Private. */
    uint32_t magic;
    uint64_t function_count, text_start;
    uint64_t names_offset, values_offset, functions_offset;
};

/* The cursors of a function whose record is damaged have failed. */
struct go_function {
    uint64_t start, end;
    struct cursor name; /* at a string */
    bool writes_sp;     /* it sets the stack pointer to something other than an offset of itself */

    /* Pairs of a zigzag change to the size, which begins as -1, and of the number of instructions
     * that have that size. A change of 0 ends them. */
    bool has_frame_sizes;
    struct cursor frame_sizes;
};

/* False if the file has no such table. The table refers to the image's bytes. */
bool go_table_init(struct go_table *table, const struct elf_image *image);

/* False past the last function. They are in the order of their addresses. */
bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function);

/* A run of instructions with one size of frame, which leaves out a return address that was pushed.
 */
struct go_frame_row {
    uint64_t start, end;
    int32_t size;
    struct cursor rest;
};

/* Before the function's first row. */
static inline struct go_frame_row go_frame_rows(const struct go_function *function)
{
    return (struct go_frame_row){function->start, function->start, -1, function->frame_sizes};
}

/* False past the last. `rest` has then failed if the table is damaged. */
static inline bool go_frame_row_next(const struct go_table *table, struct go_frame_row *row)
{
    uint32_t change = cursor_zigzag(&row->rest);
    if (!change)
        return false;
    row->size = (int32_t)((uint32_t)row->size + change);
    row->start = row->end;
    row->end += cursor_varint(&row->rest) * table->instruction_bytes;
    return true;
}

#endif
