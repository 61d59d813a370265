/* What the dynamic loader reads, for a file that has no section headers. */
#include "formats/elf/dynamic.h"

#include "base/cursor.h"

static struct cursor bytes_at(struct elf_file *file, uint64_t address, uint64_t size)
{
    struct elf_bytes bytes =
        address ? elf_file_bytes_at(file, address, size) : (struct elf_bytes){0};
    return cursor_at(bytes.data, bytes.size, 0, file->big_endian);
}

/* 0 if there is none. */
static uint64_t value_of(const struct elf_file *file, struct cursor tags, uint64_t wanted)
{
    for (uint64_t tag; (tag = cursor_number(&tags, file->word_bytes)) != DT_NULL;) {
        uint64_t value = cursor_number(&tags, file->word_bytes);
        if (tag == wanted)
            return value;
    }
    return 0;
}

/* No field gives it. The symbols end with the last bucket's chain, at a hash that is odd. */
static uint64_t count_by_gnu_hash(const struct elf_file *file, struct cursor table)
{
    uint64_t buckets = cursor_number(&table, 4), first = cursor_number(&table, 4);
    uint64_t filter_words = cursor_number(&table, 4), last = 0;
    cursor_skip(&table, 4 + filter_words * file->word_bytes);
    for (; buckets && !table.failed; buckets--) {
        uint64_t start = cursor_number(&table, 4);
        last = MAX_OF(last, start);
    }
    if (last < first)
        return 0;
    cursor_skip(&table, 4 * (last - first));
    while (!table.failed && !(cursor_number(&table, 4) & 1))
        last++;
    return table.failed ? 0 : last + 1;
}

void elf_dynamic_symbols(struct elf_file *file, struct elf_bytes *entries, struct elf_bytes *names)
{
    *entries = *names = (struct elf_bytes){0};
    const struct elf_segment *segment = elf_file_segment(file, PT_DYNAMIC);
    if (!segment)
        return;
    struct cursor tags = bytes_at(file, segment->address, segment->file_bytes);
    struct cursor old_hash = bytes_at(file, value_of(file, tags, DT_HASH), 8);
    cursor_skip(&old_hash, 4);
    uint64_t count = cursor_number(&old_hash, 4);
    if (!count)
        count =
            count_by_gnu_hash(file, bytes_at(file, value_of(file, tags, DT_GNU_HASH), SIZE_MAX));
    *entries =
        elf_file_bytes_at(file, value_of(file, tags, DT_SYMTAB), count * ELF_SIZE(file, Sym));
    *names =
        elf_file_bytes_at(file, value_of(file, tags, DT_STRTAB), value_of(file, tags, DT_STRSZ));
}
