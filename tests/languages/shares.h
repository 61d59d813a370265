/* What the tests of other languages share. */
#ifndef TESTS_LANGUAGES_SHARES_H
#define TESTS_LANGUAGES_SHARES_H

#include "tests/support/shell.h"

#define PROGRAMS "$SOURCE/tests/languages/programs"
#define RECORD   "microshot record -e cpu-clock "

static inline void assert_share(const char *folded, const char *part, double least)
{
    cr_assert_geq(folded_count(folded, part), least * folded_count(folded, ""), "%s in:\n%.3000s",
                  part, folded);
}

#endif
