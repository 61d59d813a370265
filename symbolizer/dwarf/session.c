/* Asks one module's DWARF about addresses, through worker processes. */
#include "symbolizer/dwarf/session.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/intern.h"
#include "base/text.h"
#include "base/units.h"
#include "symbolizer/dwarf/worker.h"

enum {
    MAX_WORKERS = 4,
    QUESTIONS_PER_WORKER = 16, /* fewer do not pay for another process */
    PROGRESS_MS = 100,
    FIRST_TIMEOUT_MS = 2000,
    LAST_TIMEOUT_MS = 32000,
};

enum outcome {
    ANSWERED,
    STALLED,
    DIED,
};

struct waiting {
    struct notifier *notifier;
    const char *task;
    size_t count; /* of questions */
    unsigned timeout_ms;
};

struct worker_link {
    pid_t pid;
    int socket;
    bool stalled;
    VEC(const char *) texts; /* by the worker's numbers */
};

struct dwarf_session {
    struct dwarf_source source;
    struct worker_job job;
    VEC(struct worker_link) workers;
    struct string_set texts;
    struct arena frames;
    bool damaged, abandoned;
    const char *missing_dwo;
};

struct error *dwarf_session_new(const struct dwarf_source *source, struct dwarf_session **session)
{
    struct worker_job job = {0};
    *session = NULL;
    TRY(dwarf_sections_read(&job.main, source->files->dwarf, false));
    if (source->files->supplement)
        TRY(dwarf_sections_read(&job.supplement, source->files->supplement, false));
    *session = ALLOC(struct dwarf_session);
    (*session)->source = *source;
    (*session)->job = job;
    (*session)->job.source = &(*session)->source;
    return NULL;
}

