/* A module's CFI, mapped when a sample first needs it. */
#include "sampler/assembler/module_code.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/elf/mapping.h"
#include "formats/elf/section.h"
#include "unwind/hosted/file.h"

struct code {
    struct unwind_file file;
    bool usable;
    const void *mapped; /* or NULL */
};

static void release_code(void *state)
{
    struct code *code = state;
    unwind_file_deinit(&code->file);
    elf_mapping_close(code->mapped);
    free(code);
}

static struct code *load_code(const struct elf_file *file)
{
    struct code *code = ALLOC(struct code);
    const void *bytes = file->image;
    if (!bytes && !elf_file_changed(file))
        bytes = code->mapped = elf_mapping_open(file->fd, file->file_bytes);
    code->usable = bytes && unwind_file_init(&code->file, bytes, file->file_bytes);
    return code;
}

static void add_debug_frames(struct code *code, const struct target *target,
                             const struct module *module)
{
    if (!code->usable || code->file.module.debug_frame.size || !target->open_debug_frames)
        return;
    AUTO_ELF struct elf_file *file =
        target->open_debug_frames(module->file, module->ring.description.path);
    struct elf_bytes frames = {0};
    if (file)
        error_free(elf_section_read(file, elf_file_debug_section(file, "frame"), &frames));
    if (frames.size)
        unwind_file_add_debug_frame(&code->file, frames);
}

const struct unwind_module *module_code(struct module *module, const struct target *target)
{
    if (!module->file)
        return NULL;
    if (!module->code) {
        module->code = load_code(module->file);
        module->release_code = release_code;
        add_debug_frames(module->code, target, module);
    }
    const struct code *code = module->code;
    return code->usable ? &code->file.module : NULL;
}
