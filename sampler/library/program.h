/* What the library must know of the main program before any handler runs. */
#ifndef SAMPLER_LIBRARY_PROGRAM_H
#define SAMPLER_LIBRARY_PROGRAM_H

#include <stdbool.h>

/* Fills in loaded_program, once. */
void program_examine(void);

/* Whether this copy of the library was loaded into a program that has another linked in. That one
 * comes first for every interposed function, so this one must stay out of its way. */
bool program_has_own_copy(void);

#endif
