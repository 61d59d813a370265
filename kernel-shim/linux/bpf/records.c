/* The consumer's side of a BPF ring buffer: a page with our position, a page with the kernel's,
 * and the data twice over, so that no record is split. */
#include "kernel-shim/linux/bpf/records.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

struct error *walk_records_open(struct walk_records *records, int fd, size_t size)
{
    size_t page = (size_t)getpagesize();
    void *ours = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    uint8_t *theirs = mmap(NULL, page + 2 * size, PROT_READ, MAP_SHARED, fd, (off_t)page);
    if (ours != MAP_FAILED && theirs != MAP_FAILED) {
        *records = (struct walk_records){fd, size, ours, (const uint64_t *)theirs, theirs + page};
        return NULL;
    }
    struct error *error = error_from_errno(errno, "cannot map the BPF program's buffer");
    if (ours != MAP_FAILED)
        munmap(ours, page);
    if (theirs != MAP_FAILED)
        munmap(theirs, page + 2 * size);
    return error;
}

void walk_records_close(struct walk_records *records)
{
    size_t page = (size_t)getpagesize();
    if (records->tail) {
        munmap(records->tail, page);
        munmap((void *)records->head, page + 2 * records->size);
    }
    *records = (struct walk_records){0};
}

uint64_t walk_records_end(const struct walk_records *records)
{
    return __atomic_load_n(records->head, __ATOMIC_ACQUIRE);
}

static const uint8_t *oldest(const struct walk_records *records)
{
    return records->data + (*records->tail & (records->size - 1));
}

static uint32_t oldest_length(const struct walk_records *records)
{
    return __atomic_load_n((const uint32_t *)oldest(records), __ATOMIC_ACQUIRE);
}

const struct walk_record *walk_records_peek(const struct walk_records *records, uint64_t end)
{
    if (*records->tail >= end || (oldest_length(records) & BPF_RINGBUF_BUSY_BIT))
        return NULL;
    return (const struct walk_record *)(oldest(records) + BPF_RINGBUF_HDR_SZ);
}

/* The program discards no record, and each is a whole number of words. */
void walk_records_release(struct walk_records *records)
{
    __atomic_store_n(records->tail, *records->tail + BPF_RINGBUF_HDR_SZ + oldest_length(records),
                     __ATOMIC_RELEASE);
}
