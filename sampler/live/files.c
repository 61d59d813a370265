/* Finds the very file that a process mapped, though its path may lead elsewhere by now: the file
 * may be deleted or replaced, or the process may see other mounts than we do. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/units.h"
#include "formats/elf/cache.h"
#include "sampler/live/procfs.h"
#include "sampler/live/target.h"

#define MAX_IMAGE_BYTES (UINT64_C(32) << 20)

enum evidence {
    SAME_DEVICE_AND_INODE,
    /* On btrfs and overlayfs, stat() and a mapping name different devices, and overlayfs may put
     * the layer in the inode's upper bits. */
    SAME_INODE,
    /* A file that overlayfs has copied up keeps showing the inode of its original. */
    UNTOUCHED_ON_OVERLAY,
};

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static bool is_mapped_file(int fd, const struct mapping_report *report, enum evidence evidence)
{
    struct stat status;
    struct statfs system;
    long generation = 0;
    if (fstat(fd, &status) != 0)
        return false;
    if (report->generation && evidence != UNTOUCHED_ON_OVERLAY &&
        ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
        (uint32_t)generation != (uint32_t)report->generation)
        return false;
    /* A rebuilt file often gets the inode of the one before. Its mtime alone could be a lie. */
    uint64_t mapped_ns = report->mapped_unix_ns;
    bool touched = mapped_ns && nanoseconds(status.st_ctim) > mapped_ns;
    if (touched && nanoseconds(status.st_mtim) > mapped_ns)
        return false;
    if (evidence == SAME_DEVICE_AND_INODE)
        return status.st_dev == report->device && status.st_ino == report->inode;
    if (evidence == SAME_INODE)
        return (uint32_t)status.st_ino == (uint32_t)report->inode;
    return mapped_ns && !touched && fstatfs(fd, &system) == 0 &&
           system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* A file that is read as needed keeps its descriptor. Once half of those are taken, files are
 * mapped, which needs none. A new descriptor is the lowest that is free. */
static enum elf_access choose_access(int fd)
{
    struct rlimit limit;
    bool are_scarce = getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd >= limit.rlim_cur / 2;
    return are_scarce ? ELF_MAP : ELF_COPY;
}

static enum file_location open_if_mapped(const char *candidate, enum evidence evidence,
                                         const struct mapping_report *report,
                                         struct elf_file **file)
{
    AUTO_CLOSE int fd = -1;
    error_free(file_open_regular(candidate, &fd));
    if (fd < 0 || (!report->build_id && report->inode && !is_mapped_file(fd, report, evidence)))
        return FILE_MISSING;
    AUTO_ELF struct elf_file *opened = NULL;
    enum elf_access access = choose_access(fd);
    error_free(elf_file_open_fd(TAKE_FD(fd), candidate, access, &opened));
    if (report->build_id && !(opened && build_id_equal(&opened->build_id, report->build_id)))
        return FILE_MISSING;
    *file = TAKE(opened);
    return *file ? FILE_FOUND : FILE_NOT_ELF;
}

/* A file that was loaded through /proc/self/fd, or from a memfd, may never have had a path. */
static enum file_location search_descriptors(pid_t pid, const struct mapping_report *report,
                                             struct elf_file **file)
{
    AUTO_VEC pid_list descriptors = {0};
    if (report->executable && report->inode)
        error_free(procfs_list_descriptors(pid, &descriptors));
    VEC_FOREACH(descriptor, &descriptors) {
        AUTO_FREE char *link = alloc_format("/proc/%d/fd/%d", pid, *descriptor);
        struct stat status;
        if (stat(link, &status) == 0 && status.st_ino == report->inode && !status.st_nlink)
            return open_if_mapped(link, SAME_INODE, report, file);
    }
    return FILE_MISSING;
}

static enum file_location search_files(pid_t pid, const struct mapping_report *report,
                                       const char *path, struct elf_file **file)
{
    AUTO_FREE char *in_its_root = alloc_format("/proc/%d/root%s", pid, path);
    AUTO_FREE char *program = alloc_format("/proc/%d/exe", pid);
    AUTO_FREE char *mapped =
        alloc_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, report->start, report->end);
    const struct {
        const char *path;
        enum evidence evidence;
    } candidates[] = {
        {path, SAME_DEVICE_AND_INODE}, {mapped, SAME_INODE}, {in_its_root, SAME_INODE},
        {program, SAME_INODE},         {path, SAME_INODE},   {in_its_root, UNTOUCHED_ON_OVERLAY},
    };
    /* With nothing to know it by, it is the file that the process itself finds at the path. */
    if (!report->inode && !report->build_id) {
        bool has_root = access(program, F_OK) == 0;
        return open_if_mapped(has_root ? in_its_root : path, SAME_INODE, report, file);
    }
    enum file_location location = FILE_MISSING;
    for (size_t i = 0; i < COUNT_OF(candidates) && location == FILE_MISSING; i++)
        location = open_if_mapped(candidates[i].path, candidates[i].evidence, report, file);
    return location == FILE_MISSING ? search_descriptors(pid, report, file) : location;
}

