/* An event's name as it was typed may also say how often it was sampled. */
#ifndef FORMATS_PROFILE_EVENT_NAME_H
#define FORMATS_PROFILE_EVENT_NAME_H

#include <stdbool.h>

/* Only what was counted: cycles/period=1000/u becomes cycles:u. The caller frees the result. */
char *event_name_without_pace(const char *name);

/* Whether two names differ in no more than their period or frequency. */
bool event_names_are_alike(const char *a, const char *b);

#endif
