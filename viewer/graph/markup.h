/* Text of any origin inside XML or HTML. */
#ifndef VIEWER_GRAPH_MARKUP_H
#define VIEWER_GRAPH_MARKUP_H

#include <stddef.h>
#include <stdio.h>

/* Writes the text so that it stays text, in an element or in a quoted attribute. */
void markup_write(FILE *out, const char *text);

/* The same, shortened with an ellipsis to fit `columns` of a fixed-width font. It is cut between
 * characters and escaped afterwards. */
void markup_write_fitted(FILE *out, const char *text, size_t columns);

/* How many bytes of printable text fit in `columns`. */
size_t markup_bytes_that_fit(const char *text, size_t columns);

#endif