static bool maps_same_file(const struct mapping_report *a, const struct mapping_report *b)
{
    return a->device == b->device && a->inode == b->inode;
}

/* Puts what the process has mapped of the file back at its offsets. */
static struct elf_file *read_image(pid_t pid, const struct mapping_report *report, const char *path)
{
    AUTO_FREE char *memory_path = alloc_format("/proc/%d/mem", pid);
    AUTO_CLOSE int memory = open(memory_path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return NULL;
    CLEANUP(mapping_list_deinit) struct mapping_list maps = {0};
    error_free(procfs_read_maps(pid, &maps));

    uint64_t size = 0;
    VEC_FOREACH(part, &maps.reports) {
        if (maps_same_file(part, report))
            size = MAX_OF(size, part->offset + (part->end - part->start));
    }
    size = MIN_OF(size, MAX_IMAGE_BYTES);
    AUTO_FREE char *image = alloc_zeroed(size + 1, 1);

    /* Backwards, so that where segments share a page, the read-only copy wins. */
    for (size_t i = maps.reports.count; i-- > 0;) {
        const struct mapping_report *part = &maps.reports.items[i];
        if (!maps_same_file(part, report) || part->offset >= size)
            continue;
        size_t length = MIN_OF(part->end - part->start, size - part->offset);
        if (pread(memory, image + part->offset, length, (off_t)part->start) < 0 && !part->offset)
            return NULL;
    }
    struct elf_file *file = NULL;
    error_free(elf_file_open_memory(image, size, path, &file));
    return file;
}

static bool has_no_descriptor_left(void)
{
    AUTO_CLOSE int fd = open("/", O_PATH | O_CLOEXEC);
    return fd < 0 && (errno == EMFILE || errno == ENFILE);
}

static enum file_location open_file(struct target *target, pid_t pid,
                                    const struct mapping_report *report, const char *path,
                                    struct elf_file **file)
{
    if (strcmp(path, "[vdso]") == 0) {
        error_free(elf_file_open_vdso(file));
        return *file ? FILE_FOUND : FILE_MISSING;
    }
    enum file_location location = search_files(pid, report, path, file);
    if (location != FILE_MISSING || !report->executable)
        return location;
    CONTAINER_OF(target, struct live_target, target)->lacked_descriptors |=
        has_no_descriptor_left();

    AUTO_ELF struct elf_file *image = read_image(pid, report, path);
    if (!image)
        return FILE_MISSING;
    if (image->build_id.size) {
        struct mapping_report identified = *report;
        identified.build_id = &image->build_id;
        if (search_files(pid, &identified, path, file) == FILE_FOUND)
            return FILE_SAME_BUILD;
        struct module_description wanted = {.path = path, .build_id = image->build_id};
        if ((*file = build_cache_open(&wanted)))
            return FILE_SAME_BUILD;
    }
    *file = TAKE(image);
    return FILE_IN_MEMORY;
}

static void keep_file(struct target *target, const struct elf_file *file, const char *path)
{
    build_cache_store(CONTAINER_OF(target, struct live_target, target)->cache, file, path);
}

void live_target_init(struct live_target *live, struct build_cache *cache)
{
    *live = (struct live_target){.target = live_processes, .cache = cache};
    live->target.open_file = open_file;
    live->target.keep_file = cache ? keep_file : NULL;
    live->target.command_line = procfs_command_line;
    live->target.cgroup = procfs_cgroup;
    live->target.kernel_symbols = "/proc/kallsyms";
}
