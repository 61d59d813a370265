/* Tells what an event counts from how often it was sampled. */
#include "formats/profile/event_name.h"

#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/text.h"

static char *without_period(const char *name)
{
    const char *open = strchr(name, '/'), *close = strrchr(name, '/');
    if (open == close)
        return alloc_string(name);

    AUTO_BUFFER struct buffer kept = {0};
    AUTO_FREE char *terms = alloc_copy(open + 1, (size_t)(close - open - 1));
    for (char *rest = terms, *term; (term = strsep(&rest, ","));)
        if (!text_starts_with(term, "period=") && !text_starts_with(term, "freq="))
            buffer_format(&kept, "%s%s", kept.size ? "," : "", term);

    int stem = (int)(open - name);
    const char *modifiers = close + 1 + (close[1] == ':');
    if (kept.size)
        return alloc_format("%.*s/%s/%s", stem, name, buffer_text(&kept), modifiers);
    return alloc_format("%.*s%s%s", stem, name, *modifiers ? ":" : "", modifiers);
}

/* The modifiers p and P ask for a sample's exact address, and leave what is counted as it is. */
static void drop_precision(char *name)
{
    char *colon = strrchr(name, ':'), *slash = strrchr(name, '/');
    char *modifiers = slash && (!colon || slash > colon) ? slash + 1 : colon ? colon + 1 : NULL;
    /* What follows the colon may be a name, as in a tracepoint. */
    if (!modifiers || modifiers[strspn(modifiers, "ukhHGIpPSDWeb")])
        return;
    char *to = modifiers;
    for (const char *from = modifiers; *from; from++)
        if (*from != 'p' && *from != 'P')
            *to++ = *from;
    *(to == modifiers && to[-1] == ':' ? to - 1 : to) = '\0';
}

struct event_identity event_identify(struct string_set *strings, const char *name)
{
    AUTO_FREE char *counted = without_period(name);
    AUTO_FREE char *kind = alloc_string(counted);
    drop_precision(kind);
    const char *colon = strrchr(counted, ':'), *modifiers = colon ? colon : strchr(counted, '\0');
    return (struct event_identity){
        .counted = string_set_add(strings, counted, strlen(counted)),
        .kind = string_set_add(strings, kind, strlen(kind)),
        .base = string_set_add(strings, counted, (size_t)(modifiers - counted)),
        .asks_user = strchr(modifiers, 'u'),
        .asks_kernel = strchr(modifiers, 'k'),
    };
}
