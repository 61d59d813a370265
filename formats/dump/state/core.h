/* A board's ELF core, as QEMU and gdb write and read it. */
#ifndef FORMATS_DUMP_STATE_CORE_H
#define FORMATS_DUMP_STATE_CORE_H

#include "formats/dump/search.h"
#include "formats/profile/profile.h"

/* Appends a ring for the first processor's state, unless the core is a Linux process's, is of
 * another machine, or has no registers. */
void core_read(struct dump_memory *file, uint64_t file_bytes, dump_rings *rings);

/* Makes one of a crash as it was read, before its fault is put into words. */
struct error *core_write(const struct profile_source *source, const struct profile_moment *crash,
                         struct buffer *out) MUST_USE;

#endif
