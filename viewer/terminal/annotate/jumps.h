/* The instructions of an annotation that are shown, with arrows for the jumps between them. */
#ifndef VIEWER_TERMINAL_ANNOTATE_JUMPS_H
#define VIEWER_TERMINAL_ANNOTATE_JUMPS_H

#include "viewer/terminal/annotate/annotation.h"

/* All the drawings are equally wide, and empty if there is no arrow at all. */
struct jump_row {
    const struct code_line *code;
    bool follows_gap;   /* code before it was left out, or lies elsewhere */
    const char *beside; /* the instruction */
    const char *above;  /* for any lines between it and the one before */
};

struct jump_rows {
    VEC(struct jump_row) list;
    struct arena text;
};

/* A jump to code that is not shown gets only a small arrow up or down. So does one that finds no
 * room, the longest first. */
void jump_rows_init(struct jump_rows *rows, const struct annotation *annotation, bool everything,
                    bool with_arrows);
void jump_rows_deinit(struct jump_rows *rows);

#endif
