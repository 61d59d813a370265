/* The tree of generated functions against a plain table of bytes. */
#include "formats/jit/function_tree.h"

#include "tests/support/random.h"
#include "tests/support/shell.h"

enum {
    BYTES = 300
};

Test(function_tree, a_byte_belongs_to_its_last_function_unless_a_later_one_overlaps_that)
{
    struct function_tree tree = {0};
    int owners[BYTES] = {0};
    uint64_t seed = 1;
    for (int number = 1; number <= 1000; number++) {
        uint64_t start = random_below(&seed, BYTES - 20), size = 1 + random_below(&seed, 20);
        for (uint64_t at = start; at < start + size; at++)
            for (int replaced = owners[at], i = 0; replaced && i < BYTES; i++)
                owners[i] = owners[i] == replaced ? 0 : owners[i];
        for (uint64_t at = start; at < start + size; at++)
            owners[at] = number;
        char name[16];
        function_tree_put(&tree, start, size, name, snprintf(name, sizeof name, "%d", number));

        for (uint64_t at = 0; at < BYTES; at++) {
            const struct jit_function *found = function_tree_find(&tree, at);
            if ((found ? atoi(found->symbol.name) : 0) != owners[at])
                cr_assert_fail("function %d, byte %lu", number, at);
        }
    }
    function_tree_deinit(&tree);
}
