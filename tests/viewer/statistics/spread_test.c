/* Student's test, against the critical values of printed tables. */
#include "viewer/statistics/spread.h"

#include <math.h>

#include <criterion/criterion.h>

#include "base/macros.h"

Test(spread, the_chance_is_that_of_students_distribution)
{
    static const struct {
        size_t freedom;
        double score, chance;
    } table[] = {{1, 12.706, 0.025}, {2, 6.965, 0.01}, {3, 3.182, 0.025},
                 {8, 3.355, 0.005},  {9, 2.821, 0.01}, {120, 1.980, 0.025}};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        /* Both have a variance of 1. */
        size_t runs = table[i].freedom + 1;
        struct spread before = {runs, 0, (double)table[i].freedom};
        struct spread after = {1, table[i].score * sqrt(1 + 1 / (double)runs), 0};
        cr_assert_float_eq(spread_chance(&before, &after), table[i].chance, 2e-5);
    }
}
