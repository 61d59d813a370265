/* What the program or its environment asks of the library. */
#include "sampler/library/settings.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "formats/ring/writer.h"

#define DEFAULT_PATH      "profile.mshot"
#define KNOWN_FLAGS       (MSHOT_START_PAUSED | MSHOT_NO_CRASH_CAPTURE | MSHOT_TIMERS_ONLY)
#define MAX_OPTIONS_BYTES 4096

/* A newer program may pass members that we do not know, if it leaves them at their default. */
static struct error *copy_options(struct mshot_options *copy, const struct mshot_options *options)
{
    *copy = (struct mshot_options){0};
    if (!options)
        return NULL;
    if (options->size < sizeof(options->size) || options->size > MAX_OPTIONS_BYTES)
        return error_new("the options' size must be sizeof(struct mshot_options)");
    memcpy(copy, options, MIN_OF(options->size, sizeof(*copy)));
    bool is_newer = copy->flags & ~(uint64_t)KNOWN_FLAGS;
    for (size_t i = sizeof(*copy); i < options->size; i++)
        is_newer |= ((const char *)options)[i] != 0;
    return is_newer ? error_new("the options need a newer libmicroshot than " MICROSHOT_VERSION)
                    : NULL;
}

/* The program may change its directory, and its children still write beside it. */
static char *absolute_pattern(const char *pattern)
{
    AUTO_FREE char *directory = pattern[0] == '/' ? NULL : getcwd(NULL, 0);
    struct buffer path = {0};
    for (const char *at = directory; at && *at; at++) {
        if (*at == '%')
            buffer_append_byte(&path, '%');
        buffer_append_byte(&path, *at);
    }
    buffer_format(&path, "%s%s", directory ? "/" : "", pattern);
    return buffer_take(&path);
}

struct error *settings_init(struct settings *settings, const struct mshot_options *options)
{
    *settings = (struct settings){0};
    struct mshot_options given;
    TRY(copy_options(&given, options));
    if (given.period && given.frequency_hz)
        return error_new("give a period or a frequency, not both");
    if (given.ring_bytes &&
        (given.ring_bytes < RING_MIN_CAPACITY || given.ring_bytes > RING_MAX_CAPACITY))
        return error_new("the ring must hold between %s and %s", units_size(RING_MIN_CAPACITY).text,
                         units_size(RING_MAX_CAPACITY).text);
    if (!given.period && !given.frequency_hz)
        given.frequency_hz = event_default_frequency(NULL);
    *settings = (struct settings){
        .path = absolute_pattern(given.path && *given.path ? given.path : DEFAULT_PATH),
        .request = {.events = given.event && *given.event ? alloc_string(given.event) : NULL,
                    .period = given.period,
                    .frequency_hz = given.frequency_hz,
                    .timers_only = given.flags & MSHOT_TIMERS_ONLY},
        .ring_bytes = given.ring_bytes,
        .flags = given.flags,
    };
    return NULL;
}

void settings_deinit(struct settings *settings)
{
    free(settings->path);
    free((char *)settings->request.events);
    *settings = (struct settings){0};
}

/* Returns whether there was a %p. */
static bool expand(const char *pattern, struct buffer *path)
{
    bool has_pid = false;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            buffer_format(path, "%d", (int)getpid());
            has_pid = true;
            at++;
        } else {
            buffer_append_byte(path, *at);
            at += at[0] == '%' && at[1] == '%';
        }
    }
    return has_pid;
}

bool settings_name_each_process(const struct settings *settings)
{
    AUTO_BUFFER struct buffer path = {0};
    return expand(settings->path, &path);
}

char *settings_expand_path(const char *pattern, bool is_child)
{
    struct buffer path = {0};
    if (!expand(pattern, &path) && is_child)
        buffer_format(&path, ".%d", (int)getpid());
    return buffer_take(&path);
}

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

bool settings_in_environment(void)
{
    return variable("MICROSHOT_OUT");
}

static struct error *read_number(const char *name, bool (*parse)(const char *, uint64_t *),
                                 const char *example, uint64_t *number)
{
    const char *value = variable(name);
    if (value && (!parse(value, number) || !*number))
        return error_new("%s is '%s', and must be something like %s", name, value, example);
    return NULL;
}

struct error *settings_read_environment(struct mshot_options *options)
{
    *options = (struct mshot_options){.size = sizeof(*options),
                                      .path = variable("MICROSHOT_OUT"),
                                      .event = variable("MICROSHOT_EVENT")};
    TRY(read_number("MICROSHOT_FREQUENCY", units_parse_count, "999", &options->frequency_hz));
    TRY(read_number("MICROSHOT_PERIOD", units_parse_count, "100000", &options->period));
    return read_number("MICROSHOT_RING", units_parse_size, "64K", &options->ring_bytes);
}
