/* Work whose profile is known. */
#include "cli/doctor/workload.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"

#define CPU_TIME_NS  (400 * NS_PER_MS)
#define MEMORY_BYTES ((size_t)64 << 20)

enum kind {
    COMPUTE,
    MEMORY,
    BRANCHES,
    FAULTS,
};

const double workload_shares[WORKLOAD_PARTS] = {0.6, 0.3, 0.1, 0};

struct work {
    volatile uint8_t *memory;
    size_t page_bytes;
    uint64_t random;
};

#define INLINE static inline __attribute__((always_inline))

INLINE uint64_t next_random(uint64_t value)
{
    return value * 6364136223846793005u + 1442695040888963407u;
}

/* One equal piece of work, of some tens of microseconds. */
INLINE void work_once(struct work *work, enum kind kind)
{
    uint64_t value = work->random;
    if (kind == FAULTS) {
        *work->memory = 1;
        work->memory += work->page_bytes;
    }
    for (int i = 0; kind == COMPUTE && i < 30000; i++)
        value = next_random(value);
    /* Each address depends on the last load, so that nothing can fetch it early. */
    for (int i = 0; kind == MEMORY && i < 500; i++)
        value = next_random(value + work->memory[(value >> 32) % MEMORY_BYTES]);
    for (int i = 0; kind == BRANCHES && i < 8000; i++)
        if ((value = next_random(value)) >> 63)
            __asm__ volatile("nop");
    work->random = value;
}

/* The linker marks both ends of a section whose name is an identifier. */
#define DEFINE_PART(n)                                                                             \
    extern const char __start_mshot_part_##n[], __stop_mshot_part_##n[];                           \
    __attribute__((section("mshot_part_" #n), noinline)) static void part_##n(struct work *work,   \
                                                                              enum kind kind)      \
    {                                                                                              \
        work->random += (n); /* so that the linker cannot take the parts for one */                \
        work_once(work, kind);                                                                     \
    }
DEFINE_PART(0)
DEFINE_PART(1)
DEFINE_PART(2)
DEFINE_PART(3)

static const struct {
    void (*run)(struct work *work, enum kind kind);
    const char *start, *end;
} parts[WORKLOAD_PARTS] = {
    {part_0, __start_mshot_part_0, __stop_mshot_part_0},
    {part_1, __start_mshot_part_1, __stop_mshot_part_1},
    {part_2, __start_mshot_part_2, __stop_mshot_part_2},
    {part_3, __start_mshot_part_3, __stop_mshot_part_3},
};

static uint64_t cpu_time_ns(void)
{
    return (uint64_t)clock() * (NS_PER_SECOND / CLOCKS_PER_SEC);
}

/* Each ten pieces are shared out exactly, in an order that no period can keep step with. */
static void work_ten_times(struct work *work, enum kind kind)
{
    static const uint8_t owners[] = {0, 1, 0, 0, 2, 0, 1, 0, 0, 1};
    size_t first = (work->random >> 32) % COUNT_OF(owners);
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        parts[owners[(first + i) % COUNT_OF(owners)]].run(work, kind);
    for (size_t i = 0; kind != COMPUTE && i < 3; i++)
        parts[3].run(work, COMPUTE);
}

struct error *workload_run(const char *name)
{
    static const char *const names[] = {"compute", "memory", "branches", "faults"};
    enum kind kind = 0;
    while (strcmp(name, names[kind]) != 0)
        if (++kind == COUNT_OF(names))
            return error_usage("the workloads are compute, memory, branches and faults, not '%s'",
                               name);

    void *memory =
        mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_from_errno(errno, "cannot get memory to work on");
    madvise(memory, MEMORY_BYTES, MADV_NOHUGEPAGE);
    if (kind == MEMORY)
        memset(memory, 1, MEMORY_BYTES);

    struct work work = {memory, (size_t)getpagesize(), 1};
    uint64_t end_ns = cpu_time_ns() + CPU_TIME_NS;
    for (size_t done = 0; kind == FAULTS ? done < WORKLOAD_FAULTS : cpu_time_ns() < end_ns;
         done += 10)
        work_ten_times(&work, kind);
    munmap(memory, MEMORY_BYTES);
    return NULL;
}

static int note_bias(struct dl_phdr_info *program, size_t size, void *bias)
{
    (void)size;
    *(uint64_t *)bias = program->dlpi_addr;
    return 1;
}

int workload_part_at(uint64_t address)
{
    uint64_t bias = 0;
    dl_iterate_phdr(note_bias, &bias);
    for (int i = 0; i < WORKLOAD_PARTS; i++)
        if (address + bias >= (uintptr_t)parts[i].start && address + bias < (uintptr_t)parts[i].end)
            return i;
    return -1;
}
