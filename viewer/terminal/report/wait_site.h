/* Every wait ends in the same few functions of the kernel and the C library. What tells one from
 * another is the call by which the program entered those. */
#ifndef VIEWER_TERMINAL_REPORT_WAIT_SITE_H
#define VIEWER_TERMINAL_REPORT_WAIT_SITE_H

#include "formats/profile/frames.h"

/* Either is NULL if the stack has no such frame. */
struct wait_site {
    const struct profile_line *caller; /* the innermost that is not the system's */
    const struct profile_line *callee; /* what that called; without one, the innermost function */
};

struct wait_site wait_site_of(const struct profile *profile, const struct profile_view *view,
                              uint32_t stack);

/* Code from the headers of C++ or Rust, which is compiled into the program. */
bool line_is_in_standard_library(const struct profile_line *line);

#endif
