/* Wall-clock samples in a profile. One entry stands for a whole wait: for profile_sample_count()
 * samples with one stack, the first at its time and the others a period apart. Its weight is that
 * of them all. Its stack ends in a marker for its state, unless the thread ran. */
#ifndef FORMATS_PROFILE_WALL_CLOCK_H
#define FORMATS_PROFILE_WALL_CLOCK_H

#include "formats/profile/profile.h"

/* As --state has them. A sample of any other event is of a running thread. */
enum wall_state {
    WALL_RUNNING,
    WALL_RUNNABLE,
    WALL_WAITING, /* sleeping, or for a disk */
    WALL_STATES
};

static inline enum wall_state wall_clock_state(const struct profile_sample *sample)
{
    unsigned state = sample->flags & MSHOT_SAMPLE_STATE;
    return state == MSHOT_STATE_RUNNING    ? WALL_RUNNING
           : state == MSHOT_STATE_RUNNABLE ? WALL_RUNNABLE
                                           : WALL_WAITING;
}

const char *wall_state_name(enum wall_state state);

/* The state whose marker has this name, as in folded text; WALL_RUNNING for any other name. */
enum wall_state wall_state_of_frame(const char *name);

static inline bool event_is_wall_clock(const struct event_description *event)
{
    return event->flags & MSHOT_EVENT_WALL_CLOCK;
}

bool wall_clock_is_among_events(const struct profile *profile);

/* For whoever reads a file: gives an entry its number of samples, and its stack the marker. */
void wall_clock_complete(struct profile *profile, struct profile_sample *sample, uint64_t periods);

/* The rest serve entries of any event. */

/* From one of its samples to the next; 0 if it has only one, or they were merged. */
uint64_t wall_clock_step(const struct profile *profile, const struct profile_sample *sample);

/* That of its last sample. */
uint64_t wall_clock_last_time(const struct profile *profile, const struct profile_sample *sample);

/* How many of its samples came before that time. It must have a step. */
uint64_t wall_clock_count_before(const struct profile *profile, const struct profile_sample *sample,
                                 uint64_t time_ns);

/* Cuts it down to its samples in [from_ns, to_ns). False if there are none. */
bool wall_clock_clip(struct profile *profile, struct profile_sample *sample, uint64_t from_ns,
                     uint64_t to_ns);

#endif
