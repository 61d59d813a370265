/* One name for a function, whichever of its runtime's compilers made the code. */
#ifndef FORMATS_JIT_TIERS_H
#define FORMATS_JIT_TIERS_H

/* The name without its mark of a tier, for the caller to free; NULL if it has none. */
char *jit_name_without_tier(const char *name);

#endif
