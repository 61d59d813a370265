/* Decides when the fast clock runs, and thins its samples. */
#include "sampler/perf/fast_clock.h"

#include "base/hash.h"
#include "base/units.h"
#include "kernel-shim/linux/events/open.h"

#define REST_NS NS_PER_SECOND

/* Where kernel time is left out, the ordinary clock may be in step with a program's user code and
 * get more than its due. Only a fast clock that gives less than two thirds as much is behind. */
#define SAMPLE_REPAYS 1.5

enum {
    /* The clock runs while threads live for fewer periods than this, on average. A longer life is
     * misjudged by less than 3%. */
    BRIEF_LIFE = 32,
    /* In samples that are wanted. It takes more than two exits to start the clock. */
    AT_COMMAND_START = 12,
    ENOUGH_TO_START = 2 * BRIEF_LIFE + 1,
    MOST_WANTED = 4 * BRIEF_LIFE,

    /* The ordinary clock can be so many samples ahead for no reason, and two more for each CPU. */
    OWED_BY_CHANCE = 8,

    /* A buffer that holds fewer samples would be full within milliseconds at the highest rate. */
    ROOMY_BUFFER_SAMPLES = 96,
    FACTOR_IN_SMALL_BUFFER = 4,
};

void fast_clock_init(struct fast_clock *clock, struct perf_streams *streams,
                     const struct perf_plan *plan)
{
    *clock = (struct fast_clock){.streams = streams, .factor = 1, .draws = units_now_ns()};
    uint32_t event = balance_choose_event(plan->descriptions, plan->event_count);
    const struct event_description *description = &plan->descriptions[event];
    if (!(description->flags & MSHOT_EVENT_IS_TIME))
        return;
    clock->factor = event_fast_clock_factor(description->period, streams->source);
    if (plan->buffers.sample_bytes / plan->sampling[event].stack_bytes < ROOMY_BUFFER_SAMPLES)
        clock->factor = MIN_OF(clock->factor, FACTOR_IN_SMALL_BUFFER);
    if (clock->factor == 1)
        return;
    clock->most_owed = OWED_BY_CHANCE + 2 * plan->buffers.cpu_count;
    streams->fast_event = event;
    clock->ordinary_period_ns = description->period;
    streams->fast_period_ns = (description->period - 1) / clock->factor;
    if (streams->samples_at_exec) {
        clock->may_run = clock->runs = true;
        clock->until_ns = UINT64_MAX;
        clock->wanted_samples = AT_COMMAND_START;
    }
}

/* Recent kernels add the periods that they skipped to a sample's own. The fast period does not
 * divide the ordinary one, so that they can still be told apart. */
bool fast_clock_has_period(const struct fast_clock *clock, uint32_t event, uint64_t period)
{
    return clock->factor > 1 && event == clock->streams->fast_event &&
           period % clock->ordinary_period_ns;
}

static bool covers(const struct fast_clock *clock, uint64_t time_ns)
{
    return time_ns >= clock->from_ns && time_ns < clock->until_ns;
}

/* Exactly one in each group, so that thinning adds no noise to the total. */
static bool draw(struct fast_clock *clock)
{
    if (!clock->place)
        clock->chosen_place = (unsigned)(hash_u64(++clock->draws) % clock->factor);
    bool is_chosen = clock->place == clock->chosen_place;
    clock->place = (clock->place + 1) % clock->factor;
    return is_chosen;
}

/* The kernel skips the fast clock's periods if samples take too long, as those of very deep stacks
 * do. The ordinary clock shows that, and then takes over. */
static bool is_behind(struct fast_clock *clock, uint64_t time_ns)
{
    if (clock->owed_samples < (double)clock->most_owed) {
        clock->owed_samples++;
        return false;
    }
    fast_clock_note_loss(clock, time_ns);
    return true;
}

bool fast_clock_keeps(struct fast_clock *clock, uint32_t event, bool is_fast, uint64_t time_ns)
{
    if (clock->factor <= 1 || event != clock->streams->fast_event)
        return true;
    bool is_covered = covers(clock, time_ns);
    if (is_fast ? !is_covered || !draw(clock) : is_covered && !is_behind(clock, time_ns))
        return false;
    if (is_fast)
        clock->owed_samples -= MIN_OF(clock->owed_samples, SAMPLE_REPAYS);
    clock->wanted_samples -= clock->wanted_samples > 0;
    return true;
}

double fast_clock_note_exit(struct fast_clock *clock, uint64_t time_ns)
{
    clock->wanted_samples = MIN_OF(clock->wanted_samples + BRIEF_LIFE, MOST_WANTED);
    return covers(clock, time_ns) ? 1.0 / clock->factor : 1;
}

void fast_clock_note_loss(struct fast_clock *clock, uint64_t time_ns)
{
    if (clock->runs)
        clock->rest_until_ns = time_ns + REST_NS;
}

void fast_clock_update(struct fast_clock *clock, int64_t our_clock_offset_ns)
{
    if (clock->factor <= 1 || !clock->may_run)
        return;
    uint64_t now_ns = units_now_ns() - (uint64_t)our_clock_offset_ns;
    bool runs = clock->wanted_samples >= (clock->runs ? 1 : ENOUGH_TO_START) &&
                now_ns >= clock->rest_until_ns;
    bool switches = runs != clock->runs;
    clock->has_run_since_totals |= runs || clock->runs;
    /* Each switch is made a second time, for the threads that were being born during the first. */
    if (switches || clock->switch_is_fresh)
        perf_streams_switch_fast(clock->streams, 0, runs);
    clock->switch_is_fresh = switches;
    clock->runs = runs;
    if (switches && runs)
        clock->from_ns = units_now_ns() - (uint64_t)our_clock_offset_ns;
    if (switches) {
        clock->until_ns = runs ? UINT64_MAX : now_ns;
        clock->owed_samples = 0;
    }
}

uint64_t fast_clock_read_losses(struct fast_clock *clock)
{
    if (clock->runs || clock->has_run_since_totals)
        clock->lost = perf_streams_read_fast_losses(clock->streams);
    clock->has_run_since_totals = false;
    return clock->lost;
}
