/* What would be written over the screen, held back until we have left it. */
#include "cli/top/held.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "cli/support/messages.h"

#define KEPT_BYTES   4096
#define READ_BYTES   65536
#define KEPT_NOTICES 50
#define POLL_MS      50

static void hold_notice(struct notifier *notifier, const char *text)
{
    struct held_output *held = CONTAINER_OF(notifier, struct held_output, notifier);
    pthread_mutex_lock(&held->lock);
    if (held->notices.count < KEPT_NOTICES)
        VEC_PUSH(&held->notices, alloc_string(text));
    pthread_mutex_unlock(&held->lock);
}

static void read_once(struct held_output *held, int timeout_ms)
{
    struct buffer *output = &held->output;
    if (poll(&(struct pollfd){held->pipe[0], POLLIN, 0}, 1, timeout_ms) <= 0)
        return;
    ssize_t got = read(held->pipe[0], buffer_reserve(output, READ_BYTES), READ_BYTES);
    output->size += (size_t)MAX_OF(got, 0);
    if (output->size > KEPT_BYTES) {
        memmove(output->data, output->data + output->size - KEPT_BYTES, KEPT_BYTES);
        output->size = KEPT_BYTES;
        held->output_was_cut = true;
    }
}

/* A thread of its own, so that the command never waits for us to name a sample. */
static void *keep_reading(void *argument)
{
    struct held_output *held = argument;
    while (!held->stop)
        read_once(held, POLL_MS);
    read_once(held, 0);
    return NULL;
}

struct error *held_output_init(struct held_output *held)
{
    *held = (struct held_output){.notifier.notice = hold_notice,
                                 .nothing = open("/dev/null", O_RDONLY | O_CLOEXEC),
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    if (held->nothing < 0 || pipe2(held->pipe, O_CLOEXEC) != 0)
        return error_from_errno(errno, "cannot hold the command's output");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        held->streams[fd] = !isatty(fd) ? fd : fd == STDIN_FILENO ? held->nothing : held->pipe[1];

    /* Signals are the recording's to take, so none may land on this thread. */
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &earlier);
    int failure = pthread_create(&held->reader, NULL, keep_reading, held);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    held->started = !failure;
    return failure ? error_from_errno(failure, "cannot start a thread") : NULL;
}

void held_output_last_notice(struct held_output *held, struct buffer *out)
{
    pthread_mutex_lock(&held->lock);
    if (held->notices.count)
        text_append_printable(out, VEC_LAST(&held->notices),
                              strcspn(VEC_LAST(&held->notices), "\n"));
    pthread_mutex_unlock(&held->lock);
}

static void print_output(struct held_output *held)
{
    const char *text = held->output.data, *end = text + held->output.size;
    const char *first_break = memchr(text, '\n', held->output.size);
    if (held->output_was_cut) {
        message("the command's output ended with:");
        text = first_break ? first_break + 1 : text;
    }
    fwrite(text, 1, (size_t)(end - text), stdout);
    if (end[-1] != '\n')
        putchar('\n');
    fflush(stdout);
}

void held_output_release(struct held_output *held)
{
    if (!held->started)
        return;
    held->started = false;
    held->stop = true;
    pthread_join(held->reader, NULL);
    close(held->pipe[0]);
    close(held->pipe[1]);
    close(held->nothing);
    if (held->output.size)
        print_output(held);
    buffer_deinit(&held->output);
    VEC_FOREACH(notice, &held->notices) {
        message("%s", *notice);
        free(*notice);
    }
    VEC_FREE(&held->notices);
}
