/* The one rule by which a user's text picks names. */
#include "formats/profile/pattern.h"

#include "base/cleanup.h"

/* As an expression, each would match nearly every name of a profile that happens to lack it. */
static const char *const markers[] = {
    FRAME_NAME_TRUNCATED, FRAME_NAME_UNKNOWN, FRAME_NAME_HIDDEN, "[skid]",
    "[running]",          "[runnable]",       "[sleeping]",      "[disk]",
};

static const char *class_of_escape(const char *at)
{
    return at[0] != '\\'  ? NULL
           : at[1] == 'd' ? "[:digit:]"
           : at[1] == 's' ? "[:space:]"
           : at[1] == 'w' ? "[:alnum:]_"
                          : NULL;
}

/* Copies a list in brackets, and returns what follows it. */
static const char *translate_list(const char *at, struct buffer *out)
{
    size_t opening = 1 + (at[1] == '^');
    opening += at[opening] == ']';
    buffer_append(out, at, opening);
    for (at += opening; *at && *at != ']';) {
        const char *class = class_of_escape(at), *end = NULL;
        if (at[0] == '[' && at[1] && strchr(":.=", at[1]))
            end = strstr(at + 2, (const char[]){at[1], ']', '\0'});
        size_t length = end ? (size_t)(end + 2 - at) : class ? 2 : 1;
        buffer_append(out, class ? class : at, class ? strlen(class) : length);
        at += length;
    }
    return at;
}

/* POSIX has no \d, and in a list it has no escapes at all. People write both. */
static void translate(const char *at, struct buffer *out)
{
    while (*at) {
        size_t length = at[0] == '\\' && at[1] ? 2 : 1;
        if (*at == '[') {
            at = translate_list(at, out);
            continue;
        }
        if (length == 2 && (at[1] == 'd' || at[1] == 'D'))
            buffer_append_text(out, at[1] == 'd' ? "[0-9]" : "[^0-9]");
        else
            buffer_append(out, at, length);
        at += length;
    }
}

void name_pattern_init(struct name_pattern *pattern, const char *text)
{
    *pattern = (struct name_pattern){.text = text};
    if (!text)
        return;
    AUTO_BUFFER struct buffer posix = {0};
    translate(text, &posix);
    pattern->is_valid =
        regcomp(&pattern->regex, buffer_text(&posix), REG_EXTENDED | REG_NOSUB) == 0;
    for (size_t i = 0; i < COUNT_OF(markers); i++)
        name_pattern_meet_name(pattern, markers[i]);
}

void name_pattern_deinit(struct name_pattern *pattern)
{
    if (pattern->is_valid)
        regfree(&pattern->regex);
    *pattern = (struct name_pattern){0};
}

void name_pattern_meet_name(struct name_pattern *pattern, const char *name)
{
    pattern->is_a_name |= name && pattern->text && strcmp(name, pattern->text) == 0;
}

void name_pattern_meet_profile(struct name_pattern *pattern, const struct profile *profile,
                               const struct profile_view *view)
{
    if (!pattern->text)
        return;
    VEC_FOREACH(function, &profile->functions)
        name_pattern_meet_name(pattern, function->name);
    VEC_FOREACH(thread, &profile->threads) {
        name_pattern_meet_name(pattern, thread->process_name);
        name_pattern_meet_name(pattern, view->threads ? thread->name : NULL);
    }
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *name)
{
    return name_pattern_is_literal(pattern) ? strstr(name, pattern->text) != NULL
                                            : regexec(&pattern->regex, name, 0, NULL, 0) == 0;
}
