/* How a profile's runs ended, for the page. What it tells of a crash comes from `info` itself. */
#ifndef VIEWER_HTML_POST_MORTEM_H
#define VIEWER_HTML_POST_MORTEM_H

#include <jansson.h>

#include "viewer/graph/graph.h"

/* A new reference, which is null if all ended well. viewer/html/app/model/payload.js gives the
 * type. */
json_t *post_mortem_describe(const struct graph *graph, size_t layer);

#endif
