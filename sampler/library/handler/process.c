/* What the library knows of the process that it is in. */
#include "sampler/library/handler/process.h"

#include <sys/prctl.h>

struct sampled_process this_process;

struct queue_process process_identity(pid_t pid)
{
    return pid == this_process.pid ? this_process.identity : channel_identify(this_process.channel);
}

/* Asking for the name each time is cheaper than watching all the ways to change it. */
struct queue_record process_record(enum queue_record_kind kind, pid_t pid, pid_t tid)
{
    struct queue_record record = {
        .kind = kind, .process = process_identity(pid), .tid = tid, .time_ns = units_now_ns()};
    syscall(SYS_prctl, PR_GET_NAME, record.name);
    if (tid == this_process.pid && memcmp(this_process.name, record.name, QUEUE_NAME_BYTES) != 0)
        memcpy(this_process.name, record.name, QUEUE_NAME_BYTES);
    memcpy(record.process_name, this_process.name, QUEUE_NAME_BYTES);
    return record;
}

void process_send_text(const struct queue_record *record, const char *text)
{
    size_t length = text ? strnlen(text, QUEUE_MAX_TEXT) : 0;
    char *room = queue_begin(process_queue(), record, length + 1);
    if (!room) {
        queue_count(&process_queue()->lost, record->kind == QUEUE_MARK);
        return;
    }
    memcpy(room, text ? text : "", length);
    room[length] = '\0';
    queue_publish(process_queue(), room);
    channel_announce(this_process.channel, record->kind != QUEUE_MARK);
}

void process_tell(enum queue_record_kind kind, const char *text)
{
    struct queue_record record = process_record(kind, getpid(), gettid());
    process_send_text(&record, text);
}

void process_tell_exec(enum queue_record_kind kind, const char *name, uint16_t obstacle)
{
    struct queue_record record = process_record(kind, getpid(), gettid());
    record.flags = obstacle;
    record.weight = system_thread_cpu_ns(record.tid);
    process_send_text(&record, name);
}

void process_tell_end(void)
{
    struct queue_record record = process_record(QUEUE_PROCESS_ENDS, getpid(), gettid());
    record.weight = system_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    process_send_text(&record, NULL);
}
