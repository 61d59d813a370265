/* The command's own words, on standard error. */
#include "cli/support/messages.h"

#include <pthread.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t next_progress_ns; /* 0 between tasks */
static bool progress_shown;

static void erase_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

static void print_notice(struct notifier *self, const char *text)
{
    (void)self;
    AUTO_BUFFER struct buffer line = {0};
    buffer_append_text(&line, "microshot: ");
    for (const char *end; (end = strstr(text, "\n  ")); text = end + 1) {
        text_append_printable(&line, text, (size_t)(end - text));
        buffer_append_byte(&line, '\n');
    }
    text_append_printable(&line, text, strlen(text));
    buffer_append_byte(&line, '\n');

    pthread_mutex_lock(&lock);
    erase_progress();
    fwrite(line.data, 1, line.size, stderr);
    pthread_mutex_unlock(&lock);
}

static void print_progress(struct notifier *self, const char *task, size_t done, size_t total)
{
    (void)self;
    uint64_t now = units_now_ns();
    pthread_mutex_lock(&lock);
    if (done >= total) {
        erase_progress();
        next_progress_ns = 0;
    } else if (!next_progress_ns) {
        next_progress_ns = now + NS_PER_SECOND;
    } else if (now >= next_progress_ns) {
        next_progress_ns = now + 100 * NS_PER_MS;
        progress_shown = isatty(STDERR_FILENO);
        if (progress_shown)
            fprintf(stderr, "\rmicroshot: %s: %zu%%\033[K", task, done * 100 / total);
    }
    pthread_mutex_unlock(&lock);
}

struct notifier message_notifier = {print_notice, print_progress};

void message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    print_notice(NULL, text);
}

void message_error(struct error *error)
{
    message("%s%s%s", error->message, error->hint ? "\n  " : "", error->hint ? error->hint : "");
    error_free(error);
}

bool message_use_color(FILE *stream)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(no_color && *no_color) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}