void dwarf_session_rest(struct dwarf_session *session)
{
    VEC_FOREACH(worker, &session->workers) {
        shutdown(worker->socket, SHUT_RDWR); /* a child of the program may hold a copy */
        close(worker->socket);
    }
    VEC_FOREACH(worker, &session->workers) {
        while (waitpid(worker->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
        VEC_FREE(&worker->texts);
    }
    VEC_FREE(&session->workers);
    if (session->job.board)
        munmap(TAKE(session->job.board), sizeof(struct worker_board));
}

void dwarf_session_free(struct dwarf_session *session)
{
    if (!session)
        return;
    dwarf_session_rest(session);
    string_set_deinit(&session->texts);
    arena_deinit(&session->frames);
    free(session);
}

/* Returns 0 or an errno. */
static int start_worker(struct dwarf_session *session)
{
    if (!session->job.board) {
        void *board = mmap(NULL, sizeof(struct worker_board), PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (board == MAP_FAILED)
            return errno;
        session->job.board = board;
    }
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return errno;
    AUTO_CLOSE int ours = sockets[0];
    AUTO_CLOSE int theirs = sockets[1];
    pid_t pid = fork();
    if (pid < 0)
        return errno;
    if (pid == 0)
        worker_run(&session->job, (unsigned)session->workers.count + 1, theirs);
    VEC_PUSH(&session->workers, (struct worker_link){.pid = pid, .socket = TAKE_FD(ours)});
    return 0;
}

static struct error *start_workers(struct dwarf_session *session, size_t questions)
{
    cpu_set_t allowed;
    size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                                       : MAX_WORKERS;
    size_t wanted = MIN_OF(MIN_OF(cores, MAX_WORKERS), 1 + questions / QUESTIONS_PER_WORKER);
    int errnum = 0;
    while (session->workers.count < wanted && !errnum)
        errnum = start_worker(session);
    return session->workers.count
               ? NULL
               : error_from_errno(errnum, "cannot start a process to read DWARF");
}

static const char *read_text(const struct worker_link *worker, struct cursor *reply)
{
    uint64_t number = cursor_varint(reply) - 1;
    return number < worker->texts.count ? worker->texts.items[number] : NULL;
}

static void define_text(struct dwarf_session *session, struct worker_link *worker,
                        struct cursor *reply)
{
    uint64_t length = cursor_varint(reply);
    const char *text = (const char *)reply->at;
    if (cursor_skip(reply, length))
        VEC_PUSH(&worker->texts, string_set_add(&session->texts, text, length));
}

static struct frame_chain read_chain(struct dwarf_session *session,
                                     const struct worker_link *worker, struct cursor *reply)
{
    uint64_t count = cursor_varint(reply);
    if (!count || count > cursor_left(reply))
        return (struct frame_chain){0};
    struct frame_chain chain = {arena_alloc(&session->frames, count * sizeof *chain.frames),
                                (uint32_t)count};
    for (struct source_frame *frame = chain.frames; count--; frame++) {
        frame->function = read_text(worker, reply);
        frame->file = read_text(worker, reply);
        frame->line = (uint32_t)cursor_varint(reply);
    }
    return chain;
}

static bool receive_reply(struct dwarf_session *session, struct worker_link *worker,
                          struct dwarf_question *questions, size_t count)
{
    AUTO_BUFFER struct buffer message = {0};
    if (!worker_receive(worker->socket, &message))
        return false;
    struct cursor reply = cursor_over(message.data, message.size);
    while (cursor_left(&reply)) {
        uint64_t item = cursor_varint(&reply), place;
        if (item == REPLY_TEXT)
            define_text(session, worker, &reply);
        else if (item == REPLY_ANSWER && (place = cursor_varint(&reply)) < count)
            questions[place].answer = read_chain(session, worker, &reply);
        else if (item == REPLY_MISSING_DWO)
            session->missing_dwo = read_text(worker, &reply);
        else
            session->damaged = true;
    }
    return !reply.failed;
}

static uint64_t cpu_time_ns(pid_t pid)
{
    uint64_t used_ns;
    return units_process_cpu_ns(pid, &used_ns) ? used_ns : 0;
}

/* Waits for poll()'s `event`. False if the worker stands still instead, as it does when it was
 * forked while another thread held a lock of an allocator that is not prepared for that. */
static bool await(const struct dwarf_session *session, const struct worker_link *worker,
                  short event, const struct waiting *waiting)
{
    uint64_t used = 0;
    for (unsigned still_ms = 0; still_ms < waiting->timeout_ms;) {
        if (poll(&(struct pollfd){worker->socket, event, 0}, 1, PROGRESS_MS) > 0)
            return true;
        size_t answered = session->job.board->answered;
        notify_progress(waiting->notifier, waiting->task, MIN_OF(answered, waiting->count - 1),
                        waiting->count);
        uint64_t before = used;
        used = cpu_time_ns(worker->pid);
        still_ms = used == before ? still_ms + PROGRESS_MS : 0;
    }
    return false;
}

/* False if the worker stands still. That it died shows when its reply is read. */
static bool send_patiently(const struct dwarf_session *session, const struct worker_link *worker,
                           const void *bytes, size_t size, const struct waiting *waiting)
{
    for (size_t done = 0; done < size;) {
        if (!await(session, worker, POLLOUT, waiting))
            return false;
        ssize_t sent = send(worker->socket, (const char *)bytes + done, size - done,
                            MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EINTR && errno != EAGAIN)
            break;
    }
    return true;
}

static enum outcome converse(struct dwarf_session *session, struct dwarf_question *questions,
                             const struct waiting *waiting)
{
    enum outcome outcome = ANSWERED;
    session->job.board->answered = 0;
    AUTO_VEC VEC(struct worker_question) sent = {0};
    for (size_t i = 0; i < waiting->count; i++)
        VEC_PUSH(&sent, (struct worker_question){questions[i].address, questions[i].in_function});
    size_t size = sent.count * sizeof *sent.items;
    VEC_FOREACH(worker, &session->workers)
        worker->stalled = !send_patiently(session, worker, &size, sizeof size, waiting) ||
                          !send_patiently(session, worker, sent.items, size, waiting);
    VEC_FOREACH(worker, &session->workers) {
        if (worker->stalled || !await(session, worker, POLLIN, waiting)) {
            kill(worker->pid, SIGKILL);
            outcome = MAX_OF(outcome, STALLED);
        } else if (!receive_reply(session, worker, questions, waiting->count)) {
            outcome = DIED;
        }
    }
    notify_progress(waiting->notifier, waiting->task, waiting->count, waiting->count);
    return outcome;
}

struct error *dwarf_session_ask(struct dwarf_session *session, struct dwarf_question *questions,
                                size_t count, struct notifier *notifier)
{
    AUTO_FREE char *task =
        alloc_format("naming addresses in %s", text_base_name(session->source.module_path));
    struct waiting waiting = {notifier, task, count, FIRST_TIMEOUT_MS};
    for (; !session->abandoned; waiting.timeout_ms *= 2) {
        TRY(start_workers(session, count));
        enum outcome outcome = converse(session, questions, &waiting);
        if (outcome == ANSWERED)
            break;
        dwarf_session_rest(session);
        session->abandoned = outcome == DIED || waiting.timeout_ms >= LAST_TIMEOUT_MS;
    }
    if (session->abandoned) {
        /* What the other workers answered depends on which of them claimed the bad unit. */
        for (size_t i = 0; i < count; i++)
            questions[i].answer = (struct frame_chain){0};
    }
    if (session->abandoned || session->damaged)
        return error_new("the DWARF of %s is damaged", session->source.files->dwarf->path);
    if (session->missing_dwo)
        return error_hint(
            error_new("%s is missing, or of another build", session->missing_dwo),
            "give the folder of the .dwo files, or of the .dwp file, with --debug-dir");
    return NULL;
}
