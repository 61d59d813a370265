/* The hash tables, against plain arrays. */
#include "base/intern.h"
#include "base/map.h"
#include "tests/support/random.h"
#include "tests/support/shell.h"

Test(map, agrees_with_an_array_under_random_insertion_and_removal)
{
    enum {
        KEYS = 300
    };
    uint64_t model[KEYS] = {0}, seed = 1;
    CLEANUP(map_deinit) struct map map = {0};
    for (uint64_t step = 1; step < 50000; step++) {
        uint64_t key = random_below(&seed, KEYS);
        struct map_entry *entry = map_find(&map, key);
        if ((entry ? entry->value : 0) != model[key])
            cr_assert_fail("step %d", (int)step);
        model[key] = random_below(&seed, 2) ? step : 0;
        if (model[key])
            map_insert(&map, key)->value = step;
        else
            map_remove(&map, key);
    }
    size_t present = 0;
    for (size_t key = 0; key < KEYS; key++)
        present += model[key] != 0;
    cr_assert_eq(map.count, present);
}

Test(intern, equal_strings_are_one_pointer_that_never_moves)
{
    CLEANUP(string_set_deinit) struct string_set set = {0};
    const char *first = string_set_add(&set, "first!", 5);
    for (uint32_t i = 0; i < 10000; i++)
        if (string_set_number(&set, (const char *)&i, sizeof i) != i + 1)
            cr_assert_fail("%u was taken for another", i);
    cr_assert_eq(string_set_add(&set, "first", 5), first);
    cr_assert_str_eq(first, "first");
}
