/* Gives the addresses of a profile their functions, files and lines. */
#ifndef SYMBOLIZER_SYMBOLIZER_H
#define SYMBOLIZER_SYMBOLIZER_H

#include "base/notifier.h"
#include "formats/elf/file.h"
#include "formats/profile/profile.h"

/* What the members point to must outlive the symbolizer. */
struct symbolizer_options {
    const char *const *debug_dirs;
    size_t debug_dir_count;
    const char *const *elf_files; /* binaries that the user named; each is matched by build ID */
    size_t elf_file_count;
    const char *sysroot;
    bool full_names;
    struct notifier *notifier;
};

/* Fails if a folder or a file that the user named is not one. The rest would pass over it. */
struct error *symbolizer_check_options(const struct symbolizer_options *options) MUST_USE;

/* Whether a module of its kind is named from an ELF file. */
static inline bool module_has_file(const struct module_description *module)
{
    return module->kind == MSHOT_MODULE_PROGRAM || module->kind == MSHOT_MODULE_LIBRARY ||
           module->kind == MSHOT_MODULE_VDSO;
}

/* Keeps the files that it opened and what it read of them, so a later profile costs less. */
struct symbolizer;

struct symbolizer *symbolizer_new(const struct symbolizer_options *options);
void symbolizer_free(struct symbolizer *symbolizer);

/* A step of its own, before naming: finds each firmware's ELF, and has the unwinder check its
 * samples' stacks and unwind its crash. It changes nothing in a recording of Linux. */
void symbolizer_unwind_firmware(struct symbolizer *symbolizer, struct profile *profile);

/* Changes no stack. Afterwards every location has at least one line, and every module its
 * `names_from` or `advice`. Locations that had lines are left alone, unless they were packed
 * without DWARF that is now at hand. What cannot be named is a notice, never an error. To learn the
 * lines of further addresses, add them with profile_location() and call this again. */
void symbolizer_name_profile(struct symbolizer *symbolizer, struct profile *profile);

/* After naming a whole recording: gives a notice if it has no use for any of `elf_files`. */
void symbolizer_check_named_files(const struct symbolizer *symbolizer,
                                  const struct profile *profile);

/* The module's file, mapped, or NULL; it lives until a profile is next named. It is one with the
 * code if there is any, and else a debug file. */
struct elf_file *symbolizer_module_elf(struct symbolizer *symbolizer,
                                       const struct profile_module *module);

/* The same, as firmware; or NULL. */
struct firmware_image *symbolizer_firmware_image(struct symbolizer *symbolizer,
                                                 const struct profile_module *module);

/* One run of a function's code. Its hot and cold parts are two. */
struct function_code {
    uint64_t start, end;    /* counted as the module's locations are */
    struct elf_bytes bytes; /* at the ELF's own address; empty if the binary is missing */
};

/* The run that holds the location `address`, by the symbol table or else the unwind tables. */
bool symbolizer_function_code(struct symbolizer *symbolizer, const struct profile_module *module,
                              uint64_t address, struct function_code *code);

#endif
