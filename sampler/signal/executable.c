/* Whether the program that an exec would run can take the library. Files are read in small pieces:
 * the stack may be small, and a mapping would count against the program's limits. */
#include "sampler/signal/executable.h"

#include <alloca.h>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "base/cleanup.h"
#include "base/macros.h"
#include "base/text.h"
#include "formats/elf/freestanding/image.h"
#include "kernel-shim/linux/signal/system.h"
#include "unwind/freestanding/architecture.h"

#define MAX_INTERPRETERS 5   /* as the kernel has it */
#define SCRIPT_LINE      256 /* likewise */
#define PIECE_BYTES      1024
#define DEFAULT_PATH     "/bin:/usr/bin"

/* The library needs glibc 2.35. From 2.38 on, the headers bind it to newer functions. */
#define OLDEST_RELEASE (__GLIBC_MINOR__ < 38 ? 35 : __GLIBC_MINOR__)

static struct {
    dev_t device;
    ino_t inode;
} own_loader;

void executable_note_own_loader(void)
{
    Dl_info loader;
    struct stat status;
    if (dladdr((void *)getauxval(AT_BASE), &loader) && stat(loader.dli_fname, &status) == 0) {
        own_loader.device = status.st_dev;
        own_loader.inode = status.st_ino;
    }
}

/* libc's open(), pread() and close() would let the thread be cancelled, which an exec does not. */
static int open_to_read(int folder, const char *path)
{
    return syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static void close_file(const int *fd)
{
    if (*fd >= 0)
        syscall(SYS_close, *fd);
}

/* What lies past the end of the file reads as zeros. Returns the number of real bytes. */
static size_t read_at(int fd, uint64_t offset, void *bytes, size_t size)
{
    memset(bytes, 0, size);
    long count = syscall(SYS_pread64, fd, bytes, size, offset);
    return MAX_OF(count, 0);
}

/* A descriptor that was opened with O_PATH can be executed, but not read. */
static int open_program(int folder, const char *path)
{
    if (*path)
        return open_to_read(folder, path);
    if (!(fcntl(folder, F_GETFL) & O_PATH))
        return fcntl(folder, F_DUPFD_CLOEXEC, 0);
    char link[PROC_PATH_BYTES];
    return open_to_read(AT_FDCWD, system_numbered_path(link, "/proc/self/fd/", folder, ""));
}

/* The loader of a program that gains privileges ignores LD_PRELOAD. `fd` may be -1. */
static enum executable_obstacle judge_privileges(int fd, const struct stat *status)
{
    /* This comes first, since it holds under a seccomp filter, which may not expect the rest. */
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0)
        return EXECUTABLE_NO_OBSTACLE;
    enum executable_obstacle found = EXECUTABLE_NO_OBSTACLE;
    if ((status->st_mode & S_ISUID) && status->st_uid != getuid())
        found = EXECUTABLE_SETUID;
    else if ((status->st_mode & S_ISGID) && (status->st_mode & S_IXGRP) &&
             status->st_gid != getgid())
        found = EXECUTABLE_SETGID;
    else if (getuid() != 0 && fgetxattr(fd, "security.capability", NULL, 0) > 0)
        found = EXECUTABLE_CAPABILITIES;
    struct statfs mount;
    if (found && fstatfs(fd, &mount) == 0 && (mount.f_flags & ST_NOSUID))
        return EXECUTABLE_NO_OBSTACLE;
    return found;
}

/* The N of glibc 2.N, from the words that its loader has printed for --version since 2.33; or 0. */
static unsigned long loader_release(int fd)
{
    static const char words[] = " release version 2.";
    const size_t overlap = sizeof(words) + 4;
    char piece[PIECE_BYTES + 1] = "";
    for (uint64_t offset = 0; read_at(fd, offset, piece, PIECE_BYTES);
         offset += PIECE_BYTES - overlap) {
        const char *found = memmem(piece, PIECE_BYTES - 4, words, strlen(words));
        if (found)
            return strtoul(found + strlen(words), NULL, 10);
    }
    return 0;
}

