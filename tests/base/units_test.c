/* Counts, sizes and times as people write them. */
#include "base/units.h"
#include "tests/support/shell.h"

Test(units, a_bare_number_is_seconds_and_fractions_are_exact)
{
    uint64_t ns;
    cr_assert(units_parse_duration("2", &ns) && ns == 2 * NS_PER_SECOND);
    cr_assert(units_parse_duration("0.3", &ns) && ns == 300 * NS_PER_MS);
    cr_assert(units_parse_duration("500ms", &ns) && ns == 500 * NS_PER_MS);
    cr_assert(units_parse_duration("2m", &ns) && ns == 120 * NS_PER_SECOND);
}

Test(units, sizes_are_powers_of_1024)
{
    uint64_t bytes;
    cr_assert(units_parse_size("64k", &bytes) && bytes == 65536);
    cr_assert(units_parse_size("1.5MiB", &bytes) && bytes == 1572864);
}

Test(units, signs_junk_and_overflow_are_refused)
{
    const char *bad[] = {"", "-1", "1x", ".", "1..2", "99999999999999999999", "1e3"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        uint64_t value;
        cr_assert_not(units_parse_count(bad[i], &value), "%s", bad[i]);
        cr_assert_not(units_parse_size(bad[i], &value), "%s", bad[i]);
        cr_assert_not(units_parse_duration(bad[i], &value), "%s", bad[i]);
    }
}

Test(units, numbers_are_written_for_people)
{
    cr_assert_str_eq(units_count(1234567).text, "1,234,567");
    cr_assert_str_eq(units_size(12595).text, "12.3 KiB");
    cr_assert_str_eq(units_duration(1250 * NS_PER_MS).text, "1.25 s");
}
