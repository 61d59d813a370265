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

struct sorting {
    const struct profile *profile;
    bool by_name;
};

static int compare_tracks(const struct sorting *sorting, uint32_t left, uint32_t right)
{
    if (left == right)
        return 0;
    const struct profile_thread *a = &sorting->profile->threads.items[left];
    const struct profile_thread *b = &sorting->profile->threads.items[right];
    int order = sample_order_compare_threads(a, b);
    return order || !sorting->by_name ? order : compare_names(a->name, b->name);
}

static int compare_samples(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    const struct profile_sample *a = &sorting->profile->samples.items[*(const uint32_t *)left];
    const struct profile_sample *b = &sorting->profile->samples.items[*(const uint32_t *)right];
    int order = compare_tracks(sorting, a->thread, b->thread);
    return order                      ? order
           : a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                      : COMPARE(a, b);
}

static void sort(struct sample_order *order, struct sorting sorting, uint32_t event)
{
    const struct profile *profile = sorting.profile;
    *order = (struct sample_order){0};
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile->samples.items[i].event == event)
            VEC_PUSH(&order->samples, i);
    if (order->samples.count)
        qsort_r(order->samples.items, order->samples.count, sizeof(uint32_t), compare_samples,
                &sorting);

    for (size_t i = 0; i < order->samples.count; i++) {
        uint32_t thread = profile->samples.items[order->samples.items[i]].thread;
        if (!i || compare_tracks(&sorting, VEC_LAST(&order->tracks).thread, thread) != 0)
            VEC_PUSH(&order->tracks, (struct sample_track){.first = i});
        VEC_LAST(&order->tracks).thread = thread;
        VEC_LAST(&order->tracks).count++;
    }
}

void sample_order_init(struct sample_order *order, const struct profile *profile, uint32_t event)
{
    sort(order, (struct sorting){profile, false}, event);
}

void sample_order_init_by_name(struct sample_order *order, const struct profile *profile,
                               uint32_t event)
{
    sort(order, (struct sorting){profile, true}, event);
}

void sample_order_deinit(struct sample_order *order)
{
    VEC_FREE(&order->samples);
    VEC_FREE(&order->tracks);
}
