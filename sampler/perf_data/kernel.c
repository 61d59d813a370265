/* Finds a list of the functions of the kernel that a perf.data file was recorded on. */
#include "sampler/perf_data/kernel.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "formats/elf/perf_cache.h"

#define MAX_NOTES_BYTES (64u << 10)

static bool is_running(const struct saved_kernel *kernel)
{
    if (!kernel->build_id)
        return kernel->is_this_machine;
    AUTO_BUFFER struct buffer notes = {0};
    error_free(file_read("/sys/kernel/notes", MAX_NOTES_BYTES, &notes));
    struct build_id id;
    return elf_notes_find_build_id(notes.data, notes.size, 4, false, &id) &&
           build_id_equal(&id, kernel->build_id);
}

/* A line is "ADDRESS TYPE NAME". Returns 0 if there is none, or if addresses are hidden. */
static uint64_t find_address(FILE *list, const char *symbol)
{
    AUTO_FREE char *line = NULL, *ending = alloc_format(" %s\n", symbol);
    for (size_t room = 0; getline(&line, &room, list) > 0;)
        if (strstr(line, ending))
            return strtoull(line, NULL, 16);
    return 0;
}

/* Modules were loaded elsewhere in another boot, and are left out. */
static int copy_moved(FILE *list, uint64_t distance)
{
    AUTO_BUFFER struct buffer moved = {0};
    AUTO_FREE char *line = NULL;
    rewind(list);
    for (size_t room = 0; getline(&line, &room, list) > 0;) {
        char *rest;
        uint64_t address = strtoull(line, &rest, 16);
        if (address && !strchr(rest, '\t'))
            buffer_format(&moved, "%" PRIx64 "%s", address + distance, rest);
    }
    AUTO_CLOSE int fd = memfd_create("kallsyms", MFD_CLOEXEC);
    return fd >= 0 && file_write_at(fd, moved.data, moved.size, 0) == 0 ? TAKE_FD(fd) : -1;
}

static char *try_list(const struct saved_kernel *kernel, const char *path, int *fd)
{
    AUTO_FCLOSE FILE *list = path ? fopen(path, "re") : NULL;
    uint64_t address = list ? find_address(list, kernel->symbol) : 0;
    if (!address)
        return NULL;
    if (address == kernel->address)
        return alloc_string(path);
    *fd = copy_moved(list, kernel->address - address);
    return *fd < 0 ? NULL : alloc_format("/proc/self/fd/%d", *fd);
}

char *saved_kernel_find_symbols(const struct saved_kernel *kernel, int *fd)
{
    if (!kernel->address)
        return NULL;
    char *path = is_running(kernel) ? try_list(kernel, "/proc/kallsyms", fd) : NULL;
    AUTO_FREE char *copy = kernel->build_id ? perf_cache_path(kernel->build_id, "/kallsyms") : NULL;
    return path ? path : try_list(kernel, copy, fd);
}
