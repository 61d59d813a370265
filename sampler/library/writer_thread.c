/* The thread that writes the ring when there is no recorder. */
#include "sampler/library/writer_thread.h"

#include <fcntl.h>
#include <sched.h>
#include <setjmp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/heap.h"
#include "sampler/library/threads.h"
#include "sampler/live/target.h"
#include "sampler/signal/collector.h"

#define SCAN_INTERVAL_NS    (50 * NS_PER_MS)
#define BALANCE_INTERVAL_NS (250 * NS_PER_MS)
#define CLOSING_NS          (10 * NS_PER_SECOND)
#define FLUSHING_NS         (2 * NS_PER_SECOND)
#define STACK_BYTES         (512 << 10)
#define MAX_COMMAND_BYTES   (1 << 20)

/* Compressing a block takes many times its size in the program's memory. */
#define BLOCK_BYTES (128 << 10)

enum writer_thread_state {
    WRITER_STARTING,
    WRITER_RUNNING,
    WRITER_DONE,
};

static struct writer_thread {
    struct writer_thread_job job;
    pthread_t thread;
    uint32_t state;
    bool is_stopping, exec_is_near, gave_up;
    jmp_buf way_out;
    struct error *error;
    struct collector collector;
    struct target target;
    uint64_t zero_ns, zero_unix_ns;
    struct source_usage zero_usage;
    uint64_t balanced_ns;
} self;

static THREAD_LOCAL bool is_writer;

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

/* A child inherits MICROSHOT_OUT, and must not push its parent's recording aside. */
static struct error *open_ring(void)
{
    const struct writer_thread_job *job = &self.job;
    AUTO_BUFFER struct buffer command = {0};
    read_command(&command);
    struct assembler_options options = {
        .ring = {.path = job->path,
                 .capacity = job->ring_bytes,
                 .block_bytes = BLOCK_BYTES,
                 .run = {.route = MSHOT_ROUTE_SIGNAL,
                         .command = buffer_text(&command),
                         .start_unix_ns = self.zero_unix_ns},
                 .events = job->plan->events,
                 .event_count = job->plan->event_count},
        .zero_ns = self.zero_ns,
        .target = &self.target,
    };
    struct error *error = assembler_open(&options, &self.collector.assembler);
    if (!error || error->errnum != EWOULDBLOCK)
        return error;
    error_free(error);
    AUTO_FREE char *own_path = alloc_format("%s.%d", job->path, (int)getpid());
    options.ring.path = own_path;
    return assembler_open(&options, &self.collector.assembler);
}

static struct error *note_times(void)
{
    uint64_t cpu_ns = system_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - self.zero_usage.cpu_ns;
    assembler_set_wall_time(self.collector.assembler, units_now_ns() - self.zero_ns);
    return assembler_take(self.collector.assembler,
                          &(struct source_event){SOURCE_CPU_TIME, .cpu_ns = cpu_ns});
}

static struct source_usage read_usage(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (struct source_usage){system_clock_ns(CLOCK_PROCESS_CPUTIME_ID),
                                 units_timeval_ns(usage.ru_utime),
                                 units_timeval_ns(usage.ru_stime)};
}

/* This thread is not sampled, so its time is not the target's. */
static struct error *close_books(void)
{
    self.balanced_ns = units_now_ns();
    uint64_t own_ns = system_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct source_usage usage = source_usage_since(read_usage(), self.zero_usage);
    usage.cpu_ns -= MIN_OF(usage.cpu_ns, own_ns);
    return assembler_take(self.collector.assembler,
                          &(struct source_event){SOURCE_USAGE, .usage = &usage});
}

static bool has_work(const struct channel *channel)
{
    bool found = __atomic_load_n(&channel->wants_copy, __ATOMIC_SEQ_CST);
    for (unsigned lane = 0; lane < QUEUE_LANES; lane++)
        found |= queue_published_bytes(&channel->queue, lane) != 0;
    return found;
}

static void discard_empty_ring(void)
{
    struct assembler *assembler = self.collector.assembler;
    if (!assembler || assembler_books(assembler)->samples || assembler_books(assembler)->moments)
        return;
    assembler_discard(TAKE(self.collector.assembler));
}

static struct error *drain(uint32_t requests)
{
    struct channel *channel = self.job.channel;
    if (__atomic_exchange_n(&self.exec_is_near, false, __ATOMIC_SEQ_CST) && !has_work(channel))
        discard_empty_ring();
    if (!self.collector.assembler && !has_work(channel)) {
        __atomic_store_n(&channel->answers, requests, __ATOMIC_RELEASE);
        system_wake(&channel->answers);
        return NULL;
    }
    if (!self.collector.assembler)
        TRY(open_ring());
    /* A crash or SIGKILL leaves no later chance. */
    if (has_work(channel))
        TRY(note_times());
    TRY(collector_drain(&self.collector));
    return units_now_ns() > self.balanced_ns + BALANCE_INTERVAL_NS ? close_books() : NULL;
}

