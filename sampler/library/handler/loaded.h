/* The loaded ELF objects that one thread has met, found in a signal handler without the loader's
 * lock. An object may be unloaded, and another take its place, between any two walks; so each walk
 * checks each object that it uses. */
#ifndef SAMPLER_LIBRARY_HANDLER_LOADED_H
#define SAMPLER_LIBRARY_HANDLER_LOADED_H

#include <elf.h>
#include <limits.h>

#include "sampler/signal/freestanding/queue.h"
#include "unwind/freestanding/walk.h"

/* A stack that passes through more is cut. */
#define LOADED_MAX_MODULES 48

/* A part of an object's first page. */
struct loaded_span {
    uint16_t offset, size;
};

struct loaded_module {
    struct unwind_mapping mapping;
    uint64_t walk; /* the last in which it was checked */
    uint64_t fingerprint;
    struct loaded_span notes; /* they are part of the fingerprint */
    uint16_t number;          /* in the queue */
    struct unwind_module unwind;
};

/* A zeroed one is empty. */
struct loaded_modules {
    uint64_t walk;
    unsigned count;
    bool overflowed;
    struct loaded_module items[LOADED_MAX_MODULES];
};

/* The program headers of an object. */
struct loaded_headers {
    const void *items;
    size_t count;
};

/* False past the last. */
static inline __attribute__((always_inline)) bool
loaded_segment(struct loaded_headers headers, size_t index, struct elf_segment *segment)
{
    struct elf_image image = elf_image_of_own_segments(headers.items, headers.count);
    return elf_image_segment(&image, index, segment);
}

/* What the loader does not tell. It is filled in before the first walk. */
extern struct loaded_program {
    char path[PATH_MAX];
    struct loaded_headers headers;
    const struct unwind_module *from_file; /* or NULL: all that is needed is loaded */
    uintptr_t vdso;
} loaded_program;

/* Appends `name` to the working directory, unless it is absolute. Returns the length. */
size_t loaded_absolute_path(const char *name, char path[PATH_MAX]);

/* What was found before is no longer in use. */
void loaded_modules_begin_walk(struct loaded_modules *modules);

/* The object whose code holds `address`, which is added to the queue if it is new there; or NULL.
 * `in_object` tells whether the address belongs to an object at all. */
const struct loaded_module *loaded_modules_find(struct loaded_modules *modules, struct queue *queue,
                                                uint64_t address, bool *in_object);

#endif
