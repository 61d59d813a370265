/* What the library must know of the main program before any handler runs. */
#include "sampler/library/program.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "sampler/library/handler/loaded.h"
#include "sampler/library/handler/memory.h"
#include "unwind/hosted/file.h"

#define NOTE_NAME "microshot"

/* Marks whatever the library is linked into. */
static const struct {
    Elf64_Nhdr header;
    char name[(sizeof(NOTE_NAME) + 3) / 4 * 4];
} our_note __attribute__((used, aligned(4), section(".note.microshot"))) = {
    {.n_namesz = sizeof(NOTE_NAME), .n_type = 1}, NOTE_NAME};

static struct loaded_headers program_headers(void)
{
    return (struct loaded_headers){(const void *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
}

/* Its type is PT_NULL if the program has none. */
static struct elf_segment find_segment(uint32_t type)
{
    struct elf_segment segment;
    for (size_t i = 0; loaded_segment(program_headers(), i, &segment); i++)
        if (segment.type == type)
            return segment;
    return (struct elf_segment){0};
}

/* Where a dynamically linked program has these bytes among its notes, or NULL. */
static const void *find_in_notes(const void *bytes, size_t size)
{
    struct loaded_headers headers = program_headers();
    struct elf_segment self = find_segment(PT_PHDR), segment;
    const void *found = NULL;
    for (size_t i = 0; self.type && !found && loaded_segment(headers, i, &segment); i++)
        if (segment.type == PT_NOTE)
            found = memmem((const char *)headers.items - self.address + segment.address,
                           segment.file_bytes, bytes, size);
    return found;
}

bool program_has_own_copy(void)
{
    const void *note = find_in_notes(&our_note, sizeof(our_note));
    return note && note != &our_note;
}

/* When the loader is run as the command, it is the one that /proc names. */
static bool proc_names_program(void)
{
    return !find_segment(PT_INTERP).type || getauxval(AT_BASE);
}

static void find_path(char path[PATH_MAX])
{
    if (!proc_names_program() || readlink("/proc/self/exe", path, PATH_MAX - 1) < 0)
        loaded_absolute_path((const char *)getauxval(AT_EXECFN), path);
    static const char deleted[] = " (deleted)";
    if (text_ends_with(path, deleted))
        path[strlen(path) - strlen(deleted)] = '\0';
}

/* gcc's static programs have no index of their CFI, and Go keeps its own where it is not loaded. */
static bool needs_file_to_unwind(void)
{
    static const char go_note[] = "\4\0\0\0Go\0";
    return !find_segment(PT_GNU_EH_FRAME).type || find_in_notes(go_note, sizeof(go_note));
}

/* The file stays mapped; it cannot change while it runs. */
static const struct unwind_module *read_file(const char *path)
{
    static struct unwind_file file;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return NULL;
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    static struct memory_range range;
    memory_note(&range, bytes, status.st_size);
    return unwind_file_init(&file, bytes, status.st_size) ? &file.module : NULL;
}

/* Linked into the program, the library has no pages of its own. */
static void note_own_pages(void)
{
    static struct memory_range range;
    struct dl_find_object own;
    if (_dl_find_object(&range, &own) == 0 && own.dlfo_link_map->l_prev)
        memory_note(&range, own.dlfo_map_start,
                    (char *)own.dlfo_map_end - (char *)own.dlfo_map_start);
}

void program_examine(void)
{
    if (loaded_program.headers.items)
        return;
    loaded_program.headers = program_headers();
    loaded_program.vdso = getauxval(AT_SYSINFO_EHDR);
    note_own_pages();
    find_path(loaded_program.path);
    if (proc_names_program() && needs_file_to_unwind())
        loaded_program.from_file = read_file("/proc/self/exe");
}
