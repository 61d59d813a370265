/* A Pyroscope server: its address, our name there, the credentials, and one request. */
#ifndef CLI_PUSH_SERVER_H
#define CLI_PUSH_SERVER_H

#include "cli/push/http.h"
#include "cli/push/upload.h"
#include "cli/support/options.h"

struct push_options {
    const char *url, *name, *tenant;
    struct option_list labels;
};

/* All but the URL, whose option differs between `push` and `record`. */
extern const struct option_spec push_option_specs[];

#define PUSH_CREDENTIALS_HELP                                                                      \
    "Credentials come from PYROSCOPE_AUTH_TOKEN, or from PYROSCOPE_BASIC_AUTH_USER and\n"          \
    "PYROSCOPE_BASIC_AUTH_PASSWORD."

struct server {
    char *shown;    /* its URL without a password, for messages */
    char *endpoint; /* up to and with the name */
    char *headers[4];
    const char *user, *password;
};

/* How long to wait before the next request. After a success, that keeps to the server's rate. After
 * a failure it is twice as long each time, up to half a minute. */
struct backoff {
    unsigned failures;
    bool permanent;    /* the last failure was a refusal that another try would only repeat */
    bool was_too_old;  /* and the profile's age explains it */
    bool was_too_much; /* the last answer was 429 */
    uint64_t wait_ns;
};

/* Checks everything that can be checked without the network. Needs server_deinit() either way. */
struct error *server_init(struct server *server, const struct push_options *options) MUST_USE;
void server_deinit(struct server *server);

/* Makes one request, and updates `backoff`. */
struct error *server_send(const struct server *server, const struct upload *upload,
                          const _Atomic uint64_t *give_up_ns, struct backoff *backoff) MUST_USE;

#endif
