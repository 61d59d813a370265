/* The letters after an event's last colon, as in "cycles:upp". */
#include "kernel-shim/linux/events/syntax/modifiers.h"

#include <string.h>

static unsigned occurrences(const char *letters, char letter)
{
    unsigned count = 0;
    for (; *letters; letters++)
        count += *letters == letter;
    return count;
}

bool modifiers_are_valid(const char *letters)
{
    for (const char *at = letters; *at; at++)
        if (!strchr("ukhpPGHIDe", *at) ||
            occurrences(letters, *at) > (*at == 'p' ? EVENT_MAX_PRECISION : 1))
            return false;
    return *letters;
}

struct error *modifiers_check(const char *letters)
{
    if (modifiers_are_valid(letters))
        return NULL;
    return error_hint(error_usage("unknown modifier ':%s'", letters),
                      "use u (user), k (kernel), p to ppp (precision), or h, P, G, H, I, D, e");
}

void modifiers_apply(const char *letters, bool leads, struct event *event)
{
    bool levels = strpbrk(letters, "ukh"), machines = strpbrk(letters, "GH");
    unsigned precision = occurrences(letters, 'p');
    event->wants_precision = strchr(letters, 'P');
    event->precision_given = precision && !event->wants_precision;
    VEC_FOREACH(encoding, &event->encodings) {
        struct perf_event_attr *attr = &encoding->attr;
        if (levels) {
            attr->exclude_user = !strchr(letters, 'u');
            attr->exclude_kernel = !strchr(letters, 'k');
            attr->exclude_hv = !strchr(letters, 'h');
        }
        /* A guest's addresses mean nothing to us, and some PMUs insist on leaving it out. */
        attr->exclude_guest = machines ? !strchr(letters, 'G') : event->kind == EVENT_HARDWARE;
        attr->exclude_host = machines && !strchr(letters, 'H');
        attr->exclude_idle = strchr(letters, 'I') != NULL;
        attr->precise_ip = MIN_OF(precision, EVENT_MAX_PRECISION);
        attr->pinned = leads && strchr(letters, 'D');
        attr->exclusive = leads && strchr(letters, 'e');
        event->levels_given |= levels || attr->exclude_user || attr->exclude_kernel;
    }
}
