/* A unit's line table. */
#include "symbolizer/dwarf/lines.h"

#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"

struct line_row {
    uint32_t offset; /* from the start of its sequence */
    uint32_t file, line;
};

struct line_sequence {
    uint64_t start;
    size_t first_row, row_count;
};

struct line_file {
    const char *name;
    uint64_t directory;
    const char *path; /* joined on first use */
};

struct line_table {
    struct line_sink sink;
    struct unit *unit;
    VEC(const char *) directories;
    VEC(struct line_file) files;
    VEC(struct line_row) rows;
    VEC(struct line_sequence) sequences;
    struct line_sequence open;
    struct range_index index; /* of sequences */
};

static void add_directory(struct line_sink *sink, const char *name)
{
    VEC_PUSH(&CONTAINER_OF(sink, struct line_table, sink)->directories, name);
}

static void add_file(struct line_sink *sink, const char *name, uint64_t directory)
{
    VEC_PUSH(&CONTAINER_OF(sink, struct line_table, sink)->files,
             (struct line_file){name, directory, NULL});
}

static void end_sequence(struct line_table *table, uint64_t end)
{
    if (table->open.row_count && reader_has_code(table->unit->reader, table->open.start, end)) {
        range_index_add(&table->index, table->open.start, end, table->sequences.count);
        VEC_PUSH(&table->sequences, table->open);
    } else {
        table->rows.count -= table->open.row_count;
    }
    table->open = (struct line_sequence){.first_row = table->rows.count};
}

/* Of the rows at one address only the last describes an instruction. */
static void add_row(struct line_sink *sink, uint64_t address, uint64_t file, uint64_t line,
                    bool ends)
{
    struct line_table *table = CONTAINER_OF(sink, struct line_table, sink);
    if (ends) {
        end_sequence(table, address);
        return;
    }
    if (!table->open.row_count)
        table->open.start = address;
    struct line_row row = {(uint32_t)(address - table->open.start), (uint32_t)file, (uint32_t)line};
    if (table->open.row_count && VEC_LAST(&table->rows).offset == row.offset) {
        VEC_LAST(&table->rows) = row;
    } else {
        VEC_PUSH(&table->rows, row);
        table->open.row_count++;
    }
}

static struct line_table *table_of(struct unit *unit)
{
    struct unit_state *state = unit->state;
    if (state->lines)
        return state->lines;
    struct line_table *table = state->lines = ALLOC(struct line_table);
    table->sink = (struct line_sink){add_directory, add_file, add_row};
    table->unit = unit;
    struct die root;
    if (libdwarf_at(state->entries, state->header.root, &root)) {
        libdwarf_lines(&root, &table->sink);
        libdwarf_release(&root);
    }
    range_index_sort(&table->index);
    return table;
}

static void append_component(struct buffer *path, const char *component)
{
    if (!component || !*component)
        return;
    if (*component == '/')
        path->size = 0;
    else if (path->size && path->data[path->size - 1] != '/')
        buffer_append_byte(path, '/');
    buffer_append_text(path, component);
}

const char *lines_file(struct unit *unit, uint64_t number)
{
    struct line_table *table = table_of(unit);
    if (number >= table->files.count)
        return NULL;
    struct line_file *file = &table->files.items[number];
    if (file->name && !file->path) {
        AUTO_BUFFER struct buffer path = {0};
        const char *directory = file->directory < table->directories.count
                                    ? table->directories.items[file->directory]
                                    : "";
        /* Since DWARF 5, directory 0 is the compiler's own, which may be relative too. */
        if (file->directory || !*directory)
            append_component(&path, unit_text(unit, unit->state->root.directory));
        append_component(&path, directory);
        append_component(&path, file->name);
        file->path = arena_string(&unit->reader->arena, buffer_text(&path));
    }
    return file->path;
}

bool lines_find(struct unit *unit, uint64_t address, struct source_frame *frame)
{
    const struct line_table *table = table_of(unit);
    const struct indexed_range *range = range_index_find(&table->index, address, NULL);
    if (!range)
        return false;
    const struct line_sequence *sequence = &table->sequences.items[range->value];
    const struct line_row *row = &table->rows.items[sequence->first_row];
    for (size_t count = sequence->row_count; count > 1; count -= count / 2)
        if (row[count / 2].offset <= address - sequence->start)
            row += count / 2;
    frame->file = lines_file(unit, row->file);
    frame->line = row->line;
    return true;
}
