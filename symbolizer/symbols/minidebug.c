/* MiniDebugInfo: the section .gnu_debugdata is an ELF file compressed with xz. */
#include "symbolizer/symbols/minidebug.h"

#include <lzma.h>

#include "base/buffer.h"
#include "formats/elf/section.h"

enum {
    MAX_BYTES = 1 << 30,
    STEP_BYTES = 64 << 10,
};

struct error *minidebug_open(struct elf_file *file, struct elf_file **inner)
{
    struct elf_bytes packed;
    *inner = NULL;
    TRY(elf_section_read(file, elf_file_section(file, ".gnu_debugdata"), &packed));
    if (!packed.size)
        return NULL;

    AUTO_BUFFER struct buffer image = {0};
    CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MAX_BYTES, 0);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (status == LZMA_OK && image.size < MAX_BYTES) {
        stream.next_out = (uint8_t *)buffer_reserve(&image, STEP_BYTES);
        stream.avail_out = STEP_BYTES;
        status = lzma_code(&stream, LZMA_FINISH);
        image.size = stream.total_out;
    }
    if (status != LZMA_STREAM_END)
        return error_new("section .gnu_debugdata cannot be decompressed");
    return elf_file_open_memory(image.data, image.size, "section .gnu_debugdata", inner);
}
