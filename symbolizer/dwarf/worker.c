/* A child process that reads DWARF. */
#include "symbolizer/dwarf/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "symbolizer/dwarf/reader.h"

/* Sound DWARF is read at tens of megabytes a second, so this much CPU time without progress
 * means a loop. */
enum {
    CPU_LIMIT_SECONDS = 3,
    CPU_LIMIT_BYTES_PER_SECOND = 1 << 20,
    QUESTIONS_PER_CHECK = 64,
    SOCKET_FD = STDERR_FILENO + 1,
};

struct worker {
    const struct worker_job *job;
    unsigned char number;
    struct dwarf_reader reader;
    struct map texts; /* the number of each that was sent, by its pointer */
    struct buffer reply;
    source_frames frames;
};

struct task {
    uint64_t unit, address;
    size_t question;
};

static bool transfer(int socket, void *bytes, size_t size, bool sending)
{
    for (char *at = bytes; size;) {
        ssize_t done = sending ? send(socket, at, size, MSG_NOSIGNAL) : recv(socket, at, size, 0);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        at += done;
        size -= (size_t)done;
    }
    return true;
}

static bool send_message(int socket, const void *bytes, size_t size)
{
    return transfer(socket, &size, sizeof size, true) &&
           transfer(socket, (void *)bytes, size, true);
}

bool worker_receive(int socket, struct buffer *message)
{
    size_t size;
    message->size = 0;
    if (!transfer(socket, &size, sizeof size, false) ||
        !transfer(socket, buffer_reserve(message, size), size, false))
        return false;
    message->size = size;
    return true;
}

static void give_up(void)
{
    _exit(EXIT_FAILURE);
}

/* It must not print, dump core, run the parent's handlers or hold the parent's files open.
 * A request to stop reaches the whole process group, but the parent may have more to ask first. */
static void detach(int socket)
{
    static const int requests_to_stop[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(requests_to_stop); i++)
        sigaddset(&blocked, requests_to_stop[i]);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    alloc_on_failure(give_up);

    dup2(socket, SOCKET_FD);
    closefrom(SOCKET_FD + 1);
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < SOCKET_FD; fd++)
        if (dup2(nothing, fd) < 0)
            close(fd);
}

static void restart_cpu_limit(const struct worker_job *job)
{
    size_t bytes = job->main.bytes[SECTION_INFO].size + job->main.bytes[SECTION_LINE].size;
    struct itimerval limit = {.it_value.tv_sec =
                                  CPU_LIMIT_SECONDS + (time_t)(bytes / CPU_LIMIT_BYTES_PER_SECOND)};
    setitimer(ITIMER_VIRTUAL, &limit, NULL);
}

static uint64_t text_number(struct worker *worker, const char *text)
{
    if (!text || !*text)
        return 0;
    struct map_entry *entry = map_insert(&worker->texts, (uintptr_t)text);
    if (!entry->value) {
        entry->value = worker->texts.count;
        buffer_append_varint(&worker->reply, REPLY_TEXT);
        buffer_append_varint(&worker->reply, strlen(text));
        buffer_append_text(&worker->reply, text);
    }
    return entry->value;
}

static void answer(struct worker *worker, const struct worker_question *question, size_t place)
{
    worker->frames.count = 0;
    reader_answer(&worker->reader, question->address, question->in_function, &worker->frames);
    VEC_FOREACH(frame, &worker->frames) {
        text_number(worker, frame->function);
        text_number(worker, frame->file);
    }
    buffer_append_varint(&worker->reply, REPLY_ANSWER);
    buffer_append_varint(&worker->reply, place);
    buffer_append_varint(&worker->reply, worker->frames.count);
    VEC_FOREACH(frame, &worker->frames) {
        buffer_append_varint(&worker->reply, text_number(worker, frame->function));
        buffer_append_varint(&worker->reply, text_number(worker, frame->file));
        buffer_append_varint(&worker->reply, frame->line);
    }
}

/* A claim lasts, so each unit is read by one worker, however many batches ask about it. */
static bool claim(struct worker *worker, uint64_t unit)
{
    unsigned char owner = 0;
    return atomic_compare_exchange_strong(&worker->job->board->claims[unit % WORKER_CLAIM_SLOTS],
                                          &owner, worker->number) ||
           owner == worker->number;
}

static int by_unit(const void *left, const void *right)
{
    const struct task *a = left, *b = right;
    return a->unit != b->unit ? COMPARE(a->unit, b->unit) : COMPARE(a->address, b->address);
}

static void answer_all(struct worker *worker, const struct worker_question *questions, size_t count)
{
    AUTO_VEC VEC(struct task) tasks = {0};
    for (size_t i = 0; i < count; i++) {
        const struct indexed_range *range =
            range_index_find(&worker->reader.units, questions[i].address, NULL);
        if (range)
            VEC_PUSH(&tasks, (struct task){range->value, questions[i].address, i});
    }
    VEC_SORT(&tasks, by_unit);
    size_t answered = 0;
    VEC_FOREACH(task, &tasks) {
        if (!claim(worker, task->unit))
            continue;
        /* The limit restarts at each unit too, since it does not allow for a split unit's file. */
        if (answered++ % QUESTIONS_PER_CHECK == 0 || task[-1].unit != task->unit)
            restart_cpu_limit(worker->job);
        answer(worker, &questions[task->question], task->question);
        worker->job->board->answered++;
    }
}

static void report_trouble(struct worker *worker)
{
    uint64_t missing = text_number(worker, worker->reader.missing_dwo);
    if (missing) {
        buffer_append_varint(&worker->reply, REPLY_MISSING_DWO);
        buffer_append_varint(&worker->reply, missing);
    }
    if (worker->reader.damaged)
        buffer_append_varint(&worker->reply, REPLY_DAMAGED);
}

void worker_run(const struct worker_job *job, unsigned number, int socket)
{
    struct worker worker = {
        .job = job,
        .number = (unsigned char)number,
        .reader = {job->source, .main.sections = job->main, .supplement.sections = job->supplement},
    };
    detach(socket);
    restart_cpu_limit(job);
    reader_index(&worker.reader);
    for (struct buffer request = {0}; worker_receive(SOCKET_FD, &request); worker.reply.size = 0) {
        answer_all(&worker, (const void *)request.data,
                   request.size / sizeof(struct worker_question));
        report_trouble(&worker);
        send_message(SOCKET_FD, worker.reply.data, worker.reply.size);
    }
    _exit(EXIT_SUCCESS);
}
