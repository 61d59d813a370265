/* An ELF file with its symbols and DWARF, as the symbolizer reads it. */
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/units.h"
#include "symbolizer/symbolizer.h"
#include "tests/fuzz/target.h"

/* The seeds are linked to have their code here. */
enum {
    CODE = 0x1000,
    CODE_BYTES = 0x100,
    STEP = 7
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = file_holding(data, size);
    AUTO_FREE char *path = alloc_format("/proc/self/fd/%d", fd);
    struct stat status;
    FUZZ_REQUIRE(fstat(fd, &status) == 0);

    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    uint32_t module =
        profile_module(&profile,
                       &(struct module_description){
                           .path = path,
                           .file_bytes = size,
                           .file_mtime_ns = (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND +
                                            (uint64_t)status.st_mtim.tv_nsec},
                       0);
    for (uint64_t address = CODE; address < CODE + CODE_BYTES; address += STEP)
        profile_location(&profile, module, address, 0);
    struct symbolizer *symbolizer =
        symbolizer_new(&(struct symbolizer_options){.full_names = size % 2});
    symbolizer_name_profile(symbolizer, &profile);
    symbolizer_free(symbolizer);
    for (size_t i = 1; i < profile.locations.count; i++)
        FUZZ_REQUIRE(profile.locations.items[i].line_count);
    return 0;
}
