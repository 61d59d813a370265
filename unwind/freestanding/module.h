/* What the unwinder knows of one ELF file: byte ranges that the caller keeps alive and unchanged.
 * All addresses are the ELF's own. Everything here may be called from a signal handler. */
#ifndef UNWIND_FREESTANDING_MODULE_H
#define UNWIND_FREESTANDING_MODULE_H

#include "formats/elf/freestanding/image.h"
#include "unwind/freestanding/rule.h"

/* Where the description of the function at `start` is. */
struct unwind_index_entry {
    uint64_t start;
    uint32_t offset;
    bool in_debug_frame;
};

/* Code of which the module's runtime knows more than its CFI says. */
struct unwind_landmark {
    uint64_t start, end;
    struct unwind_rule rule;
};

/* What names the functions that a 64-bit module calls in others. Each may be empty, and the last
 * two run to the end of their segment. */
struct unwind_imports {
    struct elf_bytes relocations[2]; /* those of the PLT, and the others that have a symbol */
    struct elf_bytes symbols, names;
};

struct unwind_module {
    uint16_t machine; /* enum unwind_machine */
    uint8_t word_size;
    bool big_endian;
    struct elf_bytes eh_frame, eh_frame_hdr, debug_frame;
    struct elf_bytes code;         /* optional: gives rules where there is no CFI */
    struct unwind_imports imports; /* optional: tells which calls never return */
    uint64_t entry;                /* optional: the ELF's entry point */

    /* Optional, both sorted by `start`. Without an index or .eh_frame_hdr, look-ups scan. */
    const struct unwind_index_entry *index;
    size_t index_count;
    const struct unwind_landmark *landmarks;
    size_t landmark_count;

    /* Keeps this module's rules apart from those of others in a cache, which therefore never
     * needs clearing. Any well-mixed number that differs when the bytes do; the functions below
     * give a new one at each call. */
    uint64_t cache_key;
};

/* A machine's number alone does not tell: x32 and big-endian arm64 share theirs. */
static inline bool unwind_module_is_for(const struct unwind_module *module,
                                        const struct unwind_architecture *architecture)
{
    return architecture && module->machine == architecture->machine &&
           module->word_size == architecture->word_size && !module->big_endian;
}

/* From a whole ELF file in memory; the vDSO is one. Compressed sections are left out
 * (unwind/hosted/file.h reads them). */
void unwind_module_from_image(struct unwind_module *module, const struct elf_image *elf);

/* From an object that is loaded in this process `bias` bytes from its own addresses. */
void unwind_module_from_loaded(struct unwind_module *module, const void *program_headers,
                               size_t count, uint64_t bias);

#endif
