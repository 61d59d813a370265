/* POST through libcurl, which is loaded at first use: with its thirty libraries it would otherwise
 * slow the start of every command. */
#ifndef CLI_PUSH_HTTP_H
#define CLI_PUSH_HTTP_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/error.h"

struct http_request {
    const char *url;
    const char *const *headers;  /* ends in NULL */
    const char *user, *password; /* or NULL */
    const struct buffer *body;
    const _Atomic uint64_t *give_up_ns; /* by units_now_ns(); another thread may bring it closer */
};

struct http_response {
    long status;
    uint64_t retry_after_ns;
    char text[200]; /* the start of the body */
};

/* Call it before any thread posts. */
struct error *http_load(void) MUST_USE;

/* An error means that no answer came. Redirections are not followed, so credentials stay put. */
struct error *http_post(const struct http_request *request,
                        struct http_response *response) MUST_USE;

#endif
