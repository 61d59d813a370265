/* The samples of one event, thread by thread and in time, as every timeline wants them. */
#ifndef FORMATS_EXPORT_SAMPLE_ORDER_H
#define FORMATS_EXPORT_SAMPLE_ORDER_H

#include "formats/profile/profile.h"

/* One thread, under whatever names it had within one program. */
struct sample_track {
    uint32_t thread;     /* in the profile: the one with its last name */
    size_t first, count; /* in `samples` */
};

struct sample_order {
    VEC(uint32_t) samples;           /* their numbers in the profile */
    VEC(struct sample_track) tracks; /* by process and thread ID */
};

void sample_order_init(struct sample_order *order, const struct profile *profile, uint32_t event);
/* The same, but a thread has a track for each of its names. */
void sample_order_init_by_name(struct sample_order *order, const struct profile *profile,
                               uint32_t event);
void sample_order_deinit(struct sample_order *order);

#define AUTO_SAMPLE_ORDER CLEANUP(sample_order_deinit)

/* Orders two of the profile's threads as their tracks are; 0 if they share one. */
int sample_order_compare_threads(const struct profile_thread *a, const struct profile_thread *b);

static inline const char *sample_order_thread_name(const struct profile_thread *thread)
{
    return thread->name ? thread->name : thread->process_name ? thread->process_name : "all";
}

#endif
