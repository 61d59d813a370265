/* The names of functions and modules as other profilers write them. */
#include "formats/import/names.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum {
    RUST_HASH_BYTES = sizeof "::h0123456789abcdef" - 1
};

/* A C++ demangler takes one of Rust's older names apart at its lengths, and leaves its escapes and
 * its hash: _$LT$a..B$GT$::f::h0123456789abcdef. */
static bool is_half_demangled_rust(const char *text, size_t length)
{
    if (length <= RUST_HASH_BYTES || memcmp(text + length - RUST_HASH_BYTES, "::h", 3) != 0)
        return false;
    for (size_t i = 0; i < length; i++) {
        bool in_hash = i >= length - RUST_HASH_BYTES + 3;
        unsigned char byte = (unsigned char)text[i];
        if (in_hash ? !isxdigit(byte) : !isalnum(byte) && !strchr("_$.:", byte))
            return false;
    }
    return true;
}

static void mangle_again(struct buffer *out, const char *text, const char *end)
{
    buffer_append_text(out, "_ZN");
    for (const char *colons; text < end; text = colons ? colons + 2 : end) {
        colons = memmem(text, (size_t)(end - text), "::", 2);
        int length = (int)((colons ? colons : end) - text);
        buffer_format(out, "%d%.*s", length, length, text);
    }
    buffer_append_byte(out, 'E');
}

const char *import_name(struct profile *profile, name_demangler *demangle, const char *text,
                        size_t length)
{
    AUTO_BUFFER struct buffer mangled = {0}, plain = {0};
    if (demangle && is_half_demangled_rust(text, length))
        mangle_again(&mangled, text, text + length);
    else if (demangle && length > 2 && text[0] == '_' && (text[1] == 'Z' || text[1] == 'R'))
        buffer_append(&mangled, text, length);
    if (mangled.size && !memchr(text, '\0', length))
        demangle(&plain, buffer_text(&mangled), profile->full_names);
    bool has_changed = plain.size && strcmp(buffer_text(&plain), mangled.data) != 0;
    return has_changed ? profile_name(profile, plain.data, plain.size)
                       : profile_name(profile, text, length);
}

enum mshot_module_kind import_module_kind(const char *path)
{
    const char *name = text_base_name(path);
    if (strcmp(path, "[vdso]") == 0)
        return MSHOT_MODULE_VDSO;
    if (text_starts_with(path, "[kernel") || text_starts_with(name, "vmlinux") ||
        text_ends_with(name, ".ko") || strstr(name, ".ko."))
        return MSHOT_MODULE_KERNEL;
    if (text_starts_with(name, "jitted-") || text_starts_with(path, "[jit") ||
        (text_starts_with(name, "perf-") && text_ends_with(name, ".map")))
        return MSHOT_MODULE_JIT;
    return strstr(name, ".so") ? MSHOT_MODULE_LIBRARY : MSHOT_MODULE_PROGRAM;
}
