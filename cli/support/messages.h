/* The command's own words, on standard error. Text of any origin is safe in them. */
#ifndef CLI_SUPPORT_MESSAGES_H
#define CLI_SUPPORT_MESSAGES_H

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"
#include "base/notifier.h"

/* Prints "microshot: TEXT". A further line of the text begins with two spaces. */
void message(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints the error and its hint, and frees it. */
void message_error(struct error *error);

/* Prints notices as messages, and on a terminal the progress of tasks longer than a second. */
extern struct notifier message_notifier;

/* Whether `stream` is a terminal and NO_COLOR is not set. */
bool message_use_color(FILE *stream);

#endif
