/* Errors that carry their message to the top. A function returns NULL on success; whoever
 * receives an error frees it or passes it on. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#include "base/macros.h"

struct error {
    char *message; /* what failed and why, with no full stop */
    char *hint;    /* what to do about it, or NULL */
    int errnum;    /* the errno behind it, or 0 */
    bool usage;    /* the command line was wrong */
};

struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2) MUST_USE;
struct error *error_usage(const char *format, ...) PRINTF_LIKE(1, 2) MUST_USE;

/* The message ends in ": " and the text of `errnum`. */
struct error *error_from_errno(int errnum, const char *format, ...) PRINTF_LIKE(2, 3) MUST_USE;

/* Both return `error`, which may be NULL. One sets the hint; one puts "context: " in front. */
struct error *error_hint(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
struct error *error_wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Stores `error`, which may be NULL, in `*first`; or frees it, if there is one already. */
void error_keep_first(struct error **first, struct error *error);

void error_free(struct error *error);

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *tried_ = (call);                                                             \
        if (tried_)                                                                                \
            return tried_;                                                                         \
    } while (0)

#endif
