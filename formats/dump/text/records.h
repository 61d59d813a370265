/* The two formats of programmers and objcopy: Intel HEX and Motorola's S-records. */
#ifndef FORMATS_DUMP_TEXT_RECORDS_H
#define FORMATS_DUMP_TEXT_RECORDS_H

#include "formats/dump/memory.h"

/* Starts zeroed. */
struct hex_records {
    uint64_t base; /* Intel HEX gives the upper part of addresses in records of its own */
    uint64_t intel_lines, motorola_lines, bad_lines;
};

/* False if the line does not end in a record. */
bool hex_records_take(struct hex_records *records, const char *line, struct dump_memory *memory);

#endif
