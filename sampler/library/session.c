/* The recording of this process from its beginning to its end. */
#include "sampler/library/session.h"

#include <sys/prctl.h>
#include <sys/single_threaded.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "kernel-shim/linux/signal/actions.h"
#include "kernel-shim/linux/signal/masks.h"
#include "sampler/library/handler/crash.h"
#include "sampler/library/handler/memory.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/handler/sample.h"
#include "sampler/library/program.h"
#include "sampler/library/settings.h"
#include "sampler/library/threads.h"
#include "sampler/library/writer_thread.h"
#include "sampler/live/procfs.h"

#define SNAPSHOT_NS       (60 * NS_PER_SECOND)
#define FIRST_CONSTRUCTOR 101 /* lower priorities are reserved */

static struct {
    pthread_mutex_t lock; /* of starting and stopping; no handler takes it */
    bool is_own;          /* there is a writer thread */
    bool from_environment;
    struct settings settings;
    struct signal_plan plan;
} session = {.lock = PTHREAD_MUTEX_INITIALIZER};

static THREAD_LOCAL signal_bits mask_before_fork;

/* A thread that was cancelled with the lock would hang the program's exit. */
static int lock_session(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&session.lock);
    return cancel_state;
}

static void unlock_session(const int *cancel_state)
{
    pthread_mutex_unlock(&session.lock);
    pthread_setcancelstate(*cancel_state, NULL);
}

#define LOCK_SESSION CLEANUP(unlock_session) __attribute__((unused)) int locked_ = lock_session()

/* Nobody called us, so there is no other way to tell. */
static void complain(struct error *error)
{
    if (!error)
        return;
    dprintf(STDERR_FILENO, "microshot: %s\n", error->message);
    error_free(error);
}

static void set_recording(bool recording)
{
    __atomic_store_n(&this_process.recording, recording, __ATOMIC_SEQ_CST);
}

static void note_identity(void)
{
    char name[THREAD_NAME_BYTES] = "";
    this_process.pid = getpid();
    this_process.identity = channel_identify(this_process.channel);
    if (gettid() == getpid() || !procfs_thread_name(getpid(), getpid(), name))
        prctl(PR_GET_NAME, name);
    memcpy(this_process.name, name, QUEUE_NAME_BYTES - 1);
    actions_begin();
}

static struct error *install(const struct trigger_plan *plan, bool captures_crashes)
{
    if (!walker_prepare())
        return error_from_errno(ENOMEM, "cannot keep unwind rules");
    static struct memory_range channel_range;
    memory_note(&channel_range, this_process.channel, sizeof(struct channel));
    program_examine();
    note_identity();
    this_process.plan = *plan;
    this_process.captures_crashes = captures_crashes;
    actions_share(SAMPLE_SIGNAL, sample_handler);
    crash_install();
    masks_begin();
    return NULL;
}

/* The numbers of modules stay, since threads remember them. */
static void empty_private_channel(struct channel *channel)
{
    memset(channel->queue.states, 0, sizeof(channel->queue.states));
    channel->queue.lost = channel->queue.throttlings = 0;
    channel->queue.unsampled_threads = channel->queue.lost_modules = 0;
    channel->queue.gaps = (struct queue_gaps){0};
    channel->answers = channel->requests;
    channel->wants_copy = false;
}

static struct error *start_writer(bool is_child)
{
    empty_private_channel(this_process.channel);
    AUTO_FREE char *path = settings_expand_path(session.settings.path, is_child);
    set_recording(true);
    struct error *error = writer_thread_start(&(struct writer_thread_job){
        .channel = this_process.channel,
        .plan = &session.plan,
        .path = path,
        .ring_bytes = session.settings.ring_bytes,
        .lazily = is_child,
    });
    session.is_own = !error;
    if (error) {
        set_recording(false);
        threads_disarm_all();
        return error;
    }
    threads_enrol_self();
    threads_arm_all();
    return NULL;
}

static struct error *coded(int errnum, struct error *error)
{
    error->errnum = errnum;
    return error;
}

struct error *session_start(const struct mshot_options *options)
{
    LOCK_SESSION;
    if (process_is_recording())
        return coded(EALREADY, error_new("this process is already being recorded"));
    settings_deinit(&session.settings);
    signal_plan_deinit(&session.plan);
    TRY(settings_init(&session.settings, options));
    TRY(signal_plan_init(&session.plan, &session.settings.request));
    if (!this_process.channel)
        TRY(channel_create(&this_process.channel, NULL));
    TRY(install(&session.plan.triggers, !(session.settings.flags & MSHOT_NO_CRASH_CAPTURE)));
    this_process.paused = session.settings.flags & MSHOT_START_PAUSED;
    session.from_environment = false;
    return start_writer(false);
}

