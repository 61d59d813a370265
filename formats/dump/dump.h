/* Finds the rings in a dump of any form, which is told by its content alone. */
#ifndef FORMATS_DUMP_DUMP_H
#define FORMATS_DUMP_DUMP_H

#include "formats/dump/search.h"

enum dump_form {
    DUMP_RAW,
    DUMP_CORE,
    DUMP_PROGRAM,    /* an ELF file that is no core, and so probably a mistake */
    DUMP_COMPRESSED, /* probably a mistake too */
    DUMP_INTEL_HEX,
    DUMP_S_RECORDS,
    DUMP_LISTING,
    DUMP_SERIAL_LOG,
    DUMP_ZEPHYR,
};

struct dump {
    enum dump_form form;
    size_t files;
    uint64_t file_bytes;
    uint64_t bad_lines; /* that failed their checksum */
    /* Those with an intact block. Of a serial log, one for each dump in it, the newest last. */
    dump_rings rings;
    size_t lost_dumps;   /* of a log, with nothing that can be read */
    bool newest_is_lost; /* the log ends in a dump that has no intact block */

    /* The rest explains why `rings` may be empty. */
    bool saw_ring; /* a ring was found, but none of its blocks is intact */
    uint64_t missing_bytes;
    unsigned newer_version;
    bool gave_up;
    const char *obstacle; /* to reading a Zephyr coredump */
};

/* `fd` may be a pipe. Finding no ring is no error. Release the dump in either case. */
struct error *dump_read(struct dump *dump, int fd) MUST_USE;

/* Takes over the rings of `more`, which may then be released. */
void dump_add(struct dump *dump, struct dump *more);
void dump_deinit(struct dump *dump);

/* Such as "a serial log". */
const char *dump_form_name(enum dump_form form);

#endif
