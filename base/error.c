/* Errors that carry their message to the top. */
#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

static struct error *error_take(char *message)
{
    struct error *error = ALLOC(struct error);
    error->message = message;
    return error;
}

struct error *error_new(const char *format, ...)
{
    return error_take(ALLOC_FORMATTED(format));
}

struct error *error_usage(const char *format, ...)
{
    struct error *error = error_take(ALLOC_FORMATTED(format));
    error->usage = true;
    return error;
}

struct error *error_from_errno(int errnum, const char *format, ...)
{
    AUTO_FREE char *what = ALLOC_FORMATTED(format);
    /* strerror() allocates to translate, which the library must not do inside a crashed program. */
    const char *cause = strerrordesc_np(errnum);
    struct error *error = error_take(alloc_format("%s: %s", what, cause ? cause : "unknown error"));
    error->errnum = errnum;
    if (errnum == EMFILE)
        error_hint(error, "raise the limit on open files (ulimit -n)");
    return error;
}

struct error *error_hint(struct error *error, const char *format, ...)
{
    if (error) {
        char *hint = ALLOC_FORMATTED(format); /* which may quote the old one */
        free(error->hint);
        error->hint = hint;
    }
    return error;
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
    if (error) {
        AUTO_FREE char *context = ALLOC_FORMATTED(format);
        AUTO_FREE char *cause = error->message;
        error->message = alloc_format("%s: %s", context, cause);
    }
    return error;
}

void error_keep_first(struct error **first, struct error *error)
{
    if (*first)
        error_free(error);
    else
        *first = error;
}

void error_free(struct error *error)
{
    if (!error)
        return;
    free(error->message);
    free(error->hint);
    free(error);
}
