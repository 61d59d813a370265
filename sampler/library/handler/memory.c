/* The memory that the library adds to the process. */
#include "sampler/library/handler/memory.h"

#include <sys/mman.h>

#include "kernel-shim/linux/signal/system.h"

#define FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK)

bool memory_locks_future;
static struct memory_range *ranges;

void memory_note(struct memory_range *range, const void *start, size_t size)
{
    uintptr_t page = getpagesize();
    bool is_listed = range->end;
    range->start = (uintptr_t)start & -page;
    range->end = ((uintptr_t)start + size + page - 1) & -page;
    if (is_listed)
        return;
    range->next = __atomic_load_n(&ranges, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&ranges, &range->next, range, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

/* A new mapping would be locked, and might not fit the limit. One that grows stays as it is. */
void *memory_map(size_t size)
{
    size_t first = memory_locks_future ? (size_t)getpagesize() : size;
    void *memory = mmap(NULL, first, PROT_READ | PROT_WRITE, FLAGS, -1, 0);
    if (memory == MAP_FAILED || first == size)
        return memory == MAP_FAILED ? NULL : memory;
    syscall(SYS_munlock, memory, first);
    long grown = syscall(SYS_mremap, memory, first, size, MREMAP_MAYMOVE);
    if (grown == -1)
        munmap(memory, first);
    return grown == -1 ? NULL : (void *)grown;
}

const struct memory_range *memory_next_range(uintptr_t address)
{
    const struct memory_range *best = NULL, *range = __atomic_load_n(&ranges, __ATOMIC_ACQUIRE);
    for (; range; range = range->next)
        if (range->end > address && (!best || range->start < best->start))
            best = range;
    return best;
}
