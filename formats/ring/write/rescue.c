/* Saves a ring whose file another program has cut, written over, removed or moved. */
#include "formats/ring/write/rescue.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

enum {
    MAX_NAMES_TRIED = 100
};

static struct error *leave_the_file(struct store *store)
{
    AUTO_FREE char *temporary = file_temporary_name(store->placement.path);
    int fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return placement_write_error(errno, store->placement.name);
    unlink(temporary);
    close(store->fd);
    store->fd = fd;
    return NULL;
}

/* The first `intact_bytes` of the file are still ours. */
static int write_again(struct store *store, uint64_t intact_bytes)
{
    int errnum = file_write_at(store->fd, store->header, store_head_bytes(store), 0);
    store->published_bytes = mshot_lane_committed_bytes(store->lane);
    store->file_bytes = MAX_OF(intact_bytes, store_head_bytes(store));
    for (size_t i = store->oldest; i < store->blocks.count && !errnum; i++) {
        struct stored_block *block = &store->blocks.items[i];
        if (block->is_destroyed || block->offset + block->size <= intact_bytes)
            continue;
        if (block->copy) {
            errnum = file_write_at(store->fd, block->copy, block->size, (off_t)block->offset);
            store->file_bytes = MAX_OF(store->file_bytes, block->offset + block->size);
        } else {
            block->is_destroyed = true;
            store->destroyed_samples += block->counts.samples;
            store_discount(store, &block->counts);
        }
    }
    return errnum;
}

struct error *rescue_contents(struct store *store)
{
    /* One of our writes that came just after a cut leaves zeros before it. */
    static const char zeros[offsetof(struct mshot_ring_header, overwritten_blocks)];
    char start[sizeof zeros];
    struct stat status;
    ssize_t got = pread(store->fd, start, sizeof start, 0);
    if (got < 0 || fstat(store->fd, &status) != 0)
        return error_from_errno(errno, "cannot read %s back", store->placement.name);
    bool is_ours = memcmp(start, store->header, (size_t)got) == 0;
    if (is_ours && got == sizeof start && (uint64_t)status.st_size >= store->file_bytes)
        return NULL;

    bool is_foreign = !is_ours && memcmp(start, zeros, (size_t)got) != 0;
    if (is_foreign)
        TRY(leave_the_file(store));
    uint64_t destroyed = store->destroyed_samples;
    int errnum = write_again(store, is_ours && got ? (uint64_t)status.st_size : 0);
    if (errnum)
        return placement_write_error(errnum, store->placement.name);

    const char *fate = is_foreign ? "written over" : "cut";
    if (store->oldest < store->blocks.count && store->blocks.items[store->oldest].is_inherited)
        notify(store->notifier,
               "%s was %s while it was being recorded: the newest samples are saved, and microshot "
               "info tells how many older ones are gone",
               store->placement.name, fate);
    else if (store->destroyed_samples > destroyed)
        notify(store->notifier,
               "%s was %s while it was being recorded: %s older samples are gone, and the rest "
               "are saved",
               store->placement.name, fate, units_count(store->destroyed_samples - destroyed).text);
    else if (!store->was_cut)
        notify(store->notifier, "%s was %s while it was being recorded: its samples are saved",
               store->placement.name, fate);
    store->was_cut = true;
    return NULL;
}

/* NULL unless the file was renamed. Some file systems rename an open file that is removed. */
static char *find_moved_file(int fd)
{
    AUTO_FREE char *link = alloc_format("/proc/thread-self/fd/%d", fd);
    AUTO_FREE char *path = realpath(link, NULL);
    if (!path || text_starts_with(text_base_name(path), ".nfs") ||
        text_starts_with(text_base_name(path), ".fuse_hidden"))
        return NULL;
    return file_is_at(fd, path) ? TAKE(path) : NULL;
}

static int copy_to_new_file(const struct store *store, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    for (off_t at = 0; (uint64_t)at < store->file_bytes;) {
        ssize_t sent = sendfile(fd, store->fd, &at, store->file_bytes - (uint64_t)at);
        if (sent <= 0) {
            int errnum = sent ? errno : EIO;
            unlink(path);
            return errnum;
        }
    }
    return 0;
}

/* Saves as `path`, or else as the first PATH.saved-N that is free. */
static int save_near(const struct store *store, const char *path, char **saved)
{
    int errnum = EEXIST;
    for (unsigned number = 0; errnum == EEXIST && number < MAX_NAMES_TRIED; number++) {
        free(*saved);
        *saved = number ? alloc_format("%s.saved-%u", path, number) : alloc_string(path);
        errnum = copy_to_new_file(store, *saved);
    }
    return errnum;
}

static void rename_store(struct store *store, const char *name)
{
    free(store->placement.name);
    store->placement.name = alloc_string(name);
}

struct error *rescue_name(struct store *store)
{
    const struct placement *placement = &store->placement;
    if (store->is_disposable || file_is_at(store->fd, placement->path))
        return NULL;
    AUTO_FREE char *saved = find_moved_file(store->fd);
    if (saved) {
        notify(store->notifier, "%s was moved while it was being recorded, and is now %s",
               placement->name, saved);
        rename_store(store, saved);
        return NULL;
    }
    int errnum = save_near(store, placement->path, &saved);
    /* A file in another folder is of use only if someone is told of it. */
    if (errnum && store->notifier) {
        AUTO_FREE char *path =
            alloc_format("%s/microshot-%" PRIx32 ".mshot", file_temporary_folder(),
                         mshot_le32(store->header->ring_id));
        errnum = save_near(store, path, &saved);
    }
    if (errnum)
        return error_from_errno(errnum,
                                "%s was removed while it was being recorded, and cannot "
                                "be saved as %s",
                                placement->name, saved);
    bool is_back = strcmp(saved, placement->path) == 0;
    notify(store->notifier, "%s was %s while it was being recorded: its samples are saved %s%s",
           placement->name, access(placement->path, F_OK) == 0 && !is_back ? "replaced" : "removed",
           is_back ? "there again" : "as ", is_back ? "" : saved);
    if (!is_back)
        rename_store(store, saved);
    return NULL;
}
