/* Sampling cache misses, on a real PMU where there is one and on the simulated one. */
#include "tests/support/shell.h"

static void assert_misses_fall_on_the_chase(const char *compiler_flags, const char *options)
{
    shell_ok("cc -O1 %s $SOURCE/tests/cli/programs/chase.c -o chase", compiler_flags);
    const char *folded = shell_ok("microshot record %s -e cache-misses:u ./chase && "
                                  "microshot fold --weight events",
                                  options);
    cr_assert_geq(folded_count(folded, ";chase_pointers"), 0.8 * folded_count(folded, ""), "%s",
                  folded);
    cr_assert_lt(folded_count(folded, ";do_arithmetic"), 0.1 * folded_count(folded, ""), "%s",
                 folded);
}

Test(cache_misses, fall_on_the_pointer_chase_and_not_on_arithmetic)
{
    require_simulator();
    assert_misses_fall_on_the_chase("-DLINES=16384", "--via sim --sim-cache LL=256K");
}

Test(cache_misses, of_a_real_pmu_do_so_too)
{
    require(HAS_CACHE_MISS_SAMPLING);
    assert_misses_fall_on_the_chase("", "");
}
