/* What the simulator's tests share. */
#ifndef TESTS_SAMPLER_SIM_SUPPORT_H
#define TESTS_SAMPLER_SIM_SUPPORT_H

#include "tests/support/shell.h"

#define PROGRAMS "$SOURCE/tests/sampler/sim/programs"
#define RECORD   "microshot record --via sim "

/* With no libc to load, it takes the simulator a moment only. */
#define BUILD_KNOWN  "cc -g -nostdlib -static " PROGRAMS "/known_counts.S -o known"
#define BUILD_STEADY "cc -O1 -g " PROGRAMS "/steady.c -o steady"

#endif
