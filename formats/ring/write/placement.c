/* Gives a new ring its path without costing an earlier recording. */
#include "formats/ring/write/placement.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/ring/codec/content.h"
#include "formats/ring/write/store.h"

struct error *placement_write_error(int errnum, const char *name)
{
    bool full = errnum == ENOSPC || errnum == EDQUOT || errnum == EFBIG;
    struct error *error = error_from_errno(errnum, "cannot write %s", name);
    if (full)
        return error_hint(
            error, "free some space, choose another output with -o, or bound the file with --ring");
    return error->hint ? error : error_hint(error, "choose another output with -o");
}

static struct error *in_use(const struct placement *placement)
{
    struct error *error = error_new("another recorder is still writing %s", placement->name);
    error->errnum = EWOULDBLOCK;
    return error_hint(error, "wait until it ends, or choose another output with -o");
}

static bool lane_is_without_samples(const struct mshot_lane_header *lane, size_t room)
{
    struct content content = {0};
    size_t size = mshot_lane_committed_bytes(lane);
    bool without = size <= room && content_parse(&content, mshot_lane_records(lane), size) &&
                   !content.samples.count;
    content_deinit(&content);
    return without;
}

/* True unless the file is missing, empty, or a host's recording that surely has no samples. */
static bool has_value(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISDIR(status.st_mode) || !status.st_size)
        return false;
    AUTO_BUFFER struct buffer bytes = {0};
    struct error *error = file_read(path, STORE_MAX_HEAD_BYTES, &bytes);
    const struct mshot_ring_header *header = (const void *)bytes.data;
    size_t headers = sizeof *header + sizeof(struct mshot_lane_header);
    bool is_ring = !error && bytes.size >= headers && mshot_ring_header_is_valid(header);
    error_free(error);
    if (!is_ring)
        return true;
    if (header->state == mshot_le32(MSHOT_RING_CLOSED))
        return !header->total_blocks || header->total_samples_low || header->total_samples_high;
    const struct mshot_lane_header *lane = (const void *)(header + 1);
    size_t lane_bytes = mshot_le32(lane->frame_bytes) + 2 * sizeof(uint32_t);
    return lane->magic != mshot_le32(MSHOT_MAGIC_LANE) ||
           bytes.size != sizeof *header + lane_bytes + SEAL_OVERHEAD ||
           !lane_is_without_samples(lane, bytes.size - headers);
}

