/* The viewer: one page that holds its script, its style and the profile, and needs no network. */
#ifndef VIEWER_HTML_HTML_H
#define VIEWER_HTML_HTML_H

#include <stdio.h>

#include "viewer/graph/picture.h"

/* The caller checks `out` for errors. */
struct error *html_write(const struct picture *picture, FILE *out) MUST_USE;

#endif
