/* A flame graph as one SVG image. It is whole without its script, which adds zoom and search. */
#ifndef VIEWER_SVG_SVG_H
#define VIEWER_SVG_SVG_H

#include <stdio.h>

#include "viewer/graph/picture.h"

#define SVG_MIN_WIDTH_PX 100
#define SVG_MAX_WIDTH_PX 100000

/* The caller checks `out` for errors. */
void svg_write(const struct picture *picture, FILE *out);

#endif