/* Holding the earlier file's lock also keeps two recorders from moving it at once. */
static struct error *lock_earlier(const struct placement *placement, int *fd)
{
    /* NFS gives an exclusive lock only to a writer. */
    *fd = open(placement->path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    if (*fd < 0 && (errno == EMFILE || errno == ENFILE))
        return placement_write_error(errno, placement->name);
    if (*fd < 0)
        error_free(file_open_regular(placement->path, fd));
    if (*fd < 0)
        return NULL;
    bool is_locked = flock(*fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return is_locked || !file_is_at(*fd, placement->path) ? in_use(placement) : NULL;
}

static struct error *move_earlier_aside(struct placement *placement, const char *temporary)
{
    struct stat status;
    if (lstat(placement->path, &status) != 0)
        return NULL;
    AUTO_FREE char *old = alloc_format("%s.old", placement->path);
    bool old_has_value = has_value(old);
    placement->drops_earlier = old_has_value && !has_value(placement->path);
    if (!placement->drops_earlier && lstat(old, &status) == 0 && !S_ISDIR(status.st_mode)) {
        AUTO_FREE char *oldest = alloc_format("%s.old", old_has_value ? old : temporary);
        placement->oldest = rename(old, oldest) == 0 ? TAKE(oldest) : NULL;
        placement->oldest_has_value = old_has_value;
    }
    AUTO_FREE char *earlier =
        alloc_format("%s.old", placement->drops_earlier ? temporary : placement->path);
    if (rename(placement->path, earlier) != 0)
        return error_hint(error_from_errno(errno, "cannot keep the earlier %s as %s.old",
                                           placement->name, placement->name),
                          "move it away, or choose another output with -o");
    placement->earlier = TAKE(earlier);
    return NULL;
}

/* No rename here replaces a file, since another recorder may have taken the path meanwhile. */
static void put_earlier_back(struct placement *placement)
{
    AUTO_FREE char *old = alloc_format("%s.old", placement->path);
    if (placement->earlier)
        file_rename_if_free(placement->earlier, placement->path);
    if (placement->oldest)
        file_rename_if_free(placement->oldest, old);
}

static struct error *take_path(struct placement *placement, const char *temporary)
{
    AUTO_CLOSE int earlier = -1;
    TRY(lock_earlier(placement, &earlier));
    /* What could not be opened is moved only if it is closed to us, and not merely newer. */
    struct error *error = earlier >= 0 || faccessat(AT_FDCWD, placement->path, R_OK, AT_EACCESS)
                              ? move_earlier_aside(placement, temporary)
                              : NULL;
    int errnum = error ? 0 : file_rename_if_free(temporary, placement->path);
    if (errnum)
        error =
            errnum == EEXIST ? in_use(placement) : placement_write_error(errnum, placement->name);
    if (error)
        put_earlier_back(placement);
    return error;
}

static struct error *resolve(struct placement *placement)
{
    const char *name = placement->name;
    AUTO_FREE char *path = NULL;
    TRY(file_resolve_output(name, &path));
    struct stat status;
    if (strcmp(name, "-") == 0 || text_starts_with(path, "/proc/") ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_hint(error_new("cannot write %s: a recording must be a regular file", name),
                          "choose another output with -o");
    /* A process may be allowed into its working folder, and not along the way there. */
    AUTO_FREE char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0);
    placement->path =
        folder && stat(folder, &status) == 0 ? alloc_format("%s/%s", folder, path) : TAKE(path);
    return NULL;
}

struct error *placement_create(struct placement *placement, const char *name, const void *head,
                               size_t size, int *fd)
{
    *placement = (struct placement){.name = alloc_string(name)};
    TRY(resolve(placement));
    AUTO_FREE char *temporary = file_temporary_name(placement->path);
    *fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (*fd < 0)
        return placement_write_error(errno, name);
    flock(*fd, LOCK_EX | LOCK_NB); /* A file system that has no locks is no reason to refuse. */
    int errnum = file_write_at(*fd, head, size, 0);
    struct error *error =
        errnum ? placement_write_error(errnum, name) : take_path(placement, temporary);
    if (error)
        unlink(temporary);
    return error;
}

struct error *placement_hold_earlier(struct placement *placement, const char *name)
{
    *placement = (struct placement){.name = alloc_string(name)};
    TRY(resolve(placement));
    struct error *error = lock_earlier(placement, &placement->earlier_fd);
    placement->holds_earlier = placement->earlier_fd >= 0;
    if (error || placement->holds_earlier || access(placement->path, F_OK) != 0)
        return error;
    return error_hint(error_from_errno(EACCES, "cannot append to %s", name),
                      "record as its owner, or choose another output with -o");
}

struct error *placement_create_successor(struct placement *placement, int *fd)
{
    /* The name is always the same, so that recorders killed while they copy leave only one. */
    const char *path = placement->path, *base = text_base_name(path);
    AUTO_FREE char *successor = alloc_format("%.*s.%.200s.next", (int)(base - path), path, base);
    unlink(successor);
    *fd = open(successor, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (*fd < 0)
        return placement_write_error(errno, placement->name);
    placement->successor = TAKE(successor);
    flock(*fd, LOCK_EX | LOCK_NB);
    /* Otherwise it stays private, and never opens to a group that the earlier file was closed to.
     */
    struct stat status;
    if (fstat(placement->earlier_fd, &status) == 0 &&
        fchown(*fd, status.st_uid, status.st_gid) == 0)
        fchmod(*fd, status.st_mode & ACCESSPERMS);
    return NULL;
}

static void release_earlier(struct placement *placement)
{
    /* Closing would not unlock it while the child of a fork has the descriptor. */
    if (placement->holds_earlier) {
        flock(placement->earlier_fd, LOCK_UN);
        close(placement->earlier_fd);
    }
    placement->holds_earlier = false;
    free(TAKE(placement->successor));
}

void placement_keep(struct placement *placement, bool has_samples)
{
    /* If this fails, the ring's end finds it as a file that was moved, and says where it is. */
    if (placement->successor)
        rename(placement->successor, placement->path);
    release_earlier(placement);
    if (placement->earlier && placement->drops_earlier) {
        unlink(placement->earlier);
        free(TAKE(placement->earlier));
    }
    if (placement->oldest && (has_samples || !placement->oldest_has_value)) {
        unlink(placement->oldest);
        free(TAKE(placement->oldest));
    }
}

void placement_undo(struct placement *placement)
{
    unlink(placement->successor ? placement->successor : placement->path);
    put_earlier_back(placement);
}

void placement_deinit(struct placement *placement)
{
    release_earlier(placement);
    free(placement->name);
    free(placement->path);
    free(placement->earlier);
    free(placement->oldest);
}
