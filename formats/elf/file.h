/* An ELF file of any class and byte order: its headers, its build ID and its bytes.
 *
 * Needs only libc and base/. Every offset and size in the file is checked before use. One thread
 * at a time may use a file. Bytes that a function returns live until the file is closed. */
#ifndef FORMATS_ELF_FILE_H
#define FORMATS_ELF_FILE_H

#include <elf.h>

#include "base/error.h"
#include "base/vec.h"
#include "formats/elf/freestanding/image.h"
#include "formats/elf/freestanding/note.h"

enum elf_access {
    /* Bytes are copied when asked for, so nothing can fault if the file is cut or rewritten
     * meanwhile. For files that are in use. Keeps a descriptor open. */
    ELF_COPY,
    /* The file is mapped, which costs only the pages that are read. Keeps no descriptor. If it is
     * written to, its bytes change, and what is cut off reads as zeros. */
    ELF_MAP,
};

struct elf_file {
    char *path;
    unsigned word_bytes;
    bool big_endian;
    uint16_t type, machine;
    uint32_t flags;
    uint64_t entry;
    struct build_id build_id;
    uint64_t file_bytes, mtime_ns;
    VEC(struct elf_segment) segments;
    VEC(struct elf_section) sections; /* by their index; empty if the table is absent or damaged */
    bool sections_damaged;

    /* Private. Bytes come from `image` if there is one, else from `fd`. */
    int fd;
    const uint8_t *image;
    bool mapped;
    uint64_t device, inode;
    VEC(void *) owned;
};

/* A FIFO, a device or a folder is refused unopened. */
struct error *elf_file_open(const char *path, enum elf_access access,
                            struct elf_file **file) MUST_USE;

/* Takes over `fd`, also on failure. `path` is for messages. */
struct error *elf_file_open_fd(int fd, const char *path, enum elf_access access,
                               struct elf_file **file) MUST_USE;

/* An image that is laid out as a file, such as the vDSO. The bytes are copied. */
struct error *elf_file_open_memory(const void *bytes, size_t size, const char *name,
                                   struct elf_file **file) MUST_USE;

/* The vDSO of this process, which is also that of every process of its word size. */
struct error *elf_file_open_vdso(struct elf_file **file) MUST_USE;

void elf_file_close(struct elf_file *file); /* NULL is allowed */
void elf_file_cleanup(struct elf_file **file);

#define AUTO_ELF CLEANUP(elf_file_cleanup)

/* Whether it was written to since it was opened. ELF_COPY refuses its bytes from then on. */
bool elf_file_changed(const struct elf_file *file);

/* NULL unless all of them are in the file. With ELF_COPY, each call makes a copy. */
const uint8_t *elf_file_bytes(struct elf_file *file, uint64_t offset, uint64_t size);

/* What is loaded at `address`, up to `size` bytes or the end of its segment's part of the file. */
struct elf_bytes elf_file_bytes_at(struct elf_file *file, uint64_t address, uint64_t size);

/* The address of the byte at `offset`, if a segment loads it. */
bool elf_file_offset_to_address(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* For a mapping of `size` bytes from `offset`: the address of its first byte, which may lie before
 * its segment. Linkers let segments share a page of the file, so `executable` tells them apart. */
bool elf_file_mapping_address(const struct elf_file *file, uint64_t offset, uint64_t size,
                              bool executable, uint64_t *address);

/* The first of its kind, or NULL. A section that has no bytes in the file (NOBITS) counts too. */
const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type);
struct elf_section *elf_file_section(const struct elf_file *file, const char *name);

/* What elf_file_matches() knows it by. `path` is borrowed. */
struct module_description elf_file_describe(const struct elf_file *file, const char *path);

/* Whether this is the file that a recording describes: by build ID, or else by size and time. */
bool elf_file_matches(const struct elf_file *file, const struct module_description *module);

/* Reads MEMBER of the Elf32_KIND or Elf64_KIND at `bytes`, and gives that structure's size. */
#define ELF_FIELD(file, bytes, kind, member)                                                       \
    ((file)->word_bytes == 8 ? ELF_FIELD_OF(file, bytes, Elf64_##kind, member)                     \
                             : ELF_FIELD_OF(file, bytes, Elf32_##kind, member))
#define ELF_FIELD_OF(file, bytes, type, member)                                                    \
    bytes_number((bytes) + offsetof(type, member), sizeof(((type *)0)->member), (file)->big_endian)
#define ELF_SIZE(file, kind) ((file)->word_bytes == 8 ? sizeof(Elf64_##kind) : sizeof(Elf32_##kind))

#endif
