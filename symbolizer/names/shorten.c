/* Short forms of demangled names. */
#include "symbolizer/names/shorten.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/text.h"

#define ANONYMOUS "(anonymous namespace)"
#define OPERATOR  "operator"

static bool is_word_byte(char byte)
{
    return isalnum((uint8_t)byte) || byte == '_' || byte == '$' || (uint8_t)byte >= 0x80;
}

static const char *skip_word(const char *at)
{
    while (is_word_byte(*at))
        at++;
    return at;
}

static bool is_operator(const char *word)
{
    return text_starts_with(word, OPERATOR) && !is_word_byte(word[strlen(OPERATOR)]);
}

/* Passes the sign of an operator, if it is one that could be taken for a bracket. */
static const char *skip_sign(const char *at)
{
    static const char *const signs[] = {
        "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (text_starts_with(at, signs[i]))
            return at + strlen(signs[i]);
    return at;
}

/* Passes the bracket at `at` and all up to its partner; NULL if it has none. Within round or
 * square brackets, < and > may be comparisons, so they are not counted there. */
static const char *skip_group(const char *at)
{
    size_t angles = 0, others = 0;
    do {
        if (is_word_byte(*at)) {
            at = is_operator(at) ? skip_sign(skip_word(at)) : skip_word(at);
            continue;
        }
        if (!*at || (strchr(")]}", *at) && !others))
            return NULL;
        if (at[0] == '\'' && at[1] && at[2] == '\'')
            at += 2;
        else if (text_starts_with(at, "->"))
            at++;
        else if (strchr("([{", *at))
            others++;
        else if (strchr(")]}", *at))
            others--;
        else if (!others)
            angles += (size_t)((*at == '<') - (*at == '>'));
        at++;
    } while (angles || others);
    return at;
}

static const char *skip_qualifiers(const char *at)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (text_starts_with(at, qualifiers[i]))
            at += strlen(qualifiers[i]);
    return at;
}

/* The type of a conversion is its name, so it is kept whole, up to its empty parameter list. */
static const char *skip_conversion(const char *at)
{
    while (at && *at && !text_starts_with(at, "()"))
        at = strchr("<([", *at) ? skip_group(at) : at + 1;
    return at;
}

static const char *skip_operator(const char *word)
{
    const char *at = skip_word(word);
    if (*at != ' ')
        return skip_sign(at);
    const char *end = skip_word(at + 1);
    if ((text_starts_with(at, " new") && end == at + strlen(" new")) ||
        (text_starts_with(at, " delete") && end == at + strlen(" delete")))
        return text_starts_with(end, "[]") ? end + strlen("[]") : end;
    return skip_conversion(at);
}

/* Each step keeps or drops one piece of the name, and returns what follows it, or NULL. */
static const char *cpp_step(struct buffer *out, const char *at)
{
    const char *end = at + 1;
    if (text_starts_with(at, ANONYMOUS))
        end = at + strlen(ANONYMOUS);
    else if (is_word_byte(*at))
        end = is_operator(at) ? skip_operator(at) : skip_word(at);
    else if (text_starts_with(at, " <"))
        return skip_group(at + 1);
    else if (*at == '<' || text_starts_with(at, "[abi:"))
        return skip_group(at);
    else if (*at == '(')
        return (end = skip_group(at)) ? skip_qualifiers(end) : NULL;
    if (end)
        buffer_append(out, at, (size_t)(end - at));
    return end;
}

static const char *rust_step(struct buffer *out, const char *at)
{
    if (text_starts_with(at, "::<") && !text_starts_with(at, "::<impl "))
        return skip_group(at + strlen("::"));
    buffer_append_byte(out, *at);
    return at + 1;
}

static void shorten(struct buffer *out, const char *name,
                    const char *step(struct buffer *out, const char *at))
{
    size_t start = out->size;
    const char *at = name;
    while (at && *at)
        at = step(out, at);
    if (!at || out->size == start) {
        out->size = start;
        buffer_append_text(out, name);
    }
}

void shorten_cpp(struct buffer *out, const char *name)
{
    shorten(out, name, cpp_step);
}

void shorten_rust(struct buffer *out, const char *name)
{
    shorten(out, name, rust_step);
}
