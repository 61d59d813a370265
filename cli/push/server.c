/* A Pyroscope server, through its /ingest API. */
#include "cli/push/server.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"

#define FIRST_WAIT_NS   (250 * NS_PER_MS)
#define LONGEST_WAIT_NS (30 * NS_PER_SECOND)
#define ALPHANUMERIC    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

const struct option_spec push_option_specs[] = {
    {0, "name", OPTION_TEXT, offsetof(struct push_options, name), "APP",
     "the application's name there: APP or APP{KEY=VALUE,…}"},
    {0, "label", OPTION_LIST, offsetof(struct push_options, labels), "KEY=VALUE",
     "a label; may be repeated"},
    {0, "tenant", OPTION_TEXT, offsetof(struct push_options, tenant), "ID",
     "sent as X-Scope-OrgID (default: $PYROSCOPE_TENANT_ID)"},
    {0},
};

static struct error *append_label(struct buffer *labels, const char *label)
{
    size_t key = strspn(label, ALPHANUMERIC "_.");
    if (!key || label[key] != '=' || !label[key + 1])
        return error_usage(
            "a label is KEY=VALUE, with letters, digits, _ and . in the key, not '%s'", label);
    /* The API has no way to quote them. */
    if (strpbrk(label, ",{}") || !text_is_printable(label, strlen(label)))
        return error_usage("a label's value cannot hold , { } or control characters: '%s'", label);
    buffer_format(labels, "%s%s", labels->size ? "," : "", label);
    return NULL;
}

static struct error *full_name(const struct push_options *options, struct buffer *name)
{
    if (!options->name)
        return error_usage("pushing needs the application's name: --name APP");
    size_t length = strspn(options->name, ALPHANUMERIC "_.-/");
    const char *rest = options->name + length;
    if (!length || (*rest && (*rest != '{' || !text_ends_with(rest, "}"))))
        return error_usage(
            "--name is APP or APP{KEY=VALUE,…}, with letters, digits and _ . - / in APP, not '%s'",
            options->name);

    AUTO_BUFFER struct buffer labels = {0};
    AUTO_FREE char *braced = *rest ? alloc_copy(rest + 1, strlen(rest) - 2) : alloc_string("");
    char *position;
    for (char *label = strtok_r(braced, ",", &position); label;
         label = strtok_r(NULL, ",", &position))
        TRY(append_label(&labels, label + strspn(label, " ")));
    for (size_t i = 0; i < options->labels.count; i++)
        TRY(append_label(&labels, options->labels.items[i]));
    buffer_format(name, labels.size ? "%.*s{%s}" : "%.*s%s", (int)length, options->name,
                  buffer_text(&labels));
    return NULL;
}

static struct error *set_endpoint(struct server *server, const char *url, const char *name)
{
    const char *host = strstr(url, "://");
    if ((strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0) || !host[3] ||
        strpbrk(url, "?# ") || !text_is_printable(url, strlen(url)))
        return error_usage("the server's URL is like http://localhost:4040, with no query");
    host += 3;
    const char *at = memrchr(host, '@', strcspn(host, "/"));
    server->shown = alloc_format("%.*s%s", (int)(host - url), url, at ? at + 1 : host);

    struct buffer endpoint = {0};
    buffer_append_text(&endpoint, url);
    while (endpoint.data[endpoint.size - 1] == '/')
        endpoint.size--;
    buffer_append_text(
        &endpoint, text_ends_with(buffer_text(&endpoint), "/ingest") ? "?name=" : "/ingest?name=");
    for (; *name; name++)
        buffer_format(&endpoint, strchr(ALPHANUMERIC "_.-", *name) ? "%c" : "%%%02X",
                      (unsigned char)*name);
    server->endpoint = buffer_take(&endpoint);
    return NULL;
}

