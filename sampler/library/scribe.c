/* The thread that writes the ring when there is no recorder. */
#include "sampler/library/scribe.h"

#include <fcntl.h>
#include <sched.h>
#include <setjmp.h>
#include <sys/file.h>
#include <sys/prctl.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/heap.h"
#include "sampler/library/threads.h"
#include "sampler/signal/collector.h"

#define SCAN_INTERVAL_NS  (50 * NS_PER_MS)
#define HASTY_CLOSING_NS  (10 * NS_PER_SECOND)
#define FLUSHING_NS       (2 * NS_PER_SECOND)
#define STACK_BYTES       (512 << 10)
#define MAX_COMMAND_BYTES (1 << 20)

/* Compressing a block takes many times its size in the program's memory. */
#define BLOCK_BYTES (128 << 10)

enum scribe_state {
    SCRIBE_STARTING,
    SCRIBE_RUNNING,
    SCRIBE_DONE,
};

static struct scribe {
    struct scribe_job job;
    pthread_t thread;
    uint32_t state;
    bool is_stopping, exec_is_near, gave_up;
    jmp_buf way_out;
    struct error *error;
    struct collector collector;
    int lock; /* on the file, which tells other processes that it is in use */
    uint64_t zero_unix_ns, zero_cpu_ns;
} scribe;

static THREAD_LOCAL bool is_scribe;

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* A default container allows the first, and an old kernel has only the second. */
static void leave_programs_descriptors(void)
{
    if (syscall(SYS_close_range, 0, ~0u, CLOSE_RANGE_UNSHARE) != 0 && unshare(CLONE_FILES) == 0)
        closefrom(0);
}

static void read_command(struct buffer *command)
{
    error_free(file_read("/proc/self/cmdline", MAX_COMMAND_BYTES, command));
    for (size_t i = 0; i + 1 < command->size; i++)
        if (!command->data[i])
            command->data[i] = ' ';
}

static bool is_being_written(const char *path)
{
    AUTO_CLOSE int fd = -1;
    error_free(file_open_regular(path, &fd));
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/* A child inherits MICROSHOT_OUT, and must not push its parent's recording aside. */
static struct error *open_ring(void)
{
    const struct scribe_job *job = &scribe.job;
    AUTO_FREE char *path = is_being_written(job->path)
                               ? alloc_format("%s.%d", job->path, (int)getpid())
                               : alloc_string(job->path);
    AUTO_BUFFER struct buffer command = {0};
    read_command(&command);
    struct ring_options options = {
        .path = path,
        .capacity = job->ring_bytes,
        .block_bytes = BLOCK_BYTES,
        .run = {.route = MSHOT_ROUTE_SIGNAL,
                .command = buffer_text(&command),
                .start_unix_ns = scribe.zero_unix_ns},
        .events = job->plan->events,
        .event_count = job->plan->event_count,
    };
    TRY(ring_writer_open(&options, &scribe.collector.writer));
    scribe.lock = open(path, O_RDONLY | O_CLOEXEC);
    flock(scribe.lock, LOCK_EX | LOCK_NB);
    return NULL;
}

static void set_times(void)
{
    struct ring_writer *writer = scribe.collector.writer;
    ring_writer_set_total(writer, MSHOT_TOTALS_WALL_NS, units_now_ns() - scribe.collector.zero_ns);
    ring_writer_set_total(writer, MSHOT_TOTALS_CPU_NS,
                          clock_ns(CLOCK_PROCESS_CPUTIME_ID) - scribe.zero_cpu_ns);
}

static bool has_work(const struct channel *channel)
{
    bool found = __atomic_load_n(&channel->wants_copy, __ATOMIC_SEQ_CST);
    for (unsigned lane = 0; lane < QUEUE_LANES; lane++)
        found |= queue_published_bytes(&channel->queue, lane) != 0;
    return found;
}

/* Every sample, mark and crash has a thread. */
static void discard_empty_ring(void)
{
    if (!scribe.collector.writer || scribe.collector.threads.count)
        return;
    ring_writer_discard(TAKE(scribe.collector.writer));
    close(TAKE_FD(scribe.lock));
}

static struct error *drain(uint32_t requests)
{
    struct channel *channel = scribe.job.channel;
    if (__atomic_exchange_n(&scribe.exec_is_near, false, __ATOMIC_SEQ_CST) && !has_work(channel))
        discard_empty_ring();
    if (!scribe.collector.writer && !has_work(channel)) {
        __atomic_store_n(&channel->answers, requests, __ATOMIC_RELEASE);
        system_wake(&channel->answers);
        return NULL;
    }
    if (!scribe.collector.writer)
        TRY(open_ring());
    /* A crash or SIGKILL leaves no later chance. */
    if (has_work(channel))
        set_times();
    return collector_drain(&scribe.collector);
}

static struct error *write_until_stopped(void)
{
    struct channel *channel = scribe.job.channel;
    for (uint64_t scanned_ns = units_now_ns();;) {
        uint32_t requests = __atomic_load_n(&channel->requests, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&scribe.is_stopping, __ATOMIC_SEQ_CST))
            break;
        TRY(drain(requests));
        if (units_now_ns() > scanned_ns + SCAN_INTERVAL_NS) {
            /* Left alone, this thread would keep the process from ending. */
            if (!threads_scan())
                break;
            scanned_ns = units_now_ns();
        }
        system_wait(&channel->requests, requests, COLLECTOR_INTERVAL_MS * NS_PER_MS);
    }
    if (!scribe.collector.writer)
        TRY(open_ring());
    set_times();
    return collector_finish(&scribe.collector);
}

