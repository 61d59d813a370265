/* Finds, by their symbols, the functions of an ELF file that allocate and free memory. All
 * addresses are the ELF's own. */
#ifndef SAMPLER_SIM_TOOL_ALLOCATORS_H
#define SAMPLER_SIM_TOOL_ALLOCATORS_H

#include "formats/elf/freestanding/image.h"
#include "kernel-shim/sim/valgrind/valgrind.h"

/* Named after a function that has those arguments and that result. */
enum allocator_kind {
    NO_ALLOCATOR,
    LIKE_MALLOC,
    LIKE_CALLOC,
    LIKE_REALLOC,
    LIKE_MEMALIGN,
    LIKE_POSIX_MEMALIGN,
    LIKE_FREE,
};

#define MAX_ALLOCATORS 64

/* A zeroed one is empty. */
struct allocators {
    struct {
        uint64_t address;
        enum allocator_kind kind;
    } entries[MAX_ALLOCATORS];
    unsigned count;
    bool is_runtime;  /* a library that has an allocator, as libc and libstdc++ do */
    OSet *containers; /* the functions of C++'s and Rust's standard libraries, or NULL */
};

void allocators_init(struct allocators *allocators, const struct elf_image *elf, bool is_library);
void allocators_deinit(struct allocators *allocators);

/* Of the function that begins there. */
enum allocator_kind allocators_kind_at(const struct allocators *allocators, uint64_t address);

/* Whether that code allocates for its caller, as strdup() and a vector's push_back() do. */
bool allocators_is_go_between(const struct allocators *allocators, uint64_t address);

#endif
