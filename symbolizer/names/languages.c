/* The manglings of OCaml, D and Ada. */
#include "symbolizer/names/languages.h"

#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "symbolizer/names/libiberty.h"

enum {
    /* Each reference to an earlier part can double a D name, and libiberty sets no bound. */
    MAX_D_BYTES = 1024,
    MAX_D_REFERENCES = 14,
};

/* The compiler numbers every function. For an anonymous one, that is all the name it has. */
static const char *ocaml_end_without_number(const char *name)
{
    const char *end = name + strlen(name), *number = strrchr(name, '_');
    if (!number || !number[1] || number + 1 + strspn(number + 1, "0123456789") != end)
        return end;
    bool is_anonymous = number - name > 4 && !strncmp(number - 3, "fun", 3) &&
                        (number[-4] == '.' || !strncmp(number - 5, "__", 2));
    return is_anonymous ? end : number;
}

/* camlModule__name_12, or camlModule.name_12 from OCaml 5.1 on. Operators are written as $2b. */
bool name_demangle_ocaml(struct buffer *out, const char *name, bool full)
{
    if (!text_starts_with(name, "caml") || !isupper((uint8_t)name[4]) ||
        (!strstr(name, "__") && !strchr(name, '.')))
        return false;
    name += strlen("caml");
    const char *end = full ? name + strlen(name) : ocaml_end_without_number(name);
    while (name < end) {
        char letter = *name++;
        if (letter == '_' && *name == '_') {
            letter = '.';
            name++;
        } else if (letter == '$' && isxdigit((uint8_t)name[0]) && isxdigit((uint8_t)name[1])) {
            long code = strtol((char[]){name[0], name[1], 0}, NULL, 16);
            letter = code ? (char)code : '$';
            name += code ? 2 : 0;
        }
        buffer_append(out, &letter, 1);
    }
    return true;
}

bool name_demangle_d(struct buffer *out, const char *name, bool full)
{
    if (!text_starts_with(name, "_D") || strlen(name) > MAX_D_BYTES)
        return false;
    size_t references = 0;
    for (const char *at = name; (at = strchr(at + 1, 'Q'));)
        references++;
    AUTO_FREE char *text = references <= MAX_D_REFERENCES ? dlang_demangle(name, DMGL_DLANG) : NULL;
    if (!text)
        return false;
    /* A short name has no parameters, template arguments or "const" after them. */
    int depth = 0;
    for (const char *at = text; *at; at++) {
        if (!full && !depth && *at == ' ' && at > text && at[-1] == ')')
            at += strcspn(at, ".") - 1;
        else if (full || (!depth && *at != '(' && *at != '!'))
            buffer_append(out, at, 1);
        depth += (*at == '(') - (*at == ')');
    }
    return true;
}

bool name_demangle_ada(struct buffer *out, const char *name)
{
    AUTO_FREE char *text = ada_demangle(name, DMGL_GNAT);
    if (!text || *text == '<') /* which is how libiberty refuses */
        return false;
    buffer_append_text(out, text);
    return true;
}
