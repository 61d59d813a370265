/* Expands compressed ELF sections. */
#include "formats/elf/compression.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/cleanup.h"
#include "base/text.h"

/* No stream of either format expands more than this: zstd's 128 KiB from a block of 4 bytes. */
#define MAX_EXPANSION (1 << 15)

bool elf_section_is_compressed(const struct elf_section *section)
{
    return (section->flags & ELF_SECTION_IS_COMPRESSED) ||
           text_starts_with(section->name, ".zdebug_");
}

struct elf_compressed elf_compressed_parse(const struct elf_section *section, struct cursor stored,
                                           unsigned word_bytes)
{
    uint64_t method, size;
    if (section->flags & ELF_SECTION_IS_COMPRESSED) {
        method = cursor_number(&stored, 4);
        cursor_skip(&stored, word_bytes - 4); /* padding */
        size = cursor_number(&stored, word_bytes);
        cursor_skip(&stored, word_bytes); /* the alignment */
    } else {
        method = cursor_match(&stored, "ZLIB", 4) ? ELF_COMPRESSION_ZLIB : ELF_COMPRESSION_UNKNOWN;
        stored.big_endian = true;
        size = cursor_number(&stored, 8);
    }
    if (stored.failed || method > ELF_COMPRESSION_ZSTD || size / MAX_EXPANSION > section->size)
        method = ELF_COMPRESSION_UNKNOWN;
    return (struct elf_compressed){method, stored.failed ? 0 : size, stored};
}

static bool expand(const struct elf_compressed *compressed, uint8_t *out)
{
    const struct cursor *in = &compressed->stream;
    size_t size = compressed->expanded_size;
    if (compressed->method == ELF_COMPRESSION_ZSTD)
        return ZSTD_decompress(out, size, in->at, cursor_left(in)) == size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool whole = inflater && libdeflate_zlib_decompress(inflater, in->at, cursor_left(in), out,
                                                        size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole;
}

uint8_t *elf_compressed_expand(const struct elf_compressed *compressed)
{
    if (compressed->method == ELF_COMPRESSION_UNKNOWN)
        return NULL;
    /* The size is only a claim, so failing to get that much is the file's fault. */
    AUTO_FREE uint8_t *expanded = malloc(compressed->expanded_size + 1);
    return expanded && expand(compressed, expanded) ? TAKE(expanded) : NULL;
}
