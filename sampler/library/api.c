/* The public functions of libmicroshot. */
#include "microshot.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/session.h"

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t last_error_key;

static void create_key(void)
{
    pthread_key_create(&last_error_key, free);
}

static char *last_error(void)
{
    pthread_once(&key_once, create_key);
    return pthread_getspecific(last_error_key);
}

/* An error with no errno behind it is about what the caller asked for. A hint is left out, since
 * it speaks of the command's options. */
static int outcome(struct error *error)
{
    if (!error)
        return 0;
    free(last_error());
    pthread_setspecific(last_error_key, alloc_string(error->message));
    int errnum = error->errnum ? error->errnum : EINVAL;
    error_free(error);
    return -errnum;
}

int mshot_start(const struct mshot_options *options)
{
    KEEP_ERRNO;
    session_load();
    return outcome(session_start(options));
}

int mshot_stop(void)
{
    KEEP_ERRNO;
    return outcome(session_stop());
}

void mshot_pause(void)
{
    __atomic_store_n(&this_process.paused, true, __ATOMIC_RELAXED);
}

void mshot_resume(void)
{
    __atomic_store_n(&this_process.paused, false, __ATOMIC_RELAXED);
}

void mshot_mark(const char *label)
{
    KEEP_ERRNO;
    if (process_is_recording())
        process_tell(QUEUE_MARK, label);
}

int mshot_snapshot(const char *path)
{
    KEEP_ERRNO;
    return outcome(session_snapshot(path));
}

const char *mshot_last_error(void)
{
    const char *text = last_error();
    return text ? text : "";
}
