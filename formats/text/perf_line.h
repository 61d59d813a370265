/* Takes apart single lines of `perf script`. Names in them may hold blanks, digits and brackets.
 * Any field may be absent, and some are told apart only by the width of their columns. */
#ifndef FORMATS_TEXT_PERF_LINE_H
#define FORMATS_TEXT_PERF_LINE_H

#include <stdint.h>

#include "formats/text/lines.h"

/* [COMMAND] [PID[/TID]] [[CPU]] [MODE] [DATE TIME-OF-DAY] [TIME:] [PERIOD] [EVENT:] [REST] */
struct perf_heading {
    struct span command, event, rest;
    uint32_t pid, tid;
    bool has_ids, has_time; /* by default perf prints only the thread, which is then both IDs */
    uint64_t time_ns, period;
};

/* ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE)] */
struct perf_frame {
    uint64_t address;
    struct span symbol, module;
    bool inlined;
};

/* In each, `line` is trimmed, and `indent` is how many columns were taken off its start. */

/* Fills `heading` in for any line. Returns whether it has fields enough to be nothing else. */
bool perf_parse_heading(struct span line, size_t indent, struct perf_heading *heading);

/* Whether it begins with an address that ends where those of a call chain do. */
bool perf_is_in_chain(struct span line, size_t indent);
bool perf_parse_frame(struct span line, struct perf_frame *frame);

/* Whether an address follows the fields, in a column as wide as perf makes it. */
bool perf_has_address_column(const struct perf_heading *heading);

/* With no call chain, the one frame is among the other fields at the end of the sample's line. */
bool perf_find_frame(const struct perf_heading *heading, struct perf_frame *frame);

/* Whether it is what some field adds below a frame or a call chain. */
bool perf_is_addition(struct span line);

#endif
