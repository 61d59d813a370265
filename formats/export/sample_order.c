/* The samples of one event, thread by thread and in time. */
#include "formats/export/sample_order.h"

#include <string.h>

static int compare_names(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

int sample_order_compare_threads(const struct profile_thread *a, const struct profile_thread *b)
{
    int order = a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
    if (!order)
        order = compare_names(a->process_name, b->process_name);
    /* Where there are no IDs, only its name tells one task from another. */
    return order || a->tid ? order : compare_names(a->name, b->name);
}

static int compare_samples(const void *left, const void *right, void *context)
{
    const struct profile *profile = context;
    const struct profile_sample *a = &profile->samples.items[*(const uint32_t *)left];
    const struct profile_sample *b = &profile->samples.items[*(const uint32_t *)right];
    int order = a->thread == b->thread
                    ? 0
                    : sample_order_compare_threads(&profile->threads.items[a->thread],
                                                   &profile->threads.items[b->thread]);
    return order                      ? order
           : a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                      : COMPARE(a, b);
}

void sample_order_init(struct sample_order *order, const struct profile *profile, uint32_t event)
{
    *order = (struct sample_order){0};
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile->samples.items[i].event == event)
            VEC_PUSH(&order->samples, i);
    if (order->samples.count)
        qsort_r(order->samples.items, order->samples.count, sizeof(uint32_t), compare_samples,
                (void *)profile);

    const struct profile_thread *threads = profile->threads.items;
    for (size_t i = 0; i < order->samples.count; i++) {
        uint32_t thread = profile->samples.items[order->samples.items[i]].thread;
        if (!i || sample_order_compare_threads(&threads[VEC_LAST(&order->tracks).thread],
                                               &threads[thread]) != 0)
            VEC_PUSH(&order->tracks, (struct sample_track){.first = i});
        VEC_LAST(&order->tracks).thread = thread;
        VEC_LAST(&order->tracks).count++;
    }
}

void sample_order_deinit(struct sample_order *order)
{
    VEC_FREE(&order->samples);
    VEC_FREE(&order->tracks);
}
