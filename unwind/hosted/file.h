/* An ELF file made ready for unwinding, with what takes memory: an index where .eh_frame_hdr is
 * missing or not enough, a decompressed .debug_frame, and what Go's own tables add. */
#ifndef UNWIND_HOSTED_FILE_H
#define UNWIND_HOSTED_FILE_H

#include "unwind/freestanding/module.h"

struct unwind_file {
    struct unwind_module module;
    void *index, *debug_frame, *landmarks; /* owned */
};

/* `bytes` is the whole file, usually mapped, and must outlive `file`. Only the pages that are
 * needed are touched. False if it is no ELF file; a file without CFI is fine. */
bool unwind_file_init(struct unwind_file *file, const void *bytes, size_t size);

/* Copies that of a separate debug file. Call it before the first walk. */
void unwind_file_add_debug_frame(struct unwind_file *file, struct elf_bytes debug_frame);

/* Safe on a zeroed one. */
void unwind_file_deinit(struct unwind_file *file);

#endif
