/* The files behind a perf.data file's mappings, as far as this machine has them. */
#include "sampler/perf_data/target.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/hash.h"

uint64_t saved_target_identify(const struct mapping_report *report)
{
    uint64_t hash = hash_u64(hash_bytes(report->path, strlen(report->path)) ^ report->inode);
    return report->build_id ? hash ^ hash_bytes(report->build_id->bytes, report->build_id->size)
                            : hash + report->generation;
}

/* On overlayfs a mapping may show the inode of another layer. */
static bool is_mapped_inode(const struct saved_target *saved, int fd,
                            const struct mapping_report *report)
{
    struct stat status;
    struct statfs system;
    long generation = 0;
    if (!report->inode || (fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC &&
                           saved->is_this_machine))
        return saved->is_this_machine;
    if (report->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
        (uint32_t)generation != (uint32_t)report->generation)
        return false;
    return fstat(fd, &status) == 0 && (uint32_t)status.st_ino == (uint32_t)report->inode;
}

/* perf notes no build IDs in a pipe, with -B, or of a file that is only ever a caller. */
static struct elf_file *open_if_unchanged(const struct saved_target *saved,
                                          const struct mapping_report *report, const char *path)
{
    AUTO_ELF struct elf_file *file = NULL;
    if (strcmp(path, "[vdso]") == 0) {
        if (saved->is_this_machine)
            error_free(elf_file_open_vdso(&file));
        return TAKE(file);
    }
    AUTO_CLOSE int fd = -1;
    error_free(file_open_regular(path, &fd));
    if (fd >= 0 && is_mapped_inode(saved, fd, report))
        error_free(elf_file_open_fd(TAKE_FD(fd), path, ELF_MAP, &file));
    return file && file->mtime_ns <= saved->file->mtime_ns ? TAKE(file) : NULL;
}

static enum file_location open_file(struct target *target, pid_t pid,
                                    const struct mapping_report *report, const char *path,
                                    struct elf_file **file)
{
    (void)pid;
    struct saved_target *saved = CONTAINER_OF(target, struct saved_target, target);
    if (map_find(&saved->missing, report->device))
        return FILE_MISSING;
    struct module_description module = {
        .path = path,
        .kind = strcmp(path, "[vdso]") == 0 ? MSHOT_MODULE_VDSO : MSHOT_MODULE_LIBRARY,
        .build_id = report->build_id ? *report->build_id : (struct build_id){0}};
    *file = saved->finder->find(saved->finder, &module);
    if (!*file && !report->build_id)
        *file = open_if_unchanged(saved, report, path);
    if (!*file)
        map_insert(&saved->missing, report->device);
    return *file ? FILE_FOUND : FILE_MISSING;
}

/* perf does not note whose a process was, so only the reader's own files and root's are trusted. */
static void find_jit_map(pid_t pid, struct jit_map_place *place)
{
    place->process = (struct jit_process){.pid = pid, .own_pid = pid, .owner = geteuid()};
}

void saved_target_init(struct saved_target *saved, const struct perf_data *file,
                       struct binary_finder *finder)
{
    *saved = (struct saved_target){.file = file, .finder = finder};
    if (!finder)
        return;
    struct utsname names;
    saved->is_this_machine = file->host && file->kernel && uname(&names) == 0 &&
                             strcmp(file->host, names.nodename) == 0 &&
                             strcmp(file->kernel, names.release) == 0;
    saved->target.open_file = open_file;
    saved->target.open_debug_frames = finder->open_debug_frames;
    saved->target.find_jit_map = saved->is_this_machine ? find_jit_map : NULL;
}

void saved_target_deinit(struct saved_target *saved)
{
    map_deinit(&saved->missing);
}
