/* A unit's line table. */
#include "symbolizer/dwarf/lines.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "symbolizer/dwarf/line_program.h"

struct line_row {
    uint32_t offset; /* from the start of its sequence */
    uint32_t file, line;
};

struct line_sequence {
    uint64_t start;
    size_t first_row, row_count;
};

struct line_table {
    struct unit *unit;
    struct line_program program;
    const char **paths; /* of its files, each joined on first use */
    VEC(struct line_row) rows;
    VEC(struct line_sequence) sequences;
    struct line_sequence open;
    struct range_index index; /* of sequences */
};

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
static void add_row(struct line_table *table, const struct line_state *state)
{
    if (!table->open.row_count)
        table->open.start = state->address;
    struct line_row row = {(uint32_t)(state->address - table->open.start), state->file,
                           state->line};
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
    struct line_program *program = &table->program;
    table->unit = unit;
    if (!state->root.lines.kind)
        return table;
    line_program_init(program, &unit->file->sections, &unit->reader->supplement.sections,
                      state->root.lines.number);
    while (line_program_next(program)) {
        if (program->row.ends_sequence)
            end_sequence(table, program->row.address);
        else
            add_row(table, &program->row);
    }
    unit->reader->damaged |= program->code.failed;
    table->paths = arena_alloc(&unit->reader->arena, program->files.count * sizeof *table->paths);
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

static const char *join_path(struct unit *unit, const line_paths *directories,
                             struct line_path file)
{
    AUTO_BUFFER struct buffer path = {0};
    const char *directory =
        file.directory < directories->count ? directories->items[file.directory].name : NULL;
    /* Since DWARF 5, directory 0 is the compiler's own, which may be relative too. */
    if (file.directory || !directory)
        append_component(&path, unit_text(unit, unit->state->root.directory));
    append_component(&path, directory);
    append_component(&path, file.name);
    return arena_string(&unit->reader->arena, buffer_text(&path));
}

const char *lines_file(struct unit *unit, uint64_t number)
{
    struct line_table *table = table_of(unit);
    const line_paths *files = &table->program.files;
    if (number >= files->count || !files->items[number].name)
        return NULL;
    if (!table->paths[number])
        table->paths[number] = join_path(unit, &table->program.directories, files->items[number]);
    return table->paths[number];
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
