/* POST through libcurl. */
#include "cli/push/http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <string.h>

#include "base/units.h"

enum {
    CONNECT_SECONDS = 5,
    REQUEST_SECONDS = 30
};

#define CURL_FUNCTIONS(EACH)                                                                       \
    EACH(global_init);                                                                             \
    EACH(easy_init);                                                                               \
    EACH(easy_setopt);                                                                             \
    EACH(easy_perform);                                                                            \
    EACH(easy_getinfo);                                                                            \
    EACH(easy_strerror);                                                                           \
    EACH(easy_cleanup);                                                                            \
    EACH(slist_append);                                                                            \
    EACH(slist_free_all)

static struct {
#define DECLARE(name) __typeof__(curl_##name) *name
    CURL_FUNCTIONS(DECLARE);
} curl;

struct error *http_load(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library)
        library = dlopen("libcurl-gnutls.so.4", RTLD_NOW);
    bool complete = library;
#define LOAD(name)                                                                                 \
    complete = complete && (curl.name = (__typeof__(curl.name))dlsym(library, "curl_" #name))
    CURL_FUNCTIONS(LOAD);
    if (!complete || curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return error_hint(error_new("cannot push: libcurl is not installed"),
                          "on Debian: apt-get install libcurl4");
    return NULL;
}

static size_t keep_start(const char *bytes, size_t size, size_t count, void *untyped)
{
    struct http_response *response = untyped;
    size_t have = strlen(response->text);
    memcpy(response->text + have, bytes, MIN_OF(size * count, sizeof response->text - 1 - have));
    return size * count;
}

static int is_too_late(void *untyped, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return units_now_ns() >= *((const struct http_request *)untyped)->give_up_ns;
}

static void configure(CURL *handle, const struct http_request *request,
                      struct http_response *response)
{
    curl.easy_setopt(handle, CURLOPT_URL, request->url);
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "microshot/" MICROSHOT_VERSION);
    curl.easy_setopt(handle, CURLOPT_POSTFIELDS, request->body->data);
    curl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body->size);
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl.easy_setopt(handle, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_start);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, response);
    curl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, is_too_late);
    curl.easy_setopt(handle, CURLOPT_XFERINFODATA, request);
    curl.easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    if (request->user) {
        curl.easy_setopt(handle, CURLOPT_USERNAME, request->user);
        curl.easy_setopt(handle, CURLOPT_PASSWORD, request->password ? request->password : "");
    }
}

struct error *http_post(const struct http_request *request, struct http_response *response)
{
    *response = (struct http_response){0};
    CURL *handle = curl.easy_init();
    if (!handle)
        return error_new("libcurl did not start");
    struct curl_slist *headers = curl.slist_append(NULL, "Expect:");
    for (const char *const *header = request->headers; *header; header++)
        headers = curl.slist_append(headers, *header);
    configure(handle, request, response);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);

    CURLcode code = curl.easy_perform(handle);
    curl_off_t retry_after = 0;
    curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &response->status);
    curl.easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after);
    response->retry_after_ns = (uint64_t)MIN_OF(MAX_OF(retry_after, 0), 3600) * NS_PER_SECOND;
    curl.easy_cleanup(handle);
    curl.slist_free_all(headers);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return error_new("no answer in time");
    return code == CURLE_OK ? NULL : error_new("%s", curl.easy_strerror(code));
}
