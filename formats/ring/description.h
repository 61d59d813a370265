/* What a recording says about its run, events and modules: the same for writer and reader. */
#ifndef FORMATS_RING_DESCRIPTION_H
#define FORMATS_RING_DESCRIPTION_H

#include <stdint.h>

#include "formats/ring/freestanding/records.h"

#define BUILD_ID_MAX_BYTES 32

struct build_id {
    uint8_t size; /* 0 if there is none */
    uint8_t bytes[BUILD_ID_MAX_BYTES];
};

/* Any text may be NULL. */
struct run_description {
    enum mshot_route route;
    uint16_t machine; /* ELF's e_machine */
    const char *command, *host, *kernel, *reset_reason;
    uint64_t start_unix_ns; /* when times were 0 */
};

struct event_description {
    const char *name;
    uint64_t period;       /* the usual weight of a sample; 0 if it varies */
    uint64_t frequency_hz; /* what -F asked for, or 0 */
    uint32_t flags;        /* enum mshot_event_flag */
    uint32_t precision;
    uint64_t count, enabled_ns, running_ns; /* 0 if unknown */
    const char *model;     /* NULL unless it was simulated: then the caches, and `count` is exact */
    uint64_t samples_read; /* set by a reader, before any selection */
};

struct module_description {
    const char *path; /* or a name in brackets: [vdso], [kernel], [ext4], [jit], [heap] */
    struct build_id build_id;
    enum mshot_module_kind kind;
    uint32_t flags;                     /* enum mshot_module_flag */
    uint64_t file_bytes, file_mtime_ns; /* for a file with no build ID */
};

#endif
