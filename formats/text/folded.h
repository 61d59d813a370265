/* Folded stacks: a line "outermost;…;innermost COUNT" for each distinct stack. */
#ifndef FORMATS_TEXT_FOLDED_H
#define FORMATS_TEXT_FOLDED_H

#include <stdio.h>

#include "formats/import/names.h"
#include "formats/profile/calltree.h"
#include "formats/text/lines.h"

/* More than a recording holds, since here inlined calls are frames too. */
#define FOLDED_MAX_DEPTH 65536

/* Adds a sample for each line, whose weight is the line's count. */
void folded_read(struct profile *profile, struct lines *lines, name_demangler *demangle);

/* Makes the samples of `event` count as folded text does, one each, and drops those of other
 * events. Call it when all is read, if anything was folded text. Returns the event that is left. */
uint32_t folded_unify(struct profile *profile, uint32_t event);

/* In the order of their bytes, as `LC_ALL=C sort` has it. */
void folded_write(const struct calltree *tree, bool by_weight, FILE *out);

#endif
