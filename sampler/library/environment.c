/* The environment that the next program gets. */
#include "sampler/library/environment.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel-shim/linux/signal/system.h"

#define PRELOAD    "LD_PRELOAD="
#define ASAN       "ASAN_OPTIONS="
#define SEPARATORS " :"

static const char *own_path;

/* Another library's constructor may start a program before ours has run. */
__attribute__((constructor)) static void prepare(void)
{
    if (own_path)
        return;
    KEEP_ERRNO;
    Dl_info library;
    own_path = dladdr(&own_path, &library) ? library.dli_fname : "";
    executable_note_own_loader();
}

/* The loader has searched for a name that has no slash. */
static bool is_ours(const char *name, size_t length)
{
    const char *own = memchr(name, '/', length) ? own_path : text_base_name(own_path);
    return length && strlen(own) == length && memcmp(name, own, length) == 0;
}

static bool lists_us(const char *libraries)
{
    while (*libraries) {
        size_t length = strcspn(libraries, SEPARATORS);
        if (is_ours(libraries, length))
            return true;
        libraries += length + (libraries[length] != '\0');
    }
    return false;
}

void environment_leave_us_out(const char *libraries, char *result)
{
    char *end = result;
    while (*libraries) {
        size_t length = strcspn(libraries, SEPARATORS);
        size_t with_separator = length + (libraries[length] != '\0');
        if (!is_ours(libraries, length))
            end = mempcpy(end, libraries, with_separator);
        else if (length == with_separator && end > result)
            end--;
        libraries += with_separator;
    }
    *end = '\0';
}

/* The value of an LD_PRELOAD that has our library, or NULL. */
static const char *our_preload(char *const given[])
{
    prepare();
    for (; given && *given; given++)
        if (text_starts_with(*given, PRELOAD) && lists_us(*given + strlen(PRELOAD)))
            return *given + strlen(PRELOAD);
    return NULL;
}

bool environment_preloads_us(char *const given[])
{
    return our_preload(given);
}

struct environment_change environment_plan(char *const given[], struct executable program)
{
    struct environment_change change = {.given = given, .obstacle = program.obstacle};
    const char *libraries = our_preload(given);
    if (!libraries || program.is_missing)
        return change;
    /* The process may have changed its root, its mounts, its folder or its user. */
    if (!change.obstacle && access(own_path, R_OK) != 0)
        change.obstacle = EXECUTABLE_LIBRARY_OUT_OF_REACH;
    change.adds_asan_option =
        !change.obstacle && (program.loads_asan || executable_names_asan(libraries));
    change.leaves_us_out = change.obstacle && !executable_passes_library_on(change.obstacle, given);
    if (!change.leaves_us_out && !change.adds_asan_option)
        return change;
    change.bytes = 2 * sizeof(*given);
    for (; *given; given++) {
        change.bytes += sizeof(*given);
        if (text_starts_with(*given, PRELOAD) || text_starts_with(*given, ASAN))
            change.bytes += strlen(*given) + sizeof(":" EXECUTABLE_ASAN_OPTION);
    }
    return change;
}

/* Each returns the variable as it is to be, for which it may use `text`; or NULL to drop it. */
static char *without_us(char *variable, char *text)
{
    if (!text_starts_with(variable, PRELOAD) || !lists_us(variable + strlen(PRELOAD)))
        return variable;
    char *value = stpcpy(text, PRELOAD);
    environment_leave_us_out(variable + strlen(PRELOAD), value);
    return *value ? text : NULL;
}

static char *with_asan_option(char *variable, char *text)
{
    if (!text_starts_with(variable, ASAN) || text_ends_with(variable, EXECUTABLE_ASAN_OPTION))
        return variable;
    stpcpy(stpcpy(text, variable), ":" EXECUTABLE_ASAN_OPTION);
    return text;
}

char *const *environment_apply(const struct environment_change *change, void *room)
{
    if (!change->bytes)
        return change->given;
    size_t count = 0;
    while (change->given[count])
        count++;
    char **next = room, *text = (char *)(next + count + 2);
    bool has_asan_options = false;
    for (size_t i = 0; i < count; i++) {
        char *variable = change->given[i];
        has_asan_options |= text_starts_with(variable, ASAN);
        variable =
            change->leaves_us_out ? without_us(variable, text) : with_asan_option(variable, text);
        if (variable == text)
            text += strlen(text) + 1;
        if (variable)
            *next++ = variable;
    }
    if (change->adds_asan_option && !has_asan_options)
        *next++ = (char *)ASAN EXECUTABLE_ASAN_OPTION;
    *next = NULL;
    return room;
}
