/* The bytes of a dump by their address. */
#include "formats/dump/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"

enum {
    PAGE_BYTES = 4096,
    MAX_PAGES = 1 << 20, /* 4 GiB, whose index takes about 50 MB */
};

struct page_content {
    uint8_t bytes[PAGE_BYTES];
    uint8_t present[PAGE_BYTES / 8];
};

struct dump_page {
    uint64_t number, slot;
    bool changed;
    struct page_content content;
};

int dump_temporary_file(void)
{
    const char *folder = getenv("TMPDIR");
    AUTO_FREE char *path = alloc_format("%s/microshot-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

struct dump_memory dump_memory_view(int fd, uint64_t size)
{
    return (struct dump_memory){.is_view = true, .fd = fd, .view_bytes = size};
}

void dump_memory_deinit(struct dump_memory *memory)
{
    if (memory->has_file)
        close(memory->fd);
    map_deinit(&memory->slots);
    free(memory->page);
    *memory = (struct dump_memory){0};
}

static void keep_first_errno(struct dump_memory *memory, int errnum)
{
    if (!memory->errnum)
        memory->errnum = errnum;
}

static void read_file(struct dump_memory *memory, uint64_t offset, void *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t got = 1; done < size && got > 0; done += MAX_OF(got, 0)) {
        got = pread(memory->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0)
            keep_first_errno(memory, errno);
    }
    memset((char *)bytes + done, 0, size - done);
}

static void save_page(struct dump_memory *memory)
{
    const struct dump_page *page = memory->page;
    if (!page->changed || memory->errnum)
        return;
    if (!memory->has_file) {
        memory->fd = dump_temporary_file();
        memory->has_file = memory->fd >= 0;
    }
    off_t offset = (off_t)(page->slot * sizeof page->content);
    keep_first_errno(memory, memory->has_file ? file_write_at(memory->fd, &page->content,
                                                              sizeof page->content, offset)
                                              : errno);
}

/* NULL if the dump has nothing in that page, and it is not to be made. */
static struct page_content *load_page(struct dump_memory *memory, uint64_t number, bool make)
{
    if (memory->page && memory->page->number == number)
        return &memory->page->content;
    const struct map_entry *known = map_find(&memory->slots, number);
    if (!known && make && memory->slots.count == MAX_PAGES)
        keep_first_errno(memory, EFBIG);
    if (memory->errnum || (!known && !make))
        return NULL;

    if (!memory->page)
        memory->page = ALLOC(struct dump_page);
    save_page(memory);
    struct dump_page *page = memory->page;
    *page =
        (struct dump_page){.number = number, .slot = known ? known->value : memory->slots.count};
    if (known)
        read_file(memory, page->slot * sizeof page->content, &page->content, sizeof page->content);
    else
        map_insert(&memory->slots, number)->value = page->slot;
    return &page->content;
}

void dump_memory_write(struct dump_memory *memory, uint64_t address, const uint8_t *bytes,
                       size_t size)
{
    while (size) {
        size_t offset = address % PAGE_BYTES, part = MIN_OF(size, PAGE_BYTES - offset);
        struct page_content *content = load_page(memory, address / PAGE_BYTES, true);
        if (!content)
            return;
        memcpy(content->bytes + offset, bytes, part);
        for (size_t i = offset; i < offset + part;) {
            bool whole = i % 8 == 0 && i + 8 <= offset + part;
            content->present[i / 8] |= whole ? 0xff : 1 << i % 8;
            i += whole ? 8 : 1;
        }
        memory->page->changed = true;
        address += part, bytes += part, size -= part;
    }
}

void dump_memory_read(struct dump_memory *memory, uint64_t address, void *bytes, size_t size)
{
    if (memory->is_view) {
        read_file(memory, address, bytes, size);
        return;
    }
    for (uint8_t *out = bytes; size;) {
        size_t offset = address % PAGE_BYTES, part = MIN_OF(size, PAGE_BYTES - offset);
        const struct page_content *content = load_page(memory, address / PAGE_BYTES, false);
        if (content)
            memcpy(out, content->bytes + offset, part);
        else
            memset(out, 0, part);
        address += part, out += part, size -= part;
    }
}

static struct dump_range intersect(struct dump_range a, struct dump_range b)
{
    uint64_t first = MAX_OF(a.address, b.address);
    if (first - a.address >= a.size || first - b.address >= b.size)
        return (struct dump_range){0};
    return (struct dump_range){first,
                               MIN_OF(a.size - (first - a.address), b.size - (first - b.address))};
}

static int compare_ranges(const void *a, const void *b)
{
    return COMPARE(((const struct dump_range *)a)->address,
                   ((const struct dump_range *)b)->address);
}

/* The parts of pages that lie within `bounds`, in order. */
static dump_ranges list_pages(const struct dump_memory *memory, struct dump_range bounds)
{
    dump_ranges pages = {0};
    for (struct map_entry *entry = NULL; (entry = map_next(&memory->slots, entry));) {
        struct dump_range page = {entry->key * PAGE_BYTES, PAGE_BYTES};
        if (intersect(page, bounds).size)
            VEC_PUSH(&pages, intersect(page, bounds));
    }
    VEC_SORT(&pages, compare_ranges);
    return pages;
}

void dump_memory_ranges(const struct dump_memory *memory, struct dump_range bounds,
                        dump_ranges *ranges)
{
    if (memory->is_view)
        VEC_PUSH(ranges, intersect((struct dump_range){0, memory->view_bytes}, bounds));
    AUTO_VEC dump_ranges pages = list_pages(memory, bounds);
    VEC_FOREACH(page, &pages) {
        if (ranges->count && VEC_LAST(ranges).address + VEC_LAST(ranges).size == page->address)
            VEC_LAST(ranges).size += page->size;
        else
            VEC_PUSH(ranges, *page);
    }
}

uint64_t dump_memory_missing(struct dump_memory *memory, struct dump_range range)
{
    if (memory->is_view)
        return range.size - intersect((struct dump_range){0, memory->view_bytes}, range).size;
    uint64_t missing = range.size;
    AUTO_VEC dump_ranges pages = list_pages(memory, range);
    VEC_FOREACH(page, &pages) {
        const struct page_content *content = load_page(memory, page->address / PAGE_BYTES, false);
        size_t first = page->address % PAGE_BYTES;
        for (size_t i = first; content && i < first + page->size; i++)
            missing -= content->present[i / 8] >> i % 8 & 1;
    }
    return missing;
}

struct error *dump_memory_check(const struct dump_memory *memory)
{
    if (!memory->errnum)
        return NULL;
    if (memory->is_view)
        return error_from_errno(memory->errnum, "cannot read it");
    if (memory->slots.count == MAX_PAGES)
        return error_hint(error_new("it lists more than 4 GiB of memory"),
                          "dump only the ring, or dump it as a binary file");
    return error_hint(error_from_errno(memory->errnum, "cannot keep its bytes in a temporary file"),
                      "set TMPDIR to a folder that has room");
}
