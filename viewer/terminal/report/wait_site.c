/* Finds where a waiting stack leaves the program for the system. */
#include "viewer/terminal/report/wait_site.h"

#include <string.h>

#include "base/text.h"

bool line_is_in_standard_library(const struct profile_line *line)
{
    return line->file &&
           (strstr(line->file, "/include/c++/") || text_starts_with(line->file, "/rustc/"));
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

/* Names tell where there are no lines, and lines where a header's function was inlined. */
static bool is_the_system_s(const struct profile *profile, const struct profile_line *line)
{
    static const char *const libraries[] = {"libc.so", "libc-2.",      "libpthread", "librt.so",
                                            "ld-",     "libc++",       "libstdc++",  "libgomp",
                                            "libomp",  "libmicroshot", NULL};
    static const char *const names[] = {"std::", "__gthread_", NULL};
    const struct profile_function *function = &profile->functions.items[line->function];
    const char *path = profile->modules.items[function->module].description.path;
    return (function->module && starts_with_any(text_base_name(path), libraries)) ||
           starts_with_any(function->name, names) || line_is_in_standard_library(line) ||
           (line->file && text_starts_with(line->file, "/usr/include/") &&
            strstr(line->file, "/bits/"));
}

struct wait_site wait_site_of(const struct profile *profile, const struct profile_view *view,
                              uint32_t stack)
{
    const struct profile_line *in_kernel = NULL, *innermost = NULL, *callee = NULL;
    for (; stack; stack = profile->stacks.items[stack].parent) {
        uint32_t count;
        const struct profile_line *line =
            frames_shown_lines(profile, view, profile->stacks.items[stack].location, &count);
        for (; count--; line++) {
            const struct profile_function *function = &profile->functions.items[line->function];
            if (function->kind == FUNCTION_KERNEL && !in_kernel)
                in_kernel = line;
            if (function->kind == FUNCTION_KERNEL ||
                (function->kind == FUNCTION_MARKER && !function->unnamed))
                continue;
            if (!is_the_system_s(profile, line))
                return (struct wait_site){line, callee};
            callee = line;
            innermost = innermost ? innermost : line;
        }
    }
    return (struct wait_site){.callee = innermost ? innermost : in_kernel};
}
