/* Finds the machine code of a function that is to be annotated. */
#ifndef CLI_SUPPORT_CODE_H
#define CLI_SUPPORT_CODE_H

#include "symbolizer/symbolizer.h"
#include "viewer/terminal/annotate/annotation.h"

/* Returns whether all of it was at hand; of the rest only the sampled addresses are added. The
 * symbolizer may be NULL. Otherwise it must name the profile again afterwards. */
bool code_add_to_annotation(struct annotation *annotation, struct symbolizer *symbolizer,
                            bool intel_syntax);

#endif
