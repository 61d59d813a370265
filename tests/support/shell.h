/* Running the command and other programs from a test. Each test is a process of its own. */
#ifndef TESTS_SUPPORT_SHELL_H
#define TESTS_SUPPORT_SHELL_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include <criterion/criterion.h>

#include "base/macros.h"
#include "tests/support/require.h"

/* The strings live until the test ends. */
struct ran {
    int status; /* 128+N after signal N */
    const char *out, *err;
};

/* The test's own empty folder, open to every user. The first call makes it and enters it; it is
 * removed when the test ends, and what its lines of shell left running is killed. */
const char *scratch(void);

/* Runs a line of bash (with pipefail) in scratch(). The test fails if it takes 120 s, or
 * $COMMAND_SECONDS. `microshot` is on the PATH, $SOURCE and $BUILD name those folders, and the
 * build-ID cache is the test's own. */
struct ran shell(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same; fails the test unless the line exits with 0. Returns its standard output. */
const char *shell_ok(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same, for a line that prints one number. */
double shell_number(const char *format, ...) PRINTF_LIKE(1, 2);

/* Like shell(), but never as root: root becomes nobody, with a copy of the build that it can run.
 */
struct ran shell_unprivileged(const char *format, ...) PRINTF_LIKE(1, 2);

/* Writes a file in scratch(). */
void write_file(const char *name, const void *bytes, size_t size);
void write_text(const char *name, const char *text);

/* The sum of the counts of the folded lines that contain `part`; "" gives the total. */
double folded_count(const char *folded, const char *part);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *text_ = (text), *part_ = (part);                                               \
        cr_assert(strstr(text_, part_), "'%s' is not in:\n%s", part_, text_);                      \
    } while (0)
#define assert_lacks(text, part)                                                                   \
    do {                                                                                           \
        const char *text_ = (text), *part_ = (part);                                               \
        cr_assert(!strstr(text_, part_), "'%s' is in:\n%s", part_, text_);                         \
    } while (0)

#endif
