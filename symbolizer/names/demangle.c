/* From the name in a file to the name that people know. */
#include "symbolizer/names/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "symbolizer/names/languages.h"
#include "symbolizer/names/libiberty.h"
#include "symbolizer/names/shorten.h"

#define PLT_SUFFIX "@plt"

enum {
    /* libiberty keeps its tree on the stack, and its own limit refuses real names of 1 KiB. */
    MAX_MANGLED_BYTES = 16 << 10,
    /* Substitutions let a name's text grow exponentially. */
    MAX_DEMANGLED_BYTES = 1 << 20,
};

struct sink {
    struct buffer *text;
    jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref emit, void *sink);

bool name_is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || (name[1] == 'R' && isupper((uint8_t)name[2])));
}

static void emit(const char *text, size_t size, void *argument)
{
    struct sink *sink = argument;
    if (sink->text->size + size > MAX_DEMANGLED_BYTES)
        longjmp(sink->too_long, 1);
    buffer_append(sink->text, text, size);
}

static bool run(demangler *demangle, const char *name, int options, struct buffer *text)
{
    struct sink sink = {.text = text};
    text->size = 0;
    if (setjmp(sink.too_long))
        return false;
    return demangle(name, options, emit, &sink);
}

static bool is_clone_suffix(const char *suffix)
{
    static const char *const numbered[] = {
        ".cold.", ".part.",   ".isra.",   ".constprop.",  ".lto_priv.",
        ".llvm.", ".__uniq.", ".__part.", ".localalias.", ".specialized."};
    for (size_t i = 0; i < COUNT_OF(numbered); i++)
        if (text_starts_with(suffix, numbered[i]) && isdigit((uint8_t)suffix[strlen(numbered[i])]))
            return true;
    return strcmp(suffix, ".cold") == 0 || strcmp(suffix, ".localalias") == 0;
}

static void cut_additions(char *name)
{
    char *version = strchr(name, '@');
    if (version && version != name && !strchr(version, '/'))
        *version = '\0';
    for (char *dot = name; *dot && (dot = strchr(dot + 1, '.'));)
        if (is_clone_suffix(dot))
            *dot = '\0';
}

static void append_demangled(struct buffer *out, const char *name, bool full)
{
    AUTO_BUFFER struct buffer text = {0};
    bool mangled = name_is_mangled(name) && strlen(name) <= MAX_MANGLED_BYTES;
    int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (full ? DMGL_PARAMS : 0);

    /* Rust goes first, since its older names are valid C++ names too. */
    if (mangled && run(rust_demangle_callback, name, 0, &text))
        (full ? buffer_append_text : shorten_rust)(out, buffer_text(&text));
    else if (mangled && run(cplus_demangle_v3_callback, name, options, &text))
        (full ? buffer_append_text : shorten_cpp)(out, buffer_text(&text));
    else if (!full && !mangled && strpbrk(name, "<(") && !strchr(name, '.'))
        shorten_cpp(out, name); /* from DWARF, for a function without a symbol */
    else
        buffer_append_text(out, name);
}

void name_demangle(struct buffer *out, const char *name, bool full)
{
    AUTO_FREE char *bare = alloc_string(name);
    cut_additions(bare);
    if (!name_demangle_ocaml(out, bare, full) && !name_demangle_d(out, bare, full))
        append_demangled(out, bare, full);
    if (text_ends_with(name, PLT_SUFFIX) && !text_ends_with(bare, PLT_SUFFIX))
        buffer_append_text(out, PLT_SUFFIX);
}
