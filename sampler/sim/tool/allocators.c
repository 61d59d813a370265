/* Finds the functions of an ELF file that allocate and free memory. */
#include "sampler/sim/tool/allocators.h"

#include <elf.h>

#include "base/macros.h"
#include "sampler/sim/tool/ranges.h"

/* A name that ends in * stands for all that begin with it. */
static const struct {
    const char *name;
    enum allocator_kind kind;
} known[] = {
    {"malloc", LIKE_MALLOC},
    {"valloc", LIKE_MALLOC},
    {"pvalloc", LIKE_MALLOC},
    {"calloc", LIKE_CALLOC},
    {"realloc", LIKE_REALLOC},
    {"memalign", LIKE_MEMALIGN},
    {"aligned_alloc", LIKE_MEMALIGN},
    {"posix_memalign", LIKE_POSIX_MEMALIGN},
    {"free", LIKE_FREE},
    {"free_sized", LIKE_FREE},
    {"free_aligned_sized", LIKE_FREE},
    /* The forms of new and delete that allocate: those that are given a place do not. */
    {"_Znwm", LIKE_MALLOC},
    {"_Znam", LIKE_MALLOC},
    {"_ZnwmRKSt9nothrow_t", LIKE_MALLOC},
    {"_ZnamRKSt9nothrow_t", LIKE_MALLOC},
    {"_ZnwmSt11align_val_t*", LIKE_MALLOC},
    {"_ZnamSt11align_val_t*", LIKE_MALLOC},
    {"_ZdlPv", LIKE_FREE},
    {"_ZdaPv", LIKE_FREE},
    {"_ZdlPvm*", LIKE_FREE},
    {"_ZdaPvm*", LIKE_FREE},
    {"_ZdlPvSt11align_val_t*", LIKE_FREE},
    {"_ZdaPvSt11align_val_t*", LIKE_FREE},
};

/* The mangled forms of std::, __gnu_cxx:: and Rust's alloc::, and libc's own in a static program.
 */
static const char *const containers[] = {
    "_ZNSt*",   "_ZNKSt*", "_ZSt*",  "_ZNSa*",  "_ZN9__gnu_cxx*", "_ZN5alloc*",
    "__rust_*", "__rdl_*", "strdup", "strndup", "reallocarray",
};

static bool matches(const char *pattern, const char *name)
{
    while (*pattern && *pattern == *name)
        pattern++, name++;
    return *pattern == *name || *pattern == '*';
}

static void add_container(struct allocators *allocators, const Elf64_Sym *symbol)
{
    struct address_range range = {symbol->st_value, symbol->st_value + symbol->st_size};
    if (!allocators->containers)
        allocators->containers = address_ranges_new(sizeof(range));
    if (range.end <= range.start || VG_(OSetGen_Contains)(allocators->containers, &range))
        return;
    struct address_range *item = VG_(OSetGen_AllocNode)(allocators->containers, sizeof(*item));
    *item = range;
    VG_(OSetGen_Insert)(allocators->containers, item);
}

static void add_function(struct allocators *allocators, const Elf64_Sym *symbol, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        /* A dot begins the name of a piece that the compiler split off. */
        if (matches(known[i].name, name) && !VG_(strchr)(name, '.') &&
            allocators->count < MAX_ALLOCATORS) {
            allocators->entries[allocators->count].address = symbol->st_value;
            allocators->entries[allocators->count++].kind = known[i].kind;
        }
    }
    for (size_t i = 0; i < COUNT_OF(containers); i++)
        if (matches(containers[i], name))
            add_container(allocators, symbol);
}

static bool read_symbols(struct allocators *allocators, const struct elf_image *elf,
                         const char *table_name)
{
    struct elf_section symbols, names;
    if (!elf_image_find_section(elf, table_name, &symbols) ||
        !elf_image_section(elf, symbols.link, &names))
        return false;
    struct elf_bytes table = elf_image_section_bytes(elf, &symbols);
    struct elf_bytes strings = elf_image_section_bytes(elf, &names);
    if (!table.size || !strings.size || strings.data[strings.size - 1])
        return false;
    const Elf64_Sym *symbol = (const Elf64_Sym *)table.data;
    for (size_t left = table.size / sizeof(*symbol); left; left--, symbol++)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < strings.size)
            add_function(allocators, symbol, (const char *)strings.data + symbol->st_name);
    return true;
}

void allocators_init(struct allocators *allocators, const struct elf_image *elf, bool is_library)
{
    *allocators = (struct allocators){0};
    if (!read_symbols(allocators, elf, ".symtab"))
        read_symbols(allocators, elf, ".dynsym");
    allocators->is_runtime = is_library && allocators->count;
}

void allocators_deinit(struct allocators *allocators)
{
    if (allocators->containers)
        VG_(OSetGen_Destroy)(allocators->containers);
}

enum allocator_kind allocators_kind_at(const struct allocators *allocators, uint64_t address)
{
    for (unsigned i = 0; i < allocators->count; i++)
        if (allocators->entries[i].address == address)
            return allocators->entries[i].kind;
    return NO_ALLOCATOR;
}

bool allocators_is_go_between(const struct allocators *allocators, uint64_t address)
{
    return allocators->is_runtime ||
           (allocators->containers && address_ranges_find(allocators->containers, address));
}
