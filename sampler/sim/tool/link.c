/* The simulated process's end of the channel. */
#include "sampler/sim/tool/link.h"

#include <sys/shm.h>

#include "kernel-shim/sim/freestanding/counters.h"
#include "kernel-shim/sim/valgrind/processor.h"
#include "kernel-shim/sim/valgrind/valgrind.h"

#define WAIT_FOR_ROOM_NS NS_PER_MS

struct sim_channel *link_channel;

static uint64_t counts_sent[SIM_EVENTS];

/* All that a record says of its thread. It takes system calls to learn, so it is kept. */
static struct queue_record sender;
static ThreadId sender_thread;

/* A process that has changed its user may still have capabilities, which an exec would end. */
static bool can_reach(long segment)
{
    struct shmid_ds status = {0};
    return syscall(SYS_shmctl, segment, IPC_STAT, &status) == 0 &&
           status.shm_segsz == sizeof(struct sim_channel) &&
           (VG_(geteuid)() == 0 || (uid_t)VG_(geteuid)() == status.shm_perm.uid);
}

static bool attach(const char *address, void *room)
{
    char *rest;
    long segment = VG_(strtoll10)(address, &rest);
    /* Valgrind must know every mapping, so the segment replaces pages that it has given us. */
    return *rest == '-' && can_reach(segment) &&
           syscall(SYS_shmat, segment, room, SHM_REMAP) == (long)room &&
           ((struct channel *)room)->token == VG_(strtoull16)(rest + 1, NULL);
}

void link_join(const char *address)
{
    link_channel = tool_pages(sizeof(*link_channel));
    if (!attach(address, link_channel))
        link_channel = tool_pages(sizeof(*link_channel));
    link_channel->has_started = true;
}

bool link_can_be_made_again(void)
{
    return can_reach(link_channel->channel.segment);
}

void link_process_began(void)
{
    sender.process = channel_identify(&link_channel->channel);
    link_thread_changed();
    VG_(memset)(counts_sent, 0, sizeof(counts_sent));
}

bool link_is_recording(void)
{
    return channel_is_open(&link_channel->channel) &&
           !__atomic_load_n(&link_channel->channel.paused, __ATOMIC_RELAXED);
}

void link_thread_changed(void)
{
    sender_thread = VG_(get_running_tid)();
    sender.tid = VG_(gettid)();
    VG_(prctl)(VKI_PR_GET_NAME, (uintptr_t)sender.name, 0, 0, 0);
    if (sender.tid == sender.process.pid)
        VG_(memcpy)(sender.process_name, sender.name, sizeof(sender.name));
}

static uint64_t now_ns(void)
{
    struct vki_timespec time;
    VG_(clock_gettime)(&time, VKI_CLOCK_MONOTONIC);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

void link_send_sample(unsigned event, uint64_t weight, uint16_t flags,
                      const struct queue_access *access, const uint64_t *frames, size_t depth)
{
    if (sender_thread != VG_(get_running_tid)())
        link_thread_changed();
    struct queue_record record = sender;
    record.kind = access ? QUEUE_ACCESS : QUEUE_SAMPLE;
    record.event = event;
    record.flags = flags;
    record.weight = weight;
    record.time_ns = now_ns();

    struct queue *queue = &link_channel->channel.queue;
    size_t access_bytes = access ? sizeof(*access) : 0, frame_bytes = depth * sizeof(*frames);
    char *room;
    while (!(room = queue_begin(queue, &record, access_bytes + frame_bytes))) {
        if (!link_is_recording())
            return;
        syscall(SYS_nanosleep, &(struct timespec){0, WAIT_FOR_ROOM_NS}, NULL);
    }
    VG_(memcpy)(room, access, access_bytes);
    VG_(memcpy)(room + access_bytes, frames, frame_bytes);
    queue_publish(queue, room);
}

void link_send_counts(void)
{
    const struct sim_plan *plan = sim_processor.plan;
    bool is_recording = link_is_recording();
    for (unsigned i = 0; i < plan->event_count; i++) {
        uint64_t total = sim_counters_total(plan->events[i].code);
        if (is_recording)
            queue_count(&link_channel->counts[i], total - counts_sent[i]);
        counts_sent[i] = total;
    }
}

uint16_t link_module_number(struct queue_module *module, const char *path)
{
    module->first_user = sender.process;
    return queue_number_module(&link_channel->channel.queue, module, path, VG_(strlen)(path));
}

void link_report_trouble(enum sim_trouble_kind kind, const struct sim_trouble *trouble)
{
    struct sim_trouble *shared = &link_channel->troubles[kind];
    if (__atomic_fetch_add(&shared->count, 1, __ATOMIC_RELAXED))
        return;
    VG_(memcpy)(shared->path, trouble->path, sizeof(shared->path));
    VG_(memcpy)(shared->code, trouble->code, sizeof(shared->code));
    shared->address = trouble->address;
}
