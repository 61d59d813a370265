/* What an event's name says. A name is taken apart once, when it comes in. */
#ifndef FORMATS_PROFILE_EVENT_NAME_H
#define FORMATS_PROFILE_EVENT_NAME_H

#include "base/intern.h"

/* The examples are of cycles/period=1000/u. */
struct event_identity {
    const char *counted;         /* without how often it was sampled: cycles:u */
    const char *kind;            /* also without how precisely, as p asks: cycles:u */
    const char *base;            /* also without modifiers: cycles */
    bool asks_user, asks_kernel; /* the modifiers u and k */
};

/* The texts are kept in `strings`. */
struct event_identity event_identify(struct string_set *strings, const char *name);

/* Whether two events differ in no more than their period, frequency or precision. */
static inline bool events_are_alike(const struct event_identity *a, const struct event_identity *b)
{
    return strcmp(a->kind, b->kind) == 0;
}

#endif
