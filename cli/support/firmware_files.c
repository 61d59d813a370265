/* The ELF files of one board. */
#include "cli/support/firmware_files.h"

#include <inttypes.h>

static bool is_code(const struct elf_section *section)
{
    return section->flags & SHF_EXECINSTR && section->size;
}

static struct error *check_apart(const struct elf_file *a, const struct elf_file *b)
{
    if (a->machine != b->machine || a->word_bytes != b->word_bytes)
        return error_usage("%s and %s are for different processors", a->path, b->path);
    VEC_FOREACH(left, &a->sections) {
        VEC_FOREACH(right, &b->sections) {
            uint64_t start = MAX_OF(left->address, right->address);
            if (is_code(left) && is_code(right) && start - left->address < left->size &&
                start - right->address < right->size)
                return error_hint(error_usage("%s and %s both have code at 0x%08" PRIx64, a->path,
                                              b->path, start),
                                  "give one --elf for each image that is on the board at once");
        }
    }
    return NULL;
}

struct error *firmware_files_open(firmware_files *files, const struct option_list *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct elf_file *file = NULL;
        TRY(error_hint(elf_file_open(paths->items[i], ELF_COPY, &file),
                       "--elf takes the linker's output, not a .bin or .hex made from it"));
        VEC_PUSH(files, file);
        if (file->type == ET_CORE)
            return error_usage("--elf %s is a core file, not the firmware", file->path);
        for (size_t j = 0; j < i; j++)
            TRY(check_apart(files->items[j], file));
    }
    return NULL;
}

void firmware_files_deinit(firmware_files *files)
{
    VEC_FOREACH(file, files)
        elf_file_close(*file);
    VEC_FREE(files);
}
