/* Interposes mlockall(). The kernel's would count our memory against the program's limit, of which
 * the queue alone takes most, and would make all of it resident. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/macros.h"
#include "sampler/library/handler/memory.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/interpose/interpose.h"

struct locking {
    bool only_measures;
    int flags; /* of mlock2() */
    uint64_t bytes;
};

static int lock_all(int flags)
{
    return syscall(SYS_mlockall, flags);
}

/* The kernel may have joined a mapping of ours to one of the program's. Like mlockall(), this
 * passes over pages that cannot be brought in. */
static void visit_mapping(struct locking *locking, uintptr_t start, uintptr_t end)
{
    while (start < end) {
        const struct memory_range *ours = memory_next_range(start);
        uintptr_t stop = ours ? MIN_OF(MAX_OF(ours->start, start), end) : end;
        locking->bytes += stop - start;
        if (stop > start && !locking->only_measures)
            syscall(SYS_mlock2, start, stop - start, locking->flags);
        start = ours ? ours->end : end;
    }
}

/* Reads with no buffer from malloc, which would change the mappings. False without /proc. */
static bool visit_mappings(struct locking *locking)
{
    int fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char piece[1024], line[sizeof("ffffffffffffffff-ffffffffffffffff ")];
    size_t used = 0;
    for (long size; (size = syscall(SYS_read, fd, piece, sizeof(piece))) > 0;) {
        for (long i = 0; i < size; i++) {
            if (piece[i] != '\n') {
                line[used] = piece[i];
                used += used < sizeof(line) - 1;
                continue;
            }
            line[used] = '\0';
            used = 0;
            char *dash;
            uintptr_t start = strtoul(line, &dash, 16);
            visit_mapping(locking, start, strtoul(dash + 1, NULL, 16));
        }
    }
    syscall(SYS_close, fd);
    return true;
}

static int lock_programs_memory(int flags)
{
    struct locking measured = {.only_measures = true};
    struct rlimit limit;
    if (!visit_mappings(&measured) || getrlimit(RLIMIT_MEMLOCK, &limit) != 0)
        return lock_all(flags);
    /* Only the kernel knows whether the process may pass its limit. */
    bool is_over = measured.bytes > limit.rlim_cur;
    if (is_over && lock_all(MCL_CURRENT | MCL_ONFAULT) != 0)
        return -1;
    /* Nothing else takes back an earlier MCL_FUTURE. */
    if (is_over || (memory_locks_future && !(flags & MCL_FUTURE)))
        munlockall();
    if ((flags & MCL_FUTURE) && lock_all(flags & ~MCL_CURRENT) != 0)
        return -1;
    KEEP_ERRNO;
    visit_mappings(&(struct locking){.flags = flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0});
    return 0;
}

INTERPOSED int mlockall(int flags)
{
    bool locks_current = (flags & ~(MCL_FUTURE | MCL_ONFAULT)) == MCL_CURRENT;
    int result =
        locks_current && this_process.channel ? lock_programs_memory(flags) : lock_all(flags);
    memory_locks_future |= result == 0 && (flags & MCL_FUTURE);
    return result;
}
