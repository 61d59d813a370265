/* Compressed sections, in ELF's own form (zlib or zstd) and in the older one of ".zdebug_" names.
 * Links libdeflate and libzstd. */
#ifndef FORMATS_ELF_COMPRESSION_H
#define FORMATS_ELF_COMPRESSION_H

#include "formats/elf/freestanding/image.h"

/* Enough of a section's first bytes to learn its expanded size. */
#define ELF_MAX_COMPRESSION_HEADER_BYTES 24

struct elf_compressed {
    enum {
        ELF_COMPRESSION_UNKNOWN, /* or its header is damaged */
        ELF_COMPRESSION_ZLIB,    /* these two are ELF's own numbers */
        ELF_COMPRESSION_ZSTD,
    } method;
    uint64_t expanded_size; /* as the header claims it */
    struct cursor stream;
};

bool elf_section_is_compressed(const struct elf_section *section);

/* `stored` is over the bytes of a compressed section, in the byte order of its file. */
struct elf_compressed elf_compressed_parse(const struct elf_section *section, struct cursor stored,
                                           unsigned word_bytes);

/* Returns `expanded_size` bytes, which the caller frees; or NULL. */
uint8_t *elf_compressed_expand(const struct elf_compressed *compressed);

#endif