static const char *setting(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

/* A secret read from a file often ends in a line break; one within would begin another header. */
static struct error *make_header(const char *lead, const char *value, const char *origin,
                                 char ***next)
{
    size_t length = value ? strlen(value) : 0;
    while (length && isspace((unsigned char)value[length - 1]))
        length--;
    if (!text_is_printable(value, length))
        return error_usage("%s holds a line break or another control character", origin);
    if (length)
        *(*next)++ = alloc_format("%s%.*s", lead, (int)length, value);
    return NULL;
}

struct error *server_init(struct server *server, const struct push_options *options)
{
    *server = (struct server){.user = setting("PYROSCOPE_BASIC_AUTH_USER"),
                              .password = setting("PYROSCOPE_BASIC_AUTH_PASSWORD")};
    AUTO_BUFFER struct buffer name = {0};
    TRY(full_name(options, &name));
    TRY(set_endpoint(server, options->url, buffer_text(&name)));

    const char *token = setting("PYROSCOPE_AUTH_TOKEN");
    if (token && server->user)
        return error_usage("set PYROSCOPE_AUTH_TOKEN or PYROSCOPE_BASIC_AUTH_USER, not both");
    if (server->password && !server->user)
        return error_usage("PYROSCOPE_BASIC_AUTH_PASSWORD needs PYROSCOPE_BASIC_AUTH_USER");
    char **next = server->headers;
    *next++ = alloc_string("Content-Type: application/octet-stream");
    TRY(make_header(
        "X-Scope-OrgID: ", options->tenant ? options->tenant : setting("PYROSCOPE_TENANT_ID"),
        "the tenant", &next));
    TRY(make_header("Authorization: Bearer ", token, "PYROSCOPE_AUTH_TOKEN", &next));
    return http_load();
}

void server_deinit(struct server *server)
{
    for (size_t i = 0; i < COUNT_OF(server->headers); i++)
        free(server->headers[i]);
    free(server->endpoint);
    free(server->shown);
}

static struct error *refusal(struct http_response *response, bool *permanent)
{
    long status = response->status;
    if (status / 100 == 2)
        return NULL;
    *permanent = status < 500 && status != 408 && status != 429;
    response->text[strcspn(response->text, "\r\n")] = '\0';
    struct error *error =
        error_new("it answered %ld%s%s", status, response->text[0] ? ": " : "", response->text);
    if (status == 401 || status == 403)
        return error_hint(
            error,
            "check --tenant, and PYROSCOPE_AUTH_TOKEN or PYROSCOPE_BASIC_AUTH_USER and _PASSWORD");
    return status == 404 || status / 100 == 3
               ? error_hint(error, "give the URL at which the server has /ingest")
               : error;
}

/* Pyroscope answers 422 to what is past a limit, and some versions 400. */
static struct error *explain(struct error *error, long status, const struct upload *upload,
                             struct backoff *backoff)
{
    uint64_t time_ns = upload->unix_span.from_ns, now = units_unix_ns();
    backoff->was_too_much = status == 429;
    if (backoff->was_too_much)
        return error_hint(error,
                          "this request of %s was more than it takes just now; its limits are "
                          "-distributor.ingestion-rate-limit-mb and ingestion-burst-size-mb",
                          units_size(upload->part.plain_bytes).text);
    if (status != 400 && status != 422)
        return error;
    backoff->was_too_old = time_ns + SERVER_OLDEST_NS < now;
    if (!backoff->was_too_old && time_ns <= now + SERVER_NEWEST_NS)
        return error;
    return error_hint(
        error,
        "these samples are from %s, and by default Pyroscope refuses any that are %s\n"
        "  microshot push --date-now sends them as if they had just been taken; or "
        "raise the server's -validation.reject-%s-than",
        units_date(time_ns).text,
        backoff->was_too_old ? "over an hour old" : "over ten minutes ahead",
        backoff->was_too_old ? "older" : "newer");
}

struct error *server_send(const struct server *server, const struct upload *upload,
                          const _Atomic uint64_t *give_up_ns, struct backoff *backoff)
{
    uint64_t from = upload->unix_span.from_ns / NS_PER_SECOND,
             until = MAX_OF(upload->unix_span.to_ns / NS_PER_SECOND, from + 1);
    AUTO_FREE char *url =
        alloc_format("%s&from=%" PRIu64 "&until=%" PRIu64 "&format=pprof&spyName=microshot",
                     server->endpoint, from, until);
    struct http_request request = {url,
                                   (const char *const *)server->headers,
                                   server->user,
                                   server->password,
                                   &upload->part.file,
                                   give_up_ns};
    struct http_response response;
    backoff->permanent = backoff->was_too_old = backoff->was_too_much = false;
    struct error *error =
        error_hint(http_post(&request, &response), "check the URL, and that the server is up");
    if (!error)
        error = explain(refusal(&response, &backoff->permanent), response.status, upload, backoff);
    if (!error) {
        *backoff = (struct backoff){.wait_ns = upload->part.plain_bytes * NS_PER_SECOND /
                                               SERVER_BYTES_PER_SECOND};
        return NULL;
    }
    /* Up to a quarter more at random, so that a fleet does not come back all at once. */
    uint64_t wait = MIN_OF(FIRST_WAIT_NS << MIN_OF(backoff->failures, 16), LONGEST_WAIT_NS);
    backoff->wait_ns = MAX_OF(wait + hash_u64(units_now_ns()) % (wait / 4),
                              MIN_OF(response.retry_after_ns, LONGEST_WAIT_NS));
    backoff->failures++;
    return error_wrap(error, "cannot push to %s", server->shown);
}
