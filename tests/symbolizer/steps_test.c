/* Naming leaves stacks alone. Finishing firmware's stacks is a step before it. */
#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "formats/ring/reader.h"
#include "symbolizer/symbolizer.h"
#include "tests/support/shell.h"

static const struct profile_moment *crash_of(const struct profile *profile)
{
    VEC_FOREACH(moment, &profile->moments)
        if (moment->type == MSHOT_RECORD_CRASH)
            return moment;
    cr_assert_fail("there is no crash");
    return NULL;
}

Test(steps, naming_changes_no_sample_stack_or_crash_of_firmware)
{
    shell_ok("microshot recover \"$SOURCE/tests/fixtures/version-1/microbit.bin\" -o dump.mshot");
    AUTO_BUFFER struct buffer bytes = {0};
    CLEANUP(ring_scan_deinit) struct ring_scan scan = {0};
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    cr_assert_null(file_read("dump.mshot", SIZE_MAX, &bytes));
    cr_assert_null(ring_scan_init(&scan, bytes.data, bytes.size));
    cr_assert_null(ring_read(&profile, &scan, &(struct ring_read_options){0}));

    size_t size = profile.samples.count * sizeof *profile.samples.items;
    size_t stacks = profile.stacks.count;
    AUTO_FREE void *samples = alloc_copy(profile.samples.items, size);
    struct profile_moment crash = *crash_of(&profile);

    struct symbolizer *symbolizer = symbolizer_new(&(struct symbolizer_options){0});
    symbolizer_name_profile(symbolizer, &profile);
    cr_assert_arr_eq(profile.samples.items, samples, size);
    cr_assert_eq(profile.stacks.count, stacks);
    cr_assert(crash_of(&profile)->stack == crash.stack && crash_of(&profile)->text == crash.text);

    symbolizer_unwind_firmware(symbolizer, &profile);
    cr_assert_neq(crash_of(&profile)->text, crash.text, "that step puts the fault into words");
    symbolizer_free(symbolizer);
}
