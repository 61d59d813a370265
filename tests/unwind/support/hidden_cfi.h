/* Compares the rules that are derived from a library's instructions with those of its CFI. The
 * tests and the benchmark share it. */
#ifndef TESTS_UNWIND_SUPPORT_HIDDEN_CFI_H
#define TESTS_UNWIND_SUPPORT_HIDDEN_CFI_H

#include <stdio.h>

#include "unwind/freestanding/module.h"

/* Of instructions, not counting padding. A return address is tried as well as each call. */
struct hidden_cfi_tally {
    unsigned tried, solved;
    unsigned other_base; /* solved, by another register than the CFI's, so not comparable */
    unsigned different;
    unsigned refuted; /* functions left out, because their CFI is plainly wrong */
};

/* Takes every `step`th function, and prints each difference to `differences` unless that is NULL.
 */
struct hidden_cfi_tally hidden_cfi_compare(const struct unwind_module *module, unsigned step,
                                           FILE *differences);

#endif
