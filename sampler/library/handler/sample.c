/* The handler that takes a sample. */
#include "sampler/library/handler/sample.h"

#include <sched.h>

#include "kernel-shim/linux/signal/actions.h"
#include "kernel-shim/linux/signal/masks.h"
#include "sampler/library/handler/crash.h"
#include "sampler/library/handler/process.h"

struct interruption {
    struct sampled_thread *thread;
    const siginfo_t *info;
    const ucontext_t *context;
};

static void send_samples(struct sampled_thread *thread, const ucontext_t *context,
                         const struct trigger_reading *reading)
{
    struct queue *queue = process_queue();
    struct unwind_registers registers;
    machine_registers(context, &registers);
    walker_walk(&thread->walker, queue, &registers, false);

    struct queue_record record = process_record(QUEUE_SAMPLE, this_process.pid, thread->tid);
    record.flags = walker_flags(&thread->walker);
    record.cpu = this_process.channel->cpu_numbers ? sched_getcpu() : 0;
    for (uint32_t i = 0; i < reading->count; i++) {
        record.event = reading->samples[i].event;
        record.weight = reading->samples[i].weight;
        uint64_t *frames =
            queue_begin(queue, &record, thread->walker.result.depth * sizeof(*frames));
        queue_count(&queue->lost, !frames);
        if (!frames)
            continue;
        walker_encode(&thread->walker, frames);
        queue_publish(queue, frames);
        channel_announce(this_process.channel, false);
    }
    if (thread->fault.is_open)
        crash_review(thread, record.time_ns);
}

static void count_pause(const struct trigger_reading *reading)
{
    const struct trigger_plan *plan = &this_process.plan;
    for (uint32_t i = 0; i < reading->count; i++)
        if (reading->samples[i].event == plan->counters[plan->clock].event)
            queue_count(&process_queue()->gaps.paused_ns, reading->samples[i].weight);
}

static void take_sample(void *argument)
{
    const struct interruption *interruption = argument;
    struct sampled_thread *thread = interruption->thread;
    struct channel *channel = this_process.channel;
    /* A daemon can outlive the recorder, and should then run undisturbed. */
    if (!channel_is_open(channel)) {
        trigger_disarm(&thread->trigger);
        return;
    }
    struct trigger_reading reading;
    trigger_read(&thread->trigger, interruption->info, &reading);
    thread->signals++;
    if (__atomic_load_n(&channel->paused, __ATOMIC_RELAXED))
        return;
    if (__atomic_load_n(&this_process.paused, __ATOMIC_RELAXED)) {
        count_pause(&reading);
        return;
    }
    /* One that waited for the signal to be unblocked was not due where it has landed. */
    if (masks_came_through_wait(interruption->context, SAMPLE_SIGNAL))
        reading.missed += reading.count;
    else if (reading.count)
        send_samples(thread, interruption->context, &reading);
    queue_count(&channel->queue.throttlings, reading.throttlings);
    struct trigger_skipped skipped = trigger_skip(&thread->trigger);
    queue_count(&channel->queue.lost, reading.missed + skipped.missed);
    queue_count(&channel->queue.gaps.skipped_ns, skipped.clock_ns);
}

void sample_handler(int signal, siginfo_t *info, void *context)
{
    KEEP_ERRNO;
    bool ended_wait = masks_came_through_wait(context, signal);
    if (trigger_sent(info)) {
        struct sampled_thread *thread = thread_current(context, false);
        if (thread && thread_hold_trigger(thread)) {
            thread_call(thread, take_sample, &(struct interruption){thread, info, context});
            thread_yield_trigger(thread);
        }
    } else if (masks_hide(context, signal)) {
        masks_defer(context, info);
    } else {
        actions_deliver(info, context, __builtin_return_address(0), NULL);
    }
    /* No handler of the program's has run, so the signal should not have ended a wait. */
    if (ended_wait)
        masks_note_disturbed_wait();
}