static struct executable judge_loader(int folder, const char *path)
{
    struct stat status;
    if (fstatat(folder, path, &status, AT_EMPTY_PATH) != 0 || !S_ISREG(status.st_mode))
        return (struct executable){.is_missing = true};
    if (status.st_dev == own_loader.device && status.st_ino == own_loader.inode)
        return (struct executable){0};
    if (strstr(text_base_name(path), "musl"))
        return (struct executable){.obstacle = EXECUTABLE_MUSL};
    CLEANUP(close_file) int fd = open_program(folder, path);
    return (struct executable){.obstacle = loader_release(fd) < OLDEST_RELEASE
                                               ? EXECUTABLE_OLD_LIBC
                                               : EXECUTABLE_NO_OBSTACLE};
}

/* The first of that type; if it is PT_LOAD, the first that holds `address`. Else a zeroed one. */
static struct elf_segment find_segment(int fd, const struct elf_header *header, uint32_t type,
                                       uint64_t address)
{
    uint8_t piece[PIECE_BYTES];
    size_t step = elf_segment_entry_bytes(header), per_piece = sizeof(piece) / step;
    for (size_t i = 0; i < header->segment_count; i++) {
        if (i % per_piece == 0)
            read_at(fd, header->segments_offset + i * step, piece, sizeof(piece));
        struct elf_segment segment = elf_segment_parse(header, piece + i % per_piece * step);
        if (segment.type == type &&
            (type != PT_LOAD || address - segment.address < segment.file_bytes))
            return segment;
    }
    return (struct elf_segment){0};
}

bool executable_names_asan(const char *libraries)
{
    return strstr(libraries, "libasan.so") || strstr(libraries, "libclang_rt.asan");
}

/* That runtime starts only as the first library, so the first that is needed settles it. */
static bool needs_asan(int fd, const struct elf_header *header)
{
    struct elf_segment dynamic = find_segment(fd, header, PT_DYNAMIC, 0);
    Elf64_Dyn entries[PIECE_BYTES / sizeof(Elf64_Dyn)];
    uint64_t strings = 0, first_needed = 0;
    for (size_t i = 0; i < dynamic.file_bytes / sizeof(*entries) && !(strings && first_needed);
         i++) {
        const Elf64_Dyn *entry = &entries[i % COUNT_OF(entries)];
        if (entry == entries)
            read_at(fd, dynamic.offset + i * sizeof(*entries), entries, sizeof(entries));
        if (entry->d_tag == DT_NULL)
            break;
        if (entry->d_tag == DT_STRTAB)
            strings = entry->d_un.d_ptr;
        if (entry->d_tag == DT_NEEDED && !first_needed)
            first_needed = entry->d_un.d_val;
    }
    struct elf_segment load = find_segment(fd, header, PT_LOAD, strings);
    char name[NAME_MAX + 1] = "";
    read_at(fd, load.offset + (strings - load.address) + first_needed, name, NAME_MAX);
    return executable_names_asan(name);
}

/* Kept apart, so that its buffer and those of needs_asan() are not on the stack together. */
__attribute__((noinline)) static struct executable judge_named_loader(int fd,
                                                                      struct elf_segment name)
{
    char path[PIECE_BYTES + 1] = "";
    read_at(fd, name.offset, path, MIN_OF(name.file_bytes, PIECE_BYTES));
    return judge_loader(AT_FDCWD, path);
}

