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

struct event_identity event_identify(struct string_set *strings, const char *name)
{
    AUTO_FREE char *counted = without_period(name);
    const char *colon = strrchr(counted, ':'), *modifiers = colon ? colon : strchr(counted, '\0');
    return (struct event_identity){
        .counted = string_set_add(strings, counted, strlen(counted)),
        .base = string_set_add(strings, counted, (size_t)(modifiers - counted)),
        .asks_user = strchr(modifiers, 'u'),
        .asks_kernel = strchr(modifiers, 'k'),
    };
}