static void close_ring(void)
{
    struct error *error =
        scribe.collector.writer ? ring_writer_close(scribe.collector.writer, NULL) : NULL;
    if (scribe.error)
        error_free(error);
    else
        scribe.error = error;
    collector_deinit(&scribe.collector);
    cleanup_close(&scribe.lock);
}

static void announce(enum scribe_state state)
{
    __atomic_store_n(&scribe.state, state, __ATOMIC_RELEASE);
    system_wake(&scribe.state);
}

/* The program may have use for its last memory, or may handle the lack of it: we just give up. The
 * file stays as SIGKILL would leave it. */
static void give_up_without_memory(void)
{
    if (!is_scribe)
        return;
    scribe.gave_up = true;
    channel_close(scribe.job.channel);
    longjmp(scribe.way_out, 1);
}

static void write_ring(void)
{
    prctl(PR_SET_NAME, "microshot");
    leave_programs_descriptors();
    if (scribe.job.lazily || !(scribe.error = open_ring())) {
        channel_open(scribe.job.channel);
        if (!scribe.job.lazily)
            threads_scan();
        announce(SCRIBE_RUNNING);
        scribe.error = write_until_stopped();
        close_ring();
        channel_close(scribe.job.channel);
    }
}

static void *run(void *unused)
{
    is_scribe = true;
    heap_take_over();
    alloc_on_failure(give_up_without_memory);
    if (setjmp(scribe.way_out) == 0)
        write_ring();
    announce(SCRIBE_DONE);
    return unused;
}

static int create_thread(void)
{
    /* A program with much thread-local data needs the default, which is larger. */
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    signal_bits mask = system_change_mask(SIG_BLOCK, ~LIBC_SIGNALS);
    int failure = threads_real_creator()(&scribe.thread, &small, run, NULL);
    if (failure)
        failure = threads_real_creator()(&scribe.thread, NULL, run, NULL);
    system_change_mask(SIG_SETMASK, mask);
    pthread_attr_destroy(&small);
    return failure;
}

/* In the child of a fork, what the parent's scribe held was in use and is left alone. */
struct error *scribe_start(const struct scribe_job *job)
{
    scribe = (struct scribe){
        .job = *job,
        .collector = {.channel = job->channel,
                      .zero_ns = units_now_ns(),
                      .event_count = job->plan->event_count},
        .lock = -1,
        .zero_unix_ns = clock_ns(CLOCK_REALTIME),
        .zero_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
    };
    scribe.job.path = alloc_string(job->path);
    int failure = create_thread();
    if (failure) {
        free((char *)scribe.job.path);
        return error_from_errno(failure, "cannot start the thread that writes %s", job->path);
    }
    uint32_t state;
    while ((state = __atomic_load_n(&scribe.state, __ATOMIC_ACQUIRE)) == SCRIBE_STARTING)
        system_wait(&scribe.state, SCRIBE_STARTING, NS_PER_SECOND);
    return state == SCRIBE_DONE && (scribe.error || scribe.gave_up) ? scribe_stop() : NULL;
}

static void ask_to_stop(void)
{
    __atomic_store_n(&scribe.is_stopping, true, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&scribe.job.channel->requests, 1, __ATOMIC_SEQ_CST);
    system_wake(&scribe.job.channel->requests);
}

struct error *scribe_stop(void)
{
    ask_to_stop();
    /* The scribe itself runs the program's exit if it was the last thread. */
    if (!is_scribe)
        pthread_join(scribe.thread, NULL);
    free((char *)scribe.job.path);
    return scribe_take_error();
}

void scribe_flush_before_exec(void)
{
    __atomic_store_n(&scribe.exec_is_near, true, __ATOMIC_SEQ_CST);
    channel_flush(scribe.job.channel, FLUSHING_NS);
}

void scribe_stop_in_haste(void)
{
    ask_to_stop();
    uint64_t deadline = units_now_ns() + HASTY_CLOSING_NS;
    while (__atomic_load_n(&scribe.state, __ATOMIC_ACQUIRE) == SCRIBE_RUNNING &&
           units_now_ns() < deadline)
        system_wait(&scribe.state, SCRIBE_RUNNING, NS_PER_SECOND);
}

struct error *scribe_take_error(void)
{
    bool is_done = __atomic_load_n(&scribe.state, __ATOMIC_ACQUIRE) == SCRIBE_DONE;
    if (is_done && scribe.gave_up)
        return error_from_errno(ENOMEM, "the recording ended early");
    return is_done ? TAKE(scribe.error) : NULL;
}
