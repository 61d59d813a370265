/* Recordings and dumps of every released format version still open, whole. */
#include <glob.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "formats/ring/freestanding/layout.h"
#include "tests/support/shell.h"

static void check_fixture(const char *path)
{
    AUTO_FREE char *stem = alloc_copy(path, (size_t)(strrchr(path, '.') - path));
    AUTO_FREE char *folded = alloc_format("%s.folded", stem);
    shell_ok(text_ends_with(path, ".mshot") ? "cp '%s' profile.mshot"
                                            : "microshot recover '%s' -o profile.mshot",
             path);
    shell_ok(
        "microshot info --json | jq -c -f \"$SOURCE/tests/fixtures/summary.jq\" | diff '%s.json' -",
        stem);
    if (access(folded, R_OK) == 0)
        shell_ok("microshot fold | diff '%s' -", folded);
}

Test(fixtures, every_format_version_opens_with_the_same_samples_and_crash)
{
    for (int version = 1; version <= MSHOT_FORMAT_VERSION; version++) {
        AUTO_FREE char *pattern = alloc_format("%s/tests/fixtures/version-%d/*.{mshot,bin,log}",
                                               TEST_SOURCE_DIR, version);
        CLEANUP(globfree) glob_t found = {0};
        cr_assert_eq(glob(pattern, GLOB_BRACE, NULL, &found), 0, "version %d has no fixture",
                     version);
        for (size_t i = 0; i < found.gl_pathc; i++)
            check_fixture(found.gl_pathv[i]);
    }
}
