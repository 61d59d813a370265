/* What would be written over the screen, held back until we have left it. */
#include "cli/top/deferred_output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/support/messages.h"

#define KEPT_BYTES   4096
#define READ_BYTES   65536
#define KEPT_NOTICES 50
#define POLL_MS      50

static void defer_notice(struct notifier *notifier, const char *text)
{
    struct deferred_output *deferred = CONTAINER_OF(notifier, struct deferred_output, notifier);
    pthread_mutex_lock(&deferred->lock);
    if (deferred->notices.count < KEPT_NOTICES)
        VEC_PUSH(&deferred->notices, alloc_string(text));
    pthread_mutex_unlock(&deferred->lock);
}

static void read_once(struct deferred_output *deferred, int timeout_ms)
{
    struct buffer *output = &deferred->output;
    if (poll(&(struct pollfd){deferred->pipe[0], POLLIN, 0}, 1, timeout_ms) <= 0)
        return;
    ssize_t got = read(deferred->pipe[0], buffer_reserve(output, READ_BYTES), READ_BYTES);
    output->size += (size_t)MAX_OF(got, 0);
    if (output->size > KEPT_BYTES) {
        memmove(output->data, output->data + output->size - KEPT_BYTES, KEPT_BYTES);
        output->size = KEPT_BYTES;
        deferred->output_was_cut = true;
    }
}

/* A thread of its own, so that the command never waits for us to name a sample. */
static void *keep_reading(void *argument)
{
    struct deferred_output *deferred = argument;
    while (!deferred->stop)
        read_once(deferred, POLL_MS);
    read_once(deferred, 0);
    return NULL;
}

struct error *deferred_output_init(struct deferred_output *deferred)
{
    *deferred = (struct deferred_output){.notifier.notice = defer_notice,
                                         .nothing = open("/dev/null", O_RDONLY | O_CLOEXEC),
                                         .lock = PTHREAD_MUTEX_INITIALIZER};
    if (deferred->nothing < 0 || pipe2(deferred->pipe, O_CLOEXEC) != 0)
        return error_from_errno(errno, "cannot hold the command's output");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        deferred->streams[fd] = !isatty(fd)          ? fd
                                : fd == STDIN_FILENO ? deferred->nothing
                                                     : deferred->pipe[1];

    TRY(thread_start(&deferred->reader, keep_reading, deferred));
    deferred->started = true;
    return NULL;
}

void deferred_output_last_notice(struct deferred_output *deferred, struct buffer *out)
{
    pthread_mutex_lock(&deferred->lock);
    if (deferred->notices.count)
        text_append_printable(out, VEC_LAST(&deferred->notices),
                              strcspn(VEC_LAST(&deferred->notices), "\n"));
    pthread_mutex_unlock(&deferred->lock);
}

static void print_output(struct deferred_output *deferred)
{
    const char *text = deferred->output.data, *end = text + deferred->output.size;
    const char *first_break = memchr(text, '\n', deferred->output.size);
    if (deferred->output_was_cut) {
        message("the command's output ended with:");
        text = first_break ? first_break + 1 : text;
    }
    fwrite(text, 1, (size_t)(end - text), stdout);
    if (end[-1] != '\n')
        putchar('\n');
    fflush(stdout);
}

void deferred_output_release(struct deferred_output *deferred)
{
    if (!deferred->started)
        return;
    deferred->started = false;
    deferred->stop = true;
    pthread_join(deferred->reader, NULL);
    close(deferred->pipe[0]);
    close(deferred->pipe[1]);
    close(deferred->nothing);
    if (deferred->output.size)
        print_output(deferred);
    buffer_deinit(&deferred->output);
    VEC_FOREACH(notice, &deferred->notices) {
        message("%s", *notice);
        free(*notice);
    }
    VEC_FREE(&deferred->notices);
}
