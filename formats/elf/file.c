/* Opens an ELF file and reads its headers. */
#include "formats/elf/file.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/units.h"
#include "formats/elf/mapping.h"

enum {
    MAX_NOTE_BYTES = 1 << 20,
    MAX_NOTE_AREAS = 64,
};

static uint64_t mtime_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec;
}

bool elf_file_changed(const struct elf_file *file)
{
    struct stat status;
    if (file->mapped) {
        /* A file that was removed or replaced lives on in the mapping as it was. */
        if (stat(file->path, &status) != 0 || status.st_dev != file->device ||
            status.st_ino != file->inode)
            return false;
    } else if (file->fd < 0) {
        return false;
    } else if (fstat(file->fd, &status) != 0) {
        return true;
    }
    return mtime_ns(&status) != file->mtime_ns || (uint64_t)status.st_size != file->file_bytes;
}

const uint8_t *elf_file_bytes(struct elf_file *file, uint64_t offset, uint64_t size)
{
    if (offset > file->file_bytes || size > file->file_bytes - offset)
        return NULL;
    if (file->image)
        return file->image + offset;

    AUTO_FREE uint8_t *copy = alloc_bytes(size + 1);
    for (uint64_t done = 0; done < size;) {
        ssize_t got = pread(file->fd, copy + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (uint64_t)got;
        else if (got == 0 || errno != EINTR)
            return NULL;
    }
    if (elf_file_changed(file))
        return NULL;
    VEC_PUSH(&file->owned, copy);
    return TAKE(copy);
}

static const uint8_t *read_table(struct elf_file *file, uint64_t offset, uint64_t count,
                                 size_t entry_bytes)
{
    return count > file->file_bytes ? NULL : elf_file_bytes(file, offset, count * entry_bytes);
}

static bool read_segments(struct elf_file *file, const struct elf_header *header)
{
    size_t step = elf_segment_entry_bytes(header);
    if (!header->segment_count)
        return true;
    const uint8_t *table = read_table(file, header->segments_offset, header->segment_count, step);
    for (size_t i = 0; table && i < header->segment_count; i++)
        VEC_PUSH(&file->segments, elf_segment_parse(header, table + i * step));
    return table;
}

static bool read_sections(struct elf_file *file, struct elf_header *header)
{
    size_t step = elf_section_entry_bytes(header);
    if (!header->sections_offset)
        return !header->sections_damaged;
    const uint8_t *table = elf_file_bytes(file, header->sections_offset, step);
    if (!table)
        return false;
    struct elf_section section = elf_section_parse(header, table);
    elf_header_extend(header, &section);
    table = read_table(file, header->sections_offset, header->section_count, step);
    if (!table || header->names_section >= header->section_count)
        return false;

    struct elf_section strings = elf_section_parse(header, table + header->names_section * step);
    const char *names = (const char *)elf_file_bytes(file, strings.offset, strings.size);
    if (!names || !strings.size || names[strings.size - 1])
        return false;
    for (size_t i = 0; i < header->section_count; i++) {
        section = elf_section_parse(header, table + i * step);
        if (section.name_offset < strings.size)
            section.name = names + section.name_offset;
        VEC_PUSH(&file->sections, section);
    }
    return true;
}

static bool try_notes(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
    const uint8_t *notes = size <= MAX_NOTE_BYTES ? elf_file_bytes(file, offset, size) : NULL;
    return notes &&
           elf_notes_find_build_id(notes, size, alignment, file->big_endian, &file->build_id);
}

/* Sections come first: a separate debug file keeps program headers that no longer fit it. */
static void read_build_id(struct elf_file *file)
{
    size_t areas = 0;
    VEC_FOREACH(section, &file->sections)
        if (section->type == SHT_NOTE && areas++ < MAX_NOTE_AREAS &&
            try_notes(file, section->offset, section->size, section->alignment))
            return;
    VEC_FOREACH(segment, &file->segments)
        if (segment->type == PT_NOTE && areas++ < MAX_NOTE_AREAS &&
            try_notes(file, segment->offset, segment->file_bytes, segment->alignment))
            return;
}

static struct error *read_headers(struct elf_file *file)
{
    size_t size = MIN_OF(file->file_bytes, ELF_MAX_HEADER_BYTES);
    const uint8_t *bytes = elf_file_bytes(file, 0, size);
    struct elf_header header;
    enum elf_verdict verdict = elf_header_parse(&header, bytes, bytes ? size : 0);
    if (verdict == ELF_NOT_ELF)
        return error_new("%s is not an ELF file", file->path);
    if (verdict == ELF_DAMAGED || !read_segments(file, &header))
        return error_new("the ELF headers of %s are cut or damaged", file->path);
    file->word_bytes = header.word_bytes;
    file->big_endian = header.big_endian;
    file->type = header.type;
    file->machine = header.machine;
    file->flags = header.flags;
    file->entry = header.entry;
    file->sections_damaged = !read_sections(file, &header);
    read_build_id(file);
    return NULL;
}

static struct elf_file *new_file(const char *path, int fd)
{
    struct elf_file *file = ALLOC(struct elf_file);
    file->path = alloc_string(path);
    file->fd = fd;
    return file;
}

struct error *elf_file_open_fd(int fd, const char *path, enum elf_access access,
                               struct elf_file **file)
{
    AUTO_ELF struct elf_file *opened = new_file(path, fd);
    struct stat status;
    *file = NULL;
    if (fstat(fd, &status) != 0)
        return error_from_errno(errno, "cannot read %s", path);
    opened->file_bytes = (uint64_t)status.st_size;
    opened->mtime_ns = mtime_ns(&status);
    opened->device = status.st_dev;
    opened->inode = status.st_ino;

    /* What cannot be mapped can still be read. */
    if (access == ELF_MAP && (opened->image = elf_mapping_open(fd, opened->file_bytes))) {
        opened->mapped = true;
        close(TAKE_FD(opened->fd));
    }
    TRY(read_headers(opened));
    *file = TAKE(opened);
    return NULL;
}

struct error *elf_file_open(const char *path, enum elf_access access, struct elf_file **file)
{
    int fd;
    *file = NULL;
    TRY(file_open_regular(path, &fd));
    return elf_file_open_fd(fd, path, access, file);
}

struct error *elf_file_open_memory(const void *bytes, size_t size, const char *name,
                                   struct elf_file **file)
{
    AUTO_ELF struct elf_file *opened = new_file(name, -1);
    *file = NULL;
    VEC_PUSH(&opened->owned, alloc_copy(bytes, size));
    opened->image = VEC_LAST(&opened->owned);
    opened->file_bytes = size;
    TRY(read_headers(opened));
    *file = TAKE(opened);
    return NULL;
}

struct error *elf_file_open_vdso(struct elf_file **file)
{
    const void *bytes = (const void *)getauxval(AT_SYSINFO_EHDR);
    struct elf_header header;
    *file = NULL;
    if (!bytes || elf_header_parse(&header, bytes, ELF_MAX_HEADER_BYTES) != ELF_SOUND)
        return error_new("this process has no vDSO");
    /* The kernel maps the whole file, which ends with its section headers. */
    size_t size = header.sections_offset + header.section_count * elf_section_entry_bytes(&header);
    return elf_file_open_memory(bytes, size, "[vdso]", file);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    if (file->mapped)
        elf_mapping_close(file->image);
    cleanup_close(&file->fd);
    VEC_FOREACH(bytes, &file->owned)
        free(*bytes);
    VEC_FOREACH(section, &file->sections)
        free(section->expanded);
    VEC_FREE(&file->owned);
    VEC_FREE(&file->segments);
    VEC_FREE(&file->sections);
    free(file->path);
    free(file);
}

void elf_file_cleanup(struct elf_file **file)
{
    elf_file_close(*file);
}

struct module_description elf_file_describe(const struct elf_file *file, const char *path)
{
    return (struct module_description){.path = path,
                                       .build_id = file->build_id,
                                       .file_bytes = file->file_bytes,
                                       .file_mtime_ns = file->mtime_ns};
}

bool elf_file_matches(const struct elf_file *file, const struct module_description *module)
{
    if (module->build_id.size)
        return build_id_equal(&file->build_id, &module->build_id);
    return file->file_bytes == module->file_bytes && file->mtime_ns == module->file_mtime_ns;
}