static struct executable judge_elf(int fd, const struct elf_header *header, const char *path)
{
    if (header->machine != UNWIND_OWN_ARCHITECTURE->machine || header->word_bytes != sizeof(void *))
        return (struct executable){.obstacle = EXECUTABLE_OTHER_MACHINE};
    struct elf_segment loader = find_segment(fd, header, PT_INTERP, 0);
    if (!loader.type) {
        /* A loader that is run as the program names none, and preloads like any other time. */
        const char *name = text_base_name(path);
        bool is_loader = text_starts_with(name, "ld-") || strcmp(name, "ld.so") == 0;
        return is_loader ? judge_loader(fd, "")
                         : (struct executable){.obstacle = EXECUTABLE_STATIC};
    }
    struct executable program = judge_named_loader(fd, loader);
    program.loads_asan = !program.is_missing && !program.obstacle && needs_asan(fd, header);
    return program;
}

/* A relative interpreter is found from `working_folder`. */
static struct executable examine(int working_folder, int folder, const char *path)
{
    char interpreter[SCRIPT_LINE + 1];
    for (int scripts = 0; scripts <= MAX_INTERPRETERS; scripts++) {
        struct stat status;
        if (fstatat(folder, path, &status, AT_EMPTY_PATH) != 0 || !S_ISREG(status.st_mode) ||
            !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
            break;
        CLEANUP(close_file) int fd = open_program(folder, path);
        char start[SCRIPT_LINE + 1] = "";
        size_t size = read_at(fd, 0, start, SCRIPT_LINE);
        if (!text_starts_with(start, "#!")) {
            struct executable program = {.obstacle = judge_privileges(fd, &status)};
            struct elf_header header;
            if (program.obstacle || elf_header_parse(&header, start, size) != ELF_SOUND)
                return program;
            return judge_elf(fd, &header, path);
        }
        const char *name = start + 2 + strspn(start + 2, " \t");
        *(char *)mempcpy(interpreter, name, strcspn(name, " \t\n")) = '\0';
        path = interpreter;
        folder = working_folder;
    }
    return (struct executable){.is_missing = true};
}

struct executable executable_examine(int folder, const char *path)
{
    return examine(AT_FDCWD, folder, path);
}

static struct executable examine_in(int working_folder, const char *folder, size_t length,
                                    const char *name)
{
    char *path = alloca(length + strlen(name) + 2);
    char *end = mempcpy(path, folder, length);
    if (length)
        *end++ = '/';
    memcpy(end, name, strlen(name) + 1);
    if (faccessat(working_folder, path, X_OK, 0) != 0)
        return (struct executable){.is_missing = true};
    return examine(working_folder, working_folder, path);
}

struct executable executable_search(int folder, const char *name)
{
    if (strchr(name, '/'))
        return examine(folder, folder, name);
    struct executable program = {.is_missing = true};
    const char *rest = getenv("PATH");
    rest = rest ? rest : DEFAULT_PATH;
    while (program.is_missing && rest && strlen(name) <= NAME_MAX) {
        size_t length = strcspn(rest, ":");
        if (length < PATH_MAX)
            program = examine_in(folder, rest, length, name);
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    return program;
}

bool executable_passes_library_on(enum executable_obstacle obstacle, char *const environment[])
{
    for (; obstacle == EXECUTABLE_STATIC && *environment; environment++)
        if (strcmp(*environment, EXECUTABLE_THROUGH_STATIC) == 0)
            return true;
    return false;
}

const char *executable_obstacle_text(unsigned obstacle)
{
    static const char *const texts[] = {
        [EXECUTABLE_STATIC] = "it is statically linked",
        [EXECUTABLE_MUSL] = "it uses musl and not glibc",
        [EXECUTABLE_OLD_LIBC] = "it uses an older glibc, or another libc",
        [EXECUTABLE_OTHER_MACHINE] = "it is for another kind of machine",
        [EXECUTABLE_SETUID] = "it is setuid",
        [EXECUTABLE_SETGID] = "it is setgid",
        [EXECUTABLE_CAPABILITIES] = "it has file capabilities",
        [EXECUTABLE_LIBRARY_OUT_OF_REACH] = "its root or its user cannot reach the library",
    };
    return obstacle < COUNT_OF(texts) ? texts[obstacle] : NULL;
}
