/* Takes apart single lines of `perf script`. Names in them may hold blanks, digits and brackets. */
#ifndef FORMATS_TEXT_PERF_LINE_H
#define FORMATS_TEXT_PERF_LINE_H

#include <stdint.h>

#include "formats/text/lines.h"

/* COMMAND PID[/TID] [[CPU]] [TIME:] [PERIOD] EVENT: [REST] */
struct perf_heading {
    struct span command, event, rest;
    uint32_t pid, tid;
    bool has_pid, has_time; /* by default perf prints only the thread */
    uint64_t time_ns, period;
};

/* ADDRESS SYMBOL[+0xOFFSET] [(MODULE)] */
struct perf_frame {
    uint64_t address;
    struct span symbol, module;
    bool inlined;
};

bool perf_parse_heading(struct span line, struct perf_heading *heading);
bool perf_parse_frame(struct span line, struct perf_frame *frame);

#endif
