/* Short ways to build jansson's values from a profile's. */
#ifndef FORMATS_EXPORT_JSON_H
#define FORMATS_EXPORT_JSON_H

#include <jansson.h>
#include <stdint.h>
#include <string.h>

#include "base/text.h"

/* A string of any bytes, made printable; null for NULL. */
static inline json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    AUTO_BUFFER struct buffer printable = {0};
    text_append_printable(&printable, text, strlen(text));
    return json_string_nocheck(buffer_text(&printable));
}

/* jansson's integers are signed. */
static inline json_t *json_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

/* Both take over the caller's reference to `value`. */
static inline void json_put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static inline void json_push(json_t *array, json_t *value)
{
    json_array_append_new(array, value);
}

#endif
