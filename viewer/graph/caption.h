/* The words around a picture or a difference. Each function appends plain text. */
#ifndef VIEWER_GRAPH_CAPTION_H
#define VIEWER_GRAPH_CAPTION_H

#include "base/buffer.h"
#include "base/units.h"
#include "viewer/graph/graph.h"

/* A number of events: "1.25 s" of a clock, else "1,234". */
struct units_text caption_amount(const struct graph *graph, size_t layer, uint64_t weight);

/* "1.25 s of cpu-clock in 1,248 samples", or for folded text "1,248 samples". */
void caption_cost(const struct graph *graph, size_t layer, const struct tally *cost,
                  struct buffer *out);

/* The names of the layer's files. */
void caption_files(const struct graph *graph, size_t layer, struct buffer *out);

/* The command that was recorded; without one, the files. */
void caption_subject(const struct graph *graph, size_t layer, struct buffer *out);

/* What was lost, truncated or unnamed. Returns whether anything was. */
bool caption_caveats(const struct graph *graph, size_t layer, struct buffer *out);

/* "simulated with L1d=32K:8,…". False, and nothing, for a real event. */
bool caption_model(const struct graph *graph, size_t layer, struct buffer *out);

/* Appends `before` and how much time in the kernel was left out on purpose, if any was. */
bool caption_kernel(const struct graph *graph, size_t layer, const char *before,
                    struct buffer *out);

#endif
