/* The records of a jitdump file, in which a runtime describes its generated code. The format is
 * that of Linux's tools/perf/Documentation/jitdump-specification.txt. */
#ifndef FORMATS_JIT_JITDUMP_H
#define FORMATS_JIT_JITDUMP_H

#include <sys/types.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/vec.h"

#define JITDUMP_MAX_RECORD_BYTES (64u << 20)

struct jitdump_line {
    uint64_t offset; /* in the code; the line holds up to the next */
    uint32_t line;   /* 0: none */
    const char *file;
};

/* Code that was loaded or moved. What it points to is valid until the next call. */
struct jitdump_event {
    enum {
        JITDUMP_LOAD,
        JITDUMP_MOVE
    } kind;
    uint64_t time_ns;       /* CLOCK_MONOTONIC's; 0 if the file has another clock */
    uint64_t address, size; /* not empty, and they do not wrap */
    uint64_t old_address;   /* of a move */

    /* Of a load. */
    const char *name;
    struct cursor code;               /* empty if the runtime left it out */
    const struct jitdump_line *lines; /* ascending, and inside the code */
    size_t line_count;
    /* Empty, or an .eh_frame that is written as if it lay after the code, aligned to 8 bytes. */
    struct cursor eh_frame;
};

/* Zero it, and set `fd`, which stays the caller's. */
struct jitdump {
    int fd;
    pid_t pid;          /* from the header, in the runtime's own namespace; 0 until it is read */
    const char *damage; /* why nothing from `offset` on can be read, or NULL */
    uint64_t offset;    /* of the next record */

    /* Private. */
    bool big_endian, has_other_clock, is_from_v8, lines_are_plain;
    struct buffer window; /* the file from `window_offset` on */
    uint64_t window_offset;
    struct buffer line_table, eh_frame; /* these come before the load that they belong to */
    VEC(struct jitdump_line) lines;
};

/* False if the header is not there yet, or is damaged. */
bool jitdump_read_header(struct jitdump *dump);

enum jitdump_status {
    JITDUMP_EVENT,
    JITDUMP_LATER, /* the next is after `until_ns` */
    JITDUMP_END,   /* for now: the file may grow, and complete a record that is cut */
};

/* `now_ns` is CLOCK_MONOTONIC's time, by which another clock is noticed. */
enum jitdump_status jitdump_next(struct jitdump *dump, uint64_t until_ns, uint64_t now_ns,
                                 struct jitdump_event *event);

void jitdump_deinit(struct jitdump *dump);

#endif