static struct error *write_until_stopped(void)
{
    struct channel *channel = self.job.channel;
    for (uint64_t scanned_ns = units_now_ns();;) {
        uint32_t requests = __atomic_load_n(&channel->requests, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&self.is_stopping, __ATOMIC_SEQ_CST))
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
    if (!self.collector.assembler)
        TRY(open_ring());
    TRY(note_times());
    TRY(collector_drain(&self.collector));
    return close_books();
}

static void close_ring(void)
{
    if (self.collector.assembler)
        error_keep_first(&self.error, assembler_close(self.collector.assembler, NULL));
}

static void announce(enum writer_thread_state state)
{
    __atomic_store_n(&self.state, state, __ATOMIC_RELEASE);
    system_wake(&self.state);
}

/* The program may have use for its last memory, or may handle the lack of it: we just give up. The
 * file stays as SIGKILL would leave it. */
static void give_up_without_memory(void)
{
    if (!is_writer)
        return;
    self.gave_up = true;
    channel_close(self.job.channel);
    longjmp(self.way_out, 1);
}

static void write_ring(void)
{
    prctl(PR_SET_NAME, "microshot");
    leave_programs_descriptors();
    collector_init(&self.collector, self.job.channel, self.job.plan->event_count);
    if (self.job.lazily || !(self.error = open_ring())) {
        channel_open(self.job.channel);
        if (!self.job.lazily)
            threads_scan();
        announce(WRITER_RUNNING);
        self.error = write_until_stopped();
        close_ring();
        channel_close(self.job.channel);
    }
    collector_deinit(&self.collector);
}

static void *run(void *unused)
{
    is_writer = true;
    heap_take_over();
    alloc_on_failure(give_up_without_memory);
    if (setjmp(self.way_out) == 0)
        write_ring();
    announce(WRITER_DONE);
    return unused;
}

static int create_thread(void)
{
    /* A program with much thread-local data needs the default, which is larger. */
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    signal_bits mask = system_change_mask(SIG_BLOCK, ~LIBC_SIGNALS);
    int failure = threads_real_creator()(&self.thread, &small, run, NULL);
    if (failure)
        failure = threads_real_creator()(&self.thread, NULL, run, NULL);
    system_change_mask(SIG_SETMASK, mask);
    pthread_attr_destroy(&small);
    return failure;
}

/* In the child of a fork, what the parent's writer thread held was in use and is left alone. */
struct error *writer_thread_start(const struct writer_thread_job *job)
{
    self = (struct writer_thread){
        .job = *job,
        .target = live_processes,
        .zero_ns = units_now_ns(),
        .zero_unix_ns = units_unix_ns(),
        .zero_usage = read_usage(),
    };
    self.job.path = alloc_string(job->path);
    int failure = create_thread();
    if (failure) {
        free((char *)self.job.path);
        return error_from_errno(failure, "cannot start the thread that writes %s", job->path);
    }
    uint32_t state;
    while ((state = __atomic_load_n(&self.state, __ATOMIC_ACQUIRE)) == WRITER_STARTING)
        system_wait(&self.state, WRITER_STARTING, NS_PER_SECOND);
    return state == WRITER_DONE && (self.error || self.gave_up) ? writer_thread_stop() : NULL;
}

static void ask_to_stop(void)
{
    __atomic_store_n(&self.is_stopping, true, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&self.job.channel->requests, 1, __ATOMIC_SEQ_CST);
    system_wake(&self.job.channel->requests);
}

struct error *writer_thread_stop(void)
{
    ask_to_stop();
    /* The writer thread itself runs the program's exit if it was the last thread. */
    if (!is_writer)
        pthread_join(self.thread, NULL);
    free((char *)self.job.path);
    return writer_thread_take_error();
}

void writer_thread_flush_before_exec(void)
{
    __atomic_store_n(&self.exec_is_near, true, __ATOMIC_SEQ_CST);
    channel_flush(self.job.channel, FLUSHING_NS);
}

void writer_thread_stop_without_locks(void)
{
    ask_to_stop();
    uint64_t deadline = units_now_ns() + CLOSING_NS;
    while (__atomic_load_n(&self.state, __ATOMIC_ACQUIRE) == WRITER_RUNNING &&
           units_now_ns() < deadline)
        system_wait(&self.state, WRITER_RUNNING, NS_PER_SECOND);
}

struct error *writer_thread_take_error(void)
{
    bool is_done = __atomic_load_n(&self.state, __ATOMIC_ACQUIRE) == WRITER_DONE;
    if (is_done && self.gave_up)
        return error_from_errno(ENOMEM, "the recording ended early");
    return is_done ? TAKE(self.error) : NULL;
}
