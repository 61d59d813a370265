/* Read-only mappings of files that another program may cut meanwhile. */
#include "formats/elf/mapping.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"

/* The handler walks the slots without the lock, so they are used again but never freed. */
struct slot {
    _Atomic(char *) start; /* NULL while the slot is free */
    atomic_size_t size;
    struct slot *next;
};

static _Atomic(struct slot *) slots;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction earlier_action;
static uintptr_t page_bytes;

static bool is_ours(uintptr_t address)
{
    for (const struct slot *slot = slots; slot; slot = slot->next) {
        uintptr_t start = (uintptr_t)slot->start;
        if (start && address - start < slot->size)
            return true;
    }
    return false;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    int errnum = errno;
    uintptr_t page = (uintptr_t)info->si_addr & ~(page_bytes - 1);
    if (info->si_code != BUS_ADRERR || !is_ours(page) ||
        mmap((void *)page, page_bytes, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
            MAP_FAILED) {
        sigaction(number, &earlier_action, NULL);
        raise(number);
    }
    errno = errnum;
}

static struct slot *find_slot(const void *start)
{
    struct slot *slot = slots;
    while (slot && slot->start != start)
        slot = slot->next;
    return slot;
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void prepare(void)
{
    page_bytes = (uintptr_t)getpagesize();
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, &earlier_action);
    /* A child that reads split DWARF maps files too. */
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

const void *elf_mapping_open(int fd, size_t size)
{
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);

    take_lock();
    struct slot *slot = find_slot(NULL);
    if (!slot) {
        slot = ALLOC(struct slot);
        slot->next = slots;
        slots = slot;
    }
    slot->size = size;
    slot->start = bytes;
    drop_lock();
    return bytes;
}

void elf_mapping_close(const void *bytes)
{
    if (!bytes)
        return;
    take_lock();
    struct slot *slot = find_slot(bytes);
    size_t size = slot->size;
    slot->start = NULL;
    drop_lock();
    munmap((void *)bytes, size);
}
