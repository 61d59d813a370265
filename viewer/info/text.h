/* Pieces of `info`'s text that its sections share. */
#ifndef VIEWER_INFO_TEXT_H
#define VIEWER_INFO_TEXT_H

#include <stdio.h>

#include "formats/profile/profile.h"

/* Writes formatted text, with whatever is not printable escaped, and ends the line. */
void info_line(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* "name (pid 1, tid 2)", or a firmware task's name. The caller frees it. */
char *info_thread_label(const struct profile *profile, uint32_t number);

#endif
