/* Source files, found where the debug information says or where the user says that they went. */
#ifndef VIEWER_TERMINAL_ANNOTATE_SOURCE_H
#define VIEWER_TERMINAL_ANNOTATE_SOURCE_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "formats/profile/profile.h"

struct source_text {
    char *path;    /* that was read, or tried last */
    char *trouble; /* why it could not be read, or NULL */
    uint64_t modified_unix_ns;
    struct buffer bytes;
    VEC(size_t) line_starts;
};

/* Set the first two members and zero the rest. */
struct sources {
    const char *const *mappings; /* each "OLD=NEW"; the first that leads to a file is taken */
    size_t mapping_count;
    struct map files; /* by the pointer to their path */
};

struct error *sources_check_mappings(const struct sources *sources) MUST_USE;

/* The file lives as long as `sources`. Equal paths must be the same pointer, as in a profile. */
const struct source_text *sources_find(struct sources *sources, const char *path);
void sources_deinit(struct sources *sources);

/* Why the file is missing, or may not be what was recorded; else NULL. The caller frees it. */
char *source_text_caveat(const struct source_text *file, const struct profile *profile);

/* Appends line `number`, counted from 1, with its tabs expanded. False if there is none. */
bool source_text_line(const struct source_text *file, uint32_t number, struct buffer *out);

#endif
