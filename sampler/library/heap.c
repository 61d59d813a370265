/* Memory for the writer thread: blocks whose sizes are powers of two, with a free list for each
 * size. */
#include "sampler/library/heap.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "kernel-shim/linux/signal/system.h"
#include "sampler/library/handler/memory.h"

#define HEAP_BITS     25 /* of address space; only what is in use is resident */
#define HEAP_BYTES    ((size_t)1 << HEAP_BITS)
#define SMALLEST_BITS 5
#define LARGE_BYTES   (128 << 10) /* such a block goes back to the kernel when it is freed */

void *__real_malloc(size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);

struct block {
    struct block *next_free;
    size_t bits;
};

static struct heap {
    char *start;
    size_t used;
    struct block *free_lists[HEAP_BITS];
} heap;

static THREAD_LOCAL bool is_owner;

void heap_take_over(void)
{
    void *memory =
        mmap(heap.start, HEAP_BYTES, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (heap.start ? MAP_FIXED : 0), -1, 0);
    if (memory == MAP_FAILED)
        return;
    madvise(memory, HEAP_BYTES, MADV_NOHUGEPAGE);
    madvise(memory, HEAP_BYTES, MADV_DONTDUMP);
    static struct memory_range range;
    memory_note(&range, memory, HEAP_BYTES);
    heap = (struct heap){.start = memory};
    is_owner = true;
}

static struct block *block_of(void *memory)
{
    bool is_ours = heap.start && (uintptr_t)memory - (uintptr_t)heap.start < HEAP_BYTES;
    return is_ours ? (struct block *)memory - 1 : NULL;
}

static size_t room_of(size_t bits)
{
    return ((size_t)1 << bits) - sizeof(struct block);
}

void *__wrap_malloc(size_t size)
{
    if (!is_owner || size > room_of(HEAP_BITS - 1))
        return __real_malloc(size);
    size_t bits = SMALLEST_BITS;
    while (room_of(bits) < size)
        bits++;
    struct block *block = heap.free_lists[bits];
    if (block) {
        heap.free_lists[bits] = block->next_free;
        return block + 1;
    }
    if (heap.used + ((size_t)1 << bits) > HEAP_BYTES)
        return __real_malloc(size);
    block = (struct block *)(heap.start + heap.used);
    heap.used += (size_t)1 << bits;
    block->bits = bits;
    return block + 1;
}

void __wrap_free(void *memory)
{
    struct block *block = block_of(memory);
    if (!block)
        __real_free(memory);
    /* Another thread only ever frees the writer thread's last error. */
    if (!block || !is_owner)
        return;
    if (room_of(block->bits) > LARGE_BYTES) {
        uintptr_t page = getpagesize(), first = ((uintptr_t)memory + page - 1) & -page;
        madvise((void *)first, (room_of(block->bits) - page) & -page, MADV_DONTNEED);
    }
    block->next_free = heap.free_lists[block->bits];
    heap.free_lists[block->bits] = block;
}

void *__wrap_realloc(void *memory, size_t size)
{
    struct block *block = block_of(memory);
    if (!block)
        return memory ? __real_realloc(memory, size) : __wrap_malloc(size);
    if (size <= room_of(block->bits))
        return memory;
    void *larger = __wrap_malloc(size);
    if (larger) {
        memcpy(larger, memory, room_of(block->bits));
        __wrap_free(memory);
    }
    return larger;
}

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    return __builtin_mul_overflow(count, size, &size) ? NULL : __wrap_realloc(memory, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    void *memory = __wrap_reallocarray(NULL, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

static void swap_items(char *a, char *b, size_t size)
{
    for (; size--; a++, b++) {
        char byte = *a;
        *a = *b;
        *b = byte;
    }
}

/* libc's takes a buffer from the program's malloc. A Shell sort needs none. */
void __wrap_qsort(void *items, size_t count, size_t size,
                  int (*compare)(const void *, const void *))
{
    char *first = items, *end = first + count * size;
    for (size_t gap = count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        size_t stride = gap * size;
        for (char *next = first + stride; next < end; next += size)
            for (char *at = next; at >= first + stride && compare(at - stride, at) > 0;
                 at -= stride)
                swap_items(at - stride, at, size);
    }
}
