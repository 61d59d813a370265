/* The states of wall-clock samples, and entries that stand for a whole wait. */
#include "formats/profile/wall_clock.h"

static const struct {
    enum mshot_state stored;
    enum wall_state state;
    const char *name;
} markers[] = {
    {MSHOT_STATE_RUNNING, WALL_RUNNING, "[running]"},
    {MSHOT_STATE_RUNNABLE, WALL_RUNNABLE, "[runnable]"},
    {MSHOT_STATE_SLEEPING, WALL_WAITING, "[sleeping]"},
    {MSHOT_STATE_DISK, WALL_WAITING, "[disk]"},
};

const char *wall_state_name(enum wall_state state)
{
    static const char *const names[WALL_STATES] = {"running", "runnable", "waiting"};
    return names[state];
}

enum wall_state wall_state_of_frame(const char *name)
{
    for (size_t i = 0; name[0] == '[' && i < COUNT_OF(markers); i++)
        if (strcmp(name, markers[i].name) == 0)
            return markers[i].state;
    return WALL_RUNNING;
}

bool wall_clock_is_among_events(const struct profile *profile)
{
    VEC_FOREACH(event, &profile->events) {
        if (event_is_wall_clock(event))
            return true;
    }
    return false;
}

void wall_clock_complete(struct profile *profile, struct profile_sample *sample, uint64_t periods)
{
    if (periods > 1) {
        struct profile_extra extra = profile->extras.items[sample->extra];
        extra.periods = (uint32_t)MIN_OF(periods, UINT32_MAX);
        VEC_PUSH(&profile->extras, extra);
        sample->extra = (uint32_t)profile->extras.count - 1;
    }
    if (sample->stack && wall_clock_state(sample) == WALL_RUNNING)
        return;
    size_t marker = 0;
    while (markers[marker].stored != (sample->flags & MSHOT_SAMPLE_STATE))
        marker++;
    uint32_t function = profile_marker(profile, markers[marker].name);
    sample->stack =
        profile_stack(profile, sample->stack, profile_function_location(profile, function));
}

static uint64_t periods_of(const struct profile *profile, const struct profile_sample *sample)
{
    return MAX_OF(profile->extras.items[sample->extra].periods, 1);
}

uint64_t wall_clock_step(const struct profile *profile, const struct profile_sample *sample)
{
    uint64_t periods = periods_of(profile, sample);
    bool is_merged = profile->extras.items[sample->extra].is_merged;
    return periods > 1 && !is_merged && !profile->counts_are_weights ? sample->weight / periods : 0;
}

uint64_t wall_clock_last_time(const struct profile *profile, const struct profile_sample *sample)
{
    const struct profile_extra *extra = &profile->extras.items[sample->extra];
    if (extra->is_merged)
        return sample->time_ns + extra->lasted_ns;
    return sample->time_ns + (periods_of(profile, sample) - 1) * wall_clock_step(profile, sample);
}

static uint64_t count_before(const struct profile_sample *sample, uint64_t step, uint64_t periods,
                             uint64_t time_ns)
{
    return time_ns <= sample->time_ns ? 0
                                      : MIN_OF((time_ns - sample->time_ns - 1) / step + 1, periods);
}

uint64_t wall_clock_count_before(const struct profile *profile, const struct profile_sample *sample,
                                 uint64_t time_ns)
{
    return count_before(sample, wall_clock_step(profile, sample), periods_of(profile, sample),
                        time_ns);
}

bool wall_clock_clip(struct profile *profile, struct profile_sample *sample, uint64_t from_ns,
                     uint64_t to_ns)
{
    uint64_t step = wall_clock_step(profile, sample), periods = periods_of(profile, sample);
    if (!step)
        return sample->time_ns >= from_ns && sample->time_ns < to_ns;
    uint64_t first = count_before(sample, step, periods, from_ns);
    uint64_t end = count_before(sample, step, periods, to_ns);
    if (first >= end)
        return false;
    sample->time_ns += first * step;
    sample->weight = (end - first) * step;
    profile->extras.items[sample->extra].periods = (uint32_t)(end - first);
    return true;
}
