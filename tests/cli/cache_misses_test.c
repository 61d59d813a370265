/* Sampling on a real PMU's cache misses. */
#include "tests/support/shell.h"

Test(cache_misses, fall_on_the_pointer_chase_and_not_on_arithmetic)
{
    if (shell("microshot record -e cache-misses:u true").status != 0)
        cr_skip_test("this machine has no PMU that samples cache-misses");
    shell_ok("cc -O1 $SOURCE/tests/cli/programs/chase.c -o chase");
    const char *folded =
        shell_ok("microshot record -e cache-misses:u ./chase && microshot fold --weight events");
    cr_assert_geq(folded_count(folded, ";chase_pointers"), 0.8 * folded_count(folded, ""), "%s",
                  folded);
}
