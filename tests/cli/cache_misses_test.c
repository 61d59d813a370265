/* Sampling on a real PMU's cache misses. */
#include "tests/support/shell.h"

Test(cache_misses, fall_on_the_pointer_chase_and_not_on_arithmetic)
{
    require(HAS_CACHE_MISS_SAMPLING);
    shell_ok("cc -O1 $SOURCE/tests/cli/programs/chase.c -o chase");
    const char *folded =
        shell_ok("microshot record -e cache-misses:u ./chase && microshot fold --weight events");
    cr_assert_geq(folded_count(folded, ";chase_pointers"), 0.8 * folded_count(folded, ""), "%s",
                  folded);
}
