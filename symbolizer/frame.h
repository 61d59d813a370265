/* What debug information says of an address. */
#ifndef SYMBOLIZER_FRAME_H
#define SYMBOLIZER_FRAME_H

#include <stdint.h>

struct source_frame {
    const char *function; /* as the file has it, so perhaps mangled; or NULL */
    const char *file;     /* or NULL */
    uint32_t line;        /* 0 if unknown */
};

/* Innermost first; all but the last were inlined. */
struct frame_chain {
    struct source_frame *frames;
    uint32_t count;
};

#endif
