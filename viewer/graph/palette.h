/* The colours of frames, for both kinds of picture. They differ in lightness or along blue and
 * yellow, never along red and green alone, so that colour-blind readers can tell them apart. */
#ifndef VIEWER_GRAPH_PALETTE_H
#define VIEWER_GRAPH_PALETTE_H

#include "formats/profile/profile.h"

/* The first are enum function_kind. viewer/html/app/views/colors.js has the same order. */
enum paint {
    PAINT_PROGRAM,
    PAINT_LIBRARY,
    PAINT_KERNEL,
    PAINT_JIT,
    PAINT_MARKER,
    PAINT_INLINED,
    /* In a difference. */
    PAINT_GREW,
    PAINT_SHRANK,
    PAINT_NOISE,
    PAINT_NEW,
    PAINT_GONE,
    /* In a wall-clock profile. */
    PAINT_RUNNABLE,
    PAINT_WAITING,
    PAINT_COUNT
};

/* Colours are 0xRRGGBB. */
struct swatch {
    const char *label;
    uint32_t fill, light; /* frames lie between these, so that neighbours stand apart */
    uint32_t ink;
};

extern const struct swatch palette[PAINT_COUNT];

/* The colour that lies `amount` (0 to 1) of the way from one to the other. */
uint32_t palette_mix(uint32_t from, uint32_t to, double amount);

const char *palette_label(enum paint paint, const struct profile *profile);

/* The paint's fill for one name, which is the same in every picture. */
uint32_t palette_shade(enum paint paint, const char *name);

#endif
