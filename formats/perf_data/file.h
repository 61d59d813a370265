/* The file that `perf record` writes, in its file and its pipe form, from a machine of any word
 * size and byte order. This is what it says of itself; records.h gives its records. */
#ifndef FORMATS_PERF_DATA_FILE_H
#define FORMATS_PERF_DATA_FILE_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/map.h"
#include "base/vec.h"
#include "formats/ring/description.h"

#define PERF_DATA_MAX_EVENTS        4096
#define PERF_DATA_MAX_SECTION_BYTES (64u << 20) /* of any one part of the header */

/* A bit of `read_format` that is newer than some systems' headers. */
#define PERF_DATA_FORMAT_LOST (1u << 4)

/* What we need of a struct perf_event_attr. */
struct perf_data_event {
    const char *name;
    uint32_t type;
    uint64_t config, period; /* the period is a frequency with `has_frequency` */
    uint64_t sample_type, read_format, branch_sample_type, user_registers;
    unsigned precision, max_depth;
    bool has_frequency, inherits, excludes_user, excludes_kernel;
    bool has_trailers; /* records other than samples end in a time and an ID */
};

struct perf_data {
    int fd;
    const char *name;
    bool big_endian, is_pipe_form;
    bool is_unfinished; /* perf did not get to complete its header */
    uint64_t records_start, records_end, mtime_ns;

    VEC(struct perf_data_event) events;
    struct map event_numbers; /* by the ID in a record */

    /* Each may be NULL or 0. */
    const char *host, *kernel, *architecture, *command;
    uint64_t unix_ns, clock_ns; /* one moment, on the calendar and on the records' clock */
    unsigned branch_records;    /* how many the processor holds */

    struct string_set paths;
    VEC(struct build_id) build_ids; /* by the number of the path */
    struct arena texts;
};

bool perf_data_has_magic(const void *bytes, size_t size);

/* `fd` is a regular file, and stays the caller's. Needs perf_data_deinit() even after an error. */
struct error *perf_data_init(struct perf_data *file, int fd, const char *name) MUST_USE;
void perf_data_deinit(struct perf_data *file);

/* NULL if perf noted none for that path. */
const struct build_id *perf_data_build_id(struct perf_data *file, const char *path);

/* ELF's number for the machine that recorded, or 0. */
uint16_t perf_data_machine(const struct perf_data *file);

#endif
