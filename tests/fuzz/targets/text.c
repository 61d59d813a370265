/* Folded stacks and perf script text. */
#include "formats/text/perf_script.h"
#include "symbolizer/names/demangle.h"
#include "tests/fuzz/target.h"

static void read_with(void (*read)(struct profile *, struct lines *, name_demangler *),
                      const uint8_t *data, size_t size)
{
    AUTO_PROFILE struct profile profile;
    CLEANUP(lines_deinit) struct lines lines;
    profile_init(&profile);
    lines_init(&lines, "input", data, size);
    perf_script_detect(&lines);
    read(&profile, &lines, name_demangle);
    succeeded(lines_report(&lines, NULL));
    show_profile(&profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_with(folded_read, data, size);
    read_with(perf_script_read, data, size);
    return 0;
}
