/* The ELF files whose code the program has mapped. */
#include "sampler/sim/tool/modules.h"

#include <elf.h>

#include "formats/elf/freestanding/note.h"
#include "sampler/sim/tool/link.h"
#include "sampler/sim/tool/ranges.h"

static OSet *modules;
static const struct module *latest;
static bool wants_allocators;

void modules_init(bool find_allocators)
{
    modules = address_ranges_new(sizeof(struct module));
    wants_allocators = find_allocators;
}

/* Finds where the file is loaded, from the segment of code that `mapped` holds. */
static bool place(struct module *module, const struct elf_image *elf, const NSegment *mapped)
{
    uint64_t first = mapped->offset, last = first + (mapped->end - mapped->start);
    uint64_t lowest = UINT64_MAX, highest = 0;
    struct elf_segment segment;
    for (size_t i = 0; elf_image_segment(elf, i, &segment); i++) {
        if (segment.type != PT_LOAD)
            continue;
        lowest = MIN_OF(lowest, segment.address);
        highest = MAX_OF(highest, segment.address + segment.memory_bytes);
        if (module->mapping.end || !(segment.flags & PF_X) || segment.offset > last ||
            segment.offset + segment.file_bytes <= first)
            continue;
        uint64_t start = mapped->start - first + segment.offset;
        module->mapping = (struct unwind_mapping){
            MAX_OF(start, mapped->start), MIN_OF(start + segment.file_bytes, mapped->end + 1),
            start - segment.address, &module->unwind.module};
    }
    module->image_start = module->mapping.bias + lowest;
    module->image_end = module->mapping.bias + highest;
    return module->mapping.start < module->mapping.end;
}

static void describe(struct module *module, const struct elf_image *elf,
                     const struct vg_stat *status)
{
    bool is_library = elf->header.type == ET_DYN && VG_(strstr)(VG_(basename)(module->path), ".so");
    struct queue_module description = {
        .kind = is_library ? MSHOT_MODULE_LIBRARY : MSHOT_MODULE_PROGRAM,
        .code_address = module->mapping.start,
    };
    struct elf_segment notes;
    for (size_t i = 0; !description.build_id.size && elf_image_segment(elf, i, &notes); i++) {
        const uint8_t *bytes = elf_image_bytes(elf, notes.offset, notes.file_bytes);
        if (notes.type == PT_NOTE && bytes)
            elf_notes_find_build_id(bytes, notes.file_bytes, notes.alignment, false,
                                    &description.build_id);
    }
    if (!description.build_id.size) {
        description.file_bytes = status->size;
        description.file_mtime_ns = status->mtime * NS_PER_SECOND + status->mtime_nsec;
    }
    module->number = link_module_number(&description, module->path);
    if (wants_allocators)
        allocators_init(&module->allocators, elf, is_library);
}

static void release(struct module *module)
{
    allocators_deinit(&module->allocators);
    unwind_file_deinit(&module->unwind);
    VG_(free)(module->path);
    VG_(am_munmap_valgrind)((Addr)module->file, VG_PGROUNDUP(module->file_bytes));
    VG_(OSetGen_FreeNode)(modules, module);
    latest = NULL;
}

void modules_remove(uint64_t start, uint64_t size)
{
    struct address_range range = {start, start + size};
    for (struct module *module; (module = VG_(OSetGen_Remove)(modules, &range));)
        release(module);
}

static void load(NSegment mapped, const char *path, int fd)
{
    struct vg_stat status;
    char magic[SELFMAG] = {0};
    syscall(SYS_pread64, fd, magic, sizeof(magic), 0L);
    if (VG_(memcmp)(magic, ELFMAG, SELFMAG) != 0 || VG_(fstat)(fd, &status) != 0 ||
        status.ino != mapped.ino)
        return;
    struct module *module = VG_(OSetGen_AllocNode)(modules, sizeof(*module));
    *module = (struct module){.path = VG_(strdup)(COST_CENTRE, path), .file_bytes = status.size};
    module->file = tool_pages(module->file_bytes);
    struct elf_image elf;
    if (syscall(SYS_mmap, module->file, status.size, VKI_PROT_READ, VKI_MAP_PRIVATE | VKI_MAP_FIXED,
                fd, 0L) != (long)module->file ||
        !elf_image_init(&elf, module->file, module->file_bytes) ||
        elf.header.word_bytes != sizeof(uint64_t) || !place(module, &elf, &mapped)) {
        release(module);
        return;
    }
    unwind_file_init(&module->unwind, module->file, module->file_bytes);
    describe(module, &elf, &status);
    modules_remove(module->mapping.start, module->mapping.end - module->mapping.start);
    VG_(OSetGen_Insert)(modules, module);
}

void modules_add(uint64_t address, int fd)
{
    const NSegment *mapped = VG_(am_find_nsegment)(address);
    const char *path = mapped && mapped->kind == SkFileC ? VG_(am_get_filename)(mapped) : NULL;
    if (!path || !mapped->hasX)
        return;
    int opened = fd < 0 ? VG_(fd_open)(path, VKI_O_RDONLY | VKI_O_NONBLOCK, 0) : -1;
    load(*mapped, path, MAX_OF(fd, opened));
    if (opened >= 0)
        VG_(close)(opened);
}

bool modules_have_code(uint64_t start, uint64_t size)
{
    return VG_(OSetGen_Contains)(modules, &(struct address_range){start, start + size});
}

const struct module *modules_find_code(uint64_t address)
{
    if (latest && address >= latest->mapping.start && address < latest->mapping.end)
        return latest;
    return latest = address_ranges_find(modules, address);
}

const struct module *modules_find_data(uint64_t address)
{
    VG_(OSetGen_ResetIter)(modules);
    for (const struct module *module; (module = VG_(OSetGen_Next)(modules));)
        if (address >= module->image_start && address < module->image_end)
            return module;
    return NULL;
}

uint64_t module_frame(const struct module *module, uint64_t address)
{
    if (!module || !module->number)
        return queue_frame(module ? QUEUE_NO_MODULE : QUEUE_GENERATED_CODE, address);
    return queue_frame(module->number, address - module->mapping.bias);
}
