/* Arrows for the jumps between instructions. */
#include "viewer/terminal/annotate/jumps.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/map.h"

#define MAX_LANES 8

/* The ways in which a line leaves a cell. */
enum {
    UP = 1,
    DOWN = 2,
    RIGHT = 4,
    LEFT = 8
};

/* All the jumps to one row share a line. */
struct arrow {
    size_t target, first, last;
    unsigned lane; /* from the instructions outwards, plus 1; 0 if it has none */
};

struct row_cells {
    uint8_t lanes[MAX_LANES];
    size_t arrow; /* on which its own jump lies, plus 1; or 0 */
    bool is_target;
};

typedef VEC(struct arrow) arrow_list;

static void find_arrows(const struct jump_rows *rows, struct row_cells *cells, arrow_list *arrows)
{
    CLEANUP(map_deinit) struct map row_at = {0};
    CLEANUP(map_deinit) struct map arrow_to = {0};
    for (size_t i = 0; i < rows->list.count; i++)
        map_insert(&row_at, rows->list.items[i].code->address)->value = i;
    for (size_t i = 0; i < rows->list.count; i++) {
        const struct code_line *code = rows->list.items[i].code;
        const struct map_entry *target = code->jumps ? map_find(&row_at, code->jump_address) : NULL;
        if (!target)
            continue;
        struct map_entry *known = map_insert(&arrow_to, target->value);
        if (!known->value) {
            size_t row = (size_t)target->value;
            VEC_PUSH(arrows, (struct arrow){row, row, row, 0});
            known->value = arrows->count;
        }
        cells[i].arrow = (size_t)known->value;
        struct arrow *arrow = &arrows->items[known->value - 1];
        arrow->first = MIN_OF(arrow->first, i);
        arrow->last = MAX_OF(arrow->last, i);
    }
}

static int compare_lengths(const void *left, const void *right)
{
    const struct arrow *a = *(struct arrow *const *)left, *b = *(struct arrow *const *)right;
    return a->last - a->first != b->last - b->first
               ? COMPARE(a->last - a->first, b->last - b->first)
               : COMPARE(a->target, b->target);
}

static bool take_lane(struct arrow *arrow, struct row_cells *cells, unsigned lane)
{
    for (size_t row = arrow->first; row <= arrow->last; row++)
        if (cells[row].lanes[lane])
            return false;
    for (size_t row = arrow->first; row <= arrow->last; row++)
        cells[row].lanes[lane] = (row > arrow->first ? UP : 0) | (row < arrow->last ? DOWN : 0);
    cells[arrow->target].lanes[lane] |= RIGHT;
    cells[arrow->target].is_target = true;
    arrow->lane = lane + 1;
    return true;
}

/* Short arrows lie innermost. Returns how many lanes there are. */
static unsigned give_lanes(arrow_list *arrows, struct row_cells *cells)
{
    AUTO_VEC VEC(struct arrow *) order = {0};
    VEC_FOREACH(arrow, arrows)
        VEC_PUSH(&order, arrow);
    VEC_SORT(&order, compare_lengths);
    unsigned lanes = 0;
    VEC_FOREACH(arrow, &order) {
        for (unsigned lane = 0; lane < MAX_LANES && !take_lane(*arrow, cells, lane);)
            lane++;
        lanes = MAX_OF(lanes, (*arrow)->lane);
    }
    return lanes;
}

static void draw_row(struct jump_rows *rows, struct jump_row *row, const struct row_cells *cells,
                     unsigned lanes, unsigned own_lane)
{
    static const char *const shapes[16] = {" ", "│", "│", "│", "─", "└", "┌", "├",
                                           "─", "┘", "┐", "┤", "─", "┴", "┬", "┼"};
    AUTO_BUFFER struct buffer beside = {0};
    AUTO_BUFFER struct buffer above = {0};
    bool runs_across = false;
    for (unsigned lane = lanes; lane--;) {
        unsigned ways = cells->lanes[lane] | (lane + 1 == own_lane ? RIGHT : 0);
        bool joins = ways & RIGHT;
        /* A line that only passes another goes behind it. */
        if (runs_across && (joins || !ways))
            ways |= LEFT | RIGHT;
        runs_across |= joins;
        buffer_append_text(&beside, shapes[ways]);
        buffer_append_text(&above, ways & UP ? "│" : " ");
    }
    const struct code_line *code = row->code;
    buffer_append_text(&beside, cells->is_target                     ? "→"
                                : own_lane                           ? "─"
                                : !code->jumps                       ? " "
                                : code->jump_address < code->address ? "↑"
                                                                     : "↓");
    buffer_append_byte(&above, ' ');
    row->beside = arena_string(&rows->text, buffer_text(&beside));
    row->above = arena_string(&rows->text, buffer_text(&above));
}

void jump_rows_init(struct jump_rows *rows, const struct annotation *annotation, bool everything,
                    bool with_arrows)
{
    *rows = (struct jump_rows){0};
    bool skipped = false, any_jump = false;
    for (size_t i = 0; i < annotation->code.count; i++) {
        const struct code_line *code = &annotation->code.items[i];
        bool is_shown = annotation_shows(annotation, i, everything);
        if (is_shown)
            VEC_PUSH(&rows->list,
                     (struct jump_row){code, skipped || (i && code->begins_run), "", ""});
        any_jump |= is_shown && code->jumps;
        skipped = !is_shown;
    }
    if (!with_arrows || !any_jump)
        return;
    AUTO_FREE struct row_cells *cells = alloc_zeroed(rows->list.count, sizeof *cells);
    AUTO_VEC arrow_list arrows = {0};
    find_arrows(rows, cells, &arrows);
    unsigned lanes = give_lanes(&arrows, cells);
    for (size_t i = 0; i < rows->list.count; i++)
        draw_row(rows, &rows->list.items[i], &cells[i], lanes,
                 cells[i].arrow ? arrows.items[cells[i].arrow - 1].lane : 0);
}

void jump_rows_deinit(struct jump_rows *rows)
{
    VEC_FREE(&rows->list);
    arena_deinit(&rows->text);
}
