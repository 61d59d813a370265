/* The unwind rule of each instruction of a function.
 *
 * The rules come from its CFI, corrected by its code: gcc describes no epilogue on Cortex-M0, and
 * clang few anywhere, yet samples land there. Without CFI they come from the code alone. Where
 * neither tells, there is no rule. */
#ifndef UNWIND_FIRMWARE_SPANS_H
#define UNWIND_FIRMWARE_SPANS_H

#include "formats/firmware/freestanding/rules.h"
#include "unwind/firmware/image.h"

/* It lasts until the next span, or the function's end. */
struct rule_span {
    uint64_t start;
    struct mshot_rule rule;
    bool overrides_cfi;
};

typedef VEC(struct rule_span) rule_spans;

/* Appends at least one. */
void firmware_function_spans(const struct firmware_image *image,
                             const struct firmware_function *function, rule_spans *spans);

/* The span that holds `address`; one with no rule if that is in no function. */
struct rule_span firmware_span_at(const struct firmware_image *image, uint64_t address);

#endif
