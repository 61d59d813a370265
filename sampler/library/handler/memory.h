/* The memory that the library adds to the process, which the program's mlockall() leaves out.
 * Everything here may be called from a signal handler. */
#ifndef SAMPLER_LIBRARY_HANDLER_MEMORY_H
#define SAMPLER_LIBRARY_HANDLER_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memory_range {
    uintptr_t start, end;
    struct memory_range *next;
};

/* Whether the program has asked, at some time, that its future mappings be locked. */
extern bool memory_locks_future;

/* Notes whole pages that are never unmapped. `range` is room for the note, and lasts as long. A
 * range that is in the list already only changes its place. */
void memory_note(struct memory_range *range, const void *start, size_t size);

/* Zeroed pages that are not locked, for the caller to note; or NULL. */
void *memory_map(size_t size);

/* The lowest range that ends above `address`, or NULL. */
const struct memory_range *memory_next_range(uintptr_t address);

#endif