struct error *session_stop(void)
{
    LOCK_SESSION;
    if (!session.is_own || !process_is_ours())
        return coded(ESRCH, error_new(process_is_recording()
                                          ? "this recording is not the process's own to stop"
                                          : "this process is not being recorded"));
    crash_settle();
    set_recording(false);
    threads_disarm_all();
    session.is_own = false;
    return writer_thread_stop();
}

/* The process writes the file itself, so a recorder lends it no privileges. */
struct error *session_snapshot(const char *path)
{
    LOCK_SESSION;
    if (!path || !*path)
        return coded(EINVAL, error_new("a snapshot needs a path"));
    if (!process_is_ours())
        return coded(ESRCH, error_new("this process is not being recorded"));
    AUTO_FREE char *expanded = settings_expand_path(path, false);
    AUTO_OUTPUT_FILE struct output_file file = {0};
    TRY(output_file_open(&file, expanded, 0600));
    struct ring_copy *copy = channel_fetch_copy(this_process.channel, SNAPSHOT_NS);
    if (!copy)
        return coded(
            EIO,
            error_new(
                "cannot write %s: the recording has failed or ended, or its recorder is stopped",
                expanded));
    fwrite(copy->bytes, 1, copy->size, file.stream);
    channel_release_copy(copy);
    return output_file_commit(&file);
}

/* A signal makes the kernel begin a fork again, so one that outlasts the period would never end. */
static void before_fork(void)
{
    if (process_is_recording())
        mask_before_fork = system_change_mask(SIG_BLOCK, SIGNAL_BIT(SAMPLE_SIGNAL));
    else
        mask_before_fork = ALL_SIGNALS;
}

static void after_fork(void)
{
    if (!(mask_before_fork & SIGNAL_BIT(SAMPLE_SIGNAL)))
        system_change_mask(SIG_UNBLOCK, SIGNAL_BIT(SAMPLE_SIGNAL));
}

static void continue_in_child(void)
{
    bool was_recording = process_is_recording(), was_own = session.is_own;
    session.is_own = false;
    threads_forget_parent();
    note_identity();
    if (was_recording && this_process.channel->is_shared) {
        threads_enrol_self();
        return;
    }
    set_recording(false);
    if (!was_recording || !was_own)
        return;
    if (session.from_environment)
        complain(start_writer(true));
    else if (settings_name_each_process(&session.settings))
        error_free(start_writer(true));
}

static void after_fork_in_child(void)
{
    KEEP_ERRNO;
    pthread_mutex_init(&session.lock, NULL);
    if (this_process.channel)
        continue_in_child();
    after_fork();
}

static void join_recorder(const char *address)
{
    struct channel *channel = channel_join(address);
    if (!channel)
        return;
    this_process.channel = channel;
    struct error *error = install(&channel->plan, true);
    if (!error) {
        set_recording(true);
        process_tell_exec(QUEUE_EXEC_ENDED, NULL, 0);
        threads_enrol_after_exec();
    }
    error_free(error);
}

static struct error *start_from_environment(void)
{
    struct mshot_options options;
    TRY(settings_read_environment(&options));
    TRY(session_start(&options));
    session.from_environment = true;
    return NULL;
}

static void stop_own(void)
{
    if (!session.is_own || !process_is_ours())
        return;
    struct error *error = session_stop();
    if (session.from_environment)
        complain(error);
    else
        error_free(error);
}

void session_flush_before_exec(void)
{
    if (session.is_own && process_is_ours())
        writer_thread_flush_before_exec();
}

void session_end_without_locks(void)
{
    if (!process_is_ours())
        return;
    crash_settle();
    threads_disarm_all();
    if (session.is_own) {
        writer_thread_stop_without_locks();
        return;
    }
    if (!__libc_single_threaded)
        threads_count_strangers();
    process_tell_end();
}

/* The program may call exit() from a handler that interrupted anything, so take no lock here. */
static void at_exit(int status, void *unused)
{
    (void)status;
    (void)unused;
    if (!process_is_ours())
        return;
    KEEP_ERRNO;
    session_end_without_locks();
    if (session.is_own && session.from_environment)
        complain(writer_thread_take_error());
}

void session_load(void)
{
    static bool loaded;
    if (__atomic_exchange_n(&loaded, true, __ATOMIC_ACQ_REL) || program_has_own_copy())
        return;
    KEEP_ERRNO;
    threads_prepare(stop_own);
    /* An allocator registers at its first use, and must be ready in a child before we are. */
    void *volatile first_use = alloc_bytes(1);
    free(first_use);
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
    /* Unlike a destructor or atexit(), this runs after the destructors of other libraries. */
    on_exit(at_exit, NULL);

    const char *address = secure_getenv(CHANNEL_VARIABLE);
    if (address)
        join_recorder(address);
    else if (settings_in_environment())
        complain(start_from_environment());
}

/* Linked statically, it would otherwise come after the program's own constructors. */
__attribute__((constructor(FIRST_CONSTRUCTOR))) static void load_early(void)
{
    session_load();
}
