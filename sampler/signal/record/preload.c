/* Getting libmicroshot into a command. */
#include "sampler/signal/record/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "formats/elf/file.h"
#include "sampler/route/companion.h"

#define MAX_INTERPRETERS 5   /* as the kernel has it */
#define SCRIPT_LINE      256 /* likewise */

struct error *preload_find_library(char **path)
{
    const char *chosen = getenv("MICROSHOT_LIBRARY");
    if (chosen && *chosen)
        return (*path = realpath(chosen, NULL))
                   ? NULL
                   : error_from_errno(errno, "cannot find %s, which MICROSHOT_LIBRARY names",
                                      chosen);

    static const char *const folders[] = {".",        "../lib", ("../lib/" LIBRARY_MULTIARCH),
                                          "../lib64", "lib",    NULL};
    *path = companion_find(LIBRARY_SONAME, folders);
    if (*path)
        return NULL;
    AUTO_FREE char *home = companion_home();
    return error_hint(error_new("cannot find %s in %s or in ../lib from there", LIBRARY_SONAME,
                                home ? home : "the folder of microshot"),
                      "put it beside microshot, or name it in MICROSHOT_LIBRARY");
}

static bool is_plain(const char *path)
{
    return !strpbrk(path, " :$");
}

/* The link stays, since a daemon that the command leaves behind still has it in its environment.
 * Its folder is ours alone, or another user could choose what we preload. */
static char *link_in(const char *parent, const char *path)
{
    if (!parent || parent[0] != '/' || !is_plain(parent))
        return NULL;
    AUTO_FREE char *folder = alloc_format("%s/microshot-%d", parent, (int)geteuid());
    mkdir(folder, 0755);
    struct stat status;
    if (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH)))
        return NULL;
    AUTO_FREE char *link = alloc_format("%s/%016" PRIx64 "-%s", folder,
                                        hash_bytes(path, strlen(path)), LIBRARY_SONAME);
    if (symlink(path, link) != 0 && errno != EEXIST)
        return NULL;
    AUTO_FREE char *target = realpath(link, NULL);
    return target && strcmp(target, path) == 0 ? TAKE(link) : NULL;
}

struct error *preload_plain_name(const char *path, char **name)
{
    *name = is_plain(path) ? alloc_string(path) : NULL;
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; !*name && i < COUNT_OF(parents); i++)
        *name = link_in(parents[i], path);
    if (*name)
        return NULL;
    return error_hint(error_new("cannot preload %s: its path has a space or a colon, and no "
                                "temporary folder takes a link to it",
                                path),
                      "set TMPDIR to a folder that you can write");
}

static struct error *refuse(const char *program, const char *reason, const char *remedy)
{
    return error_hint(
        error_new("the signal route cannot load its library into %s: %s", program, reason), "%s",
        remedy);
}

static struct error *check_privileges(const char *program)
{
    struct stat status;
    struct statvfs mount;
    if (stat(program, &status) != 0 || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0 ||
        (statvfs(program, &mount) == 0 && (mount.f_flag & ST_NOSUID)))
        return NULL;
    const char *remedy = "record a copy without that privilege, or run microshot as its owner";
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return refuse(program, "it is setuid", remedy);
    if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != getgid())
        return refuse(program, "it is setgid", remedy);
    if (getuid() != 0 && getxattr(program, "security.capability", NULL, 0) > 0)
        return refuse(program, "it has file capabilities", remedy);
    return NULL;
}

/* The program that a "#!" line names, or NULL. */
static char *script_interpreter(const char *program)
{
    AUTO_CLOSE int fd = -1;
    error_free(file_open_regular(program, &fd));
    char line[SCRIPT_LINE + 1] = {0};
    if (fd < 0 || read(fd, line, SCRIPT_LINE) < 0 || !text_starts_with(line, "#!"))
        return NULL;
    const char *name = line + 2 + strspn(line + 2, " \t");
    return alloc_copy(name, strcspn(name, " \t\n"));
}

static bool names_asan(struct elf_file *file)
{
    const struct elf_section *names = elf_file_section(file, ".dynstr");
    const uint8_t *bytes = names ? elf_file_bytes(file, names->offset, names->size) : NULL;
    return bytes && memmem(bytes, names->size, "__asan_init", sizeof("__asan_init"));
}

static struct error *check_linkage(const char *program, struct elf_file *file)
{
    const char *remedy = "record it with --via perf, or link it with libmicroshot.a";
    AUTO_ELF struct elf_file *ours = NULL;
    error_free(elf_file_open("/proc/self/exe", ELF_MAP, &ours));
    if (ours && (file->machine != ours->machine || file->word_bytes != ours->word_bytes))
        return refuse(program, "it is for another kind of machine", "record it with --via perf");
    const struct elf_segment *loader = elf_file_segment(file, PT_INTERP);
    /* The loader itself has none, and preloads like any other time. */
    if (!loader)
        return text_starts_with(text_base_name(program), "ld-linux") ||
                       strcmp(text_base_name(program), "ld.so") == 0
                   ? NULL
                   : refuse(program, "it is statically linked", remedy);
    const uint8_t *name = elf_file_bytes(file, loader->offset, loader->file_bytes);
    if (name && memmem(name, loader->file_bytes, "ld-musl", strlen("ld-musl")))
        return refuse(program, "it uses musl and not glibc", "record it with --via perf");
    return NULL;
}

struct error *preload_check_program(const char *program, bool *has_asan)
{
    *has_asan = false;
    AUTO_FREE char *path = alloc_string(program);
    char *interpreter;
    for (int i = 0; i < MAX_INTERPRETERS && (interpreter = script_interpreter(path)); i++) {
        free(path);
        path = interpreter;
    }
    TRY(check_privileges(path));
    /* What cannot be read or is no ELF file is for the exec to judge. */
    AUTO_ELF struct elf_file *file = NULL;
    error_free(elf_file_open(path, ELF_COPY, &file));
    if (!file)
        return NULL;
    *has_asan = names_asan(file);
    return check_linkage(path, file);
}
