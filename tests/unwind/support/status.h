/* Words for the ways in which a walk can end. */
#ifndef TESTS_UNWIND_SUPPORT_STATUS_H
#define TESTS_UNWIND_SUPPORT_STATUS_H

#include "unwind/freestanding/registers.h"

const char *unwind_status_text(enum unwind_status status);

#endif
