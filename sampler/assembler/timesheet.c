/* Keeps a thread's samples in step with the scheduler's counters. */
#include "sampler/assembler/timesheet.h"

/* In periods. Chance alone puts the samples a little ahead or behind, and correcting all of that
 * would move time from one wait to the next. */
enum {
    WAITING_SLACK = 2,
    RUNNING_SLACK = 3,
    LARGEST_CORRECTION = 16,
    UNSEEN_SLACK = 32,
    SHORTEST_SETTLED_LIFE = 8,
};

#define NOTABLE_ONE_IN 50

static int64_t at_least_0(int64_t number)
{
    return MAX_OF(number, 0);
}

static int64_t give(int64_t *given, int64_t samples)
{
    *given += at_least_0(samples);
    return at_least_0(samples);
}

static int64_t in_periods(const struct timesheet *sheet, int64_t ns)
{
    return (ns + sheet->phase_ns) / sheet->period_ns;
}

int64_t timesheet_take_running(struct timesheet *sheet, uint64_t weight_ns)
{
    int64_t before = in_periods(sheet, sheet->sampled_ns);
    sheet->sampled_ns += (int64_t)weight_ns;
    return give(&sheet->running, in_periods(sheet, sheet->sampled_ns) - before);
}

void timesheet_enter_look(struct timesheet *sheet, const struct source_look *look)
{
    bool is_asleep = look->state != MSHOT_STATE_RUNNING;
    int64_t unexplained_ns = (int64_t)(look->read_ns - look->ran_ns - look->queued_ns) -
                             (sheet->read_ns - sheet->ran_ns - sheet->queued_ns);
    if (!sheet->has_begun) {
        sheet->begin_ns = (int64_t)look->unchanged_ns;
    } else if (!sheet->was_asleep && !is_asleep && !look->may_have_slept) {
        sheet->withheld_ns += unexplained_ns;
        sheet->withheld_lately_ns += unexplained_ns;
    } else {
        /* It has slept, so the scheduler has now counted what we had counted before it: a stay in
         * the queue, or the rest of a tick on a CPU. Only what that cannot cover was withheld. */
        int64_t counted_ns =
            (int64_t)(look->ran_ns + look->queued_ns) - sheet->ran_ns - sheet->queued_ns;
        sheet->withheld_ns -= MIN_OF(sheet->withheld_lately_ns, counted_ns);
        sheet->withheld_lately_ns = 0;
    }
    sheet->has_begun = true;
    sheet->was_asleep = is_asleep;
    sheet->read_ns = (int64_t)look->read_ns;
    sheet->ran_ns = (int64_t)look->ran_ns;
    sheet->queued_ns = (int64_t)look->queued_ns;
    /* A stay in the queue may have begun before the recording. */
    sheet->withheld_ns = MIN_OF(sheet->withheld_ns, sheet->read_ns - sheet->begin_ns -
                                                        sheet->ran_ns - sheet->queued_ns);
}

int64_t timesheet_take_unsampled_running(struct timesheet *sheet)
{
    if (sheet->clock == RUNNING_SAMPLED_BY_CPU)
        return 0;
    int64_t slack = sheet->clock == RUNNING_SAMPLED_BY_THREAD ? RUNNING_SLACK : 0;
    return give(&sheet->running, in_periods(sheet, sheet->ran_ns) - sheet->running - slack);
}

int64_t timesheet_take_runnable(struct timesheet *sheet)
{
    /* The CPU's clock runs on while a hypervisor has the CPU, so that time has samples already. */
    int64_t surplus_ns = at_least_0(sheet->sampled_ns - sheet->ran_ns - sheet->period_ns);
    int64_t withheld_ns = sheet->withheld_ns - MIN_OF(at_least_0(sheet->withheld_ns), surplus_ns);
    return give(&sheet->runnable,
                in_periods(sheet, sheet->queued_ns + withheld_ns) - sheet->runnable);
}

static int64_t owed_waiting(const struct timesheet *sheet)
{
    int64_t waited_ns =
        sheet->read_ns - sheet->begin_ns - sheet->ran_ns - sheet->queued_ns - sheet->withheld_ns;
    return (waited_ns + sheet->period_ns / 2) / sheet->period_ns - sheet->waiting;
}

int64_t timesheet_take_unseen_waiting(struct timesheet *sheet, int64_t periods_since_look)
{
    int64_t slack = UNSEEN_SLACK * MAX_OF(periods_since_look, 1);
    return give(&sheet->waiting, owed_waiting(sheet) - slack);
}

int64_t timesheet_take_waiting(struct timesheet *sheet, int64_t periods)
{
    int64_t owed = owed_waiting(sheet), scale = MAX_OF(periods, 1);
    int64_t least = MIN_OF(owed - WAITING_SLACK * scale, periods + LARGEST_CORRECTION * scale);
    return give(&sheet->waiting, MIN_OF(MAX_OF(periods, least), owed + WAITING_SLACK * scale));
}

struct timesheet_rest timesheet_take_rest(struct timesheet *sheet, uint64_t end_ns)
{
    int64_t life = (MAX_OF((int64_t)end_ns, sheet->read_ns) - sheet->begin_ns) / sheet->period_ns;
    int64_t lack = life - sheet->running - sheet->runnable - sheet->waiting;
    if (!sheet->has_begun || life < SHORTEST_SETTLED_LIFE || lack * NOTABLE_ONE_IN < life ||
        sheet->clock == RUNNING_SAMPLED_BY_CPU)
        return (struct timesheet_rest){0};
    int64_t running =
        give(&sheet->running, MIN_OF(lack, sheet->ran_ns / sheet->period_ns - sheet->running));
    return (struct timesheet_rest){
        running, give(&sheet->waiting, MIN_OF(lack - running, owed_waiting(sheet)))};
}
