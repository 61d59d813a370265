/* Keeps the last few marks, and stores them with a crash. */
#include "sampler/firmware/freestanding/ring.h"

#if MSHOT_MARKS

enum {
    MAX_LABEL_BYTES = 24
};

/* Not every processor can add atomically. A mark that interrupts another between its first two
 * steps is replaced by it, whole. */
void mshot_mark_number(const char *label, uint32_t number)
{
    if (!mshot_run.reset_reason)
        return; /* the marks of the run before are yet to be stored */
    unsigned cpu = mshot_cpu_number();
    volatile struct mshot_marks *marks = &mshot_ring.progress.marks[cpu];
    volatile struct mshot_mark *mark = &marks->latest[marks->count++ % MSHOT_MARKS];
    mark->label = NULL;
    mark->number = number;
    mark->time = mshot_run.cpus[cpu].time;
    mark->label = label ? label : "";
}

static void put_mark(struct mshot_lane *lane, const volatile struct mshot_mark *mark)
{
    mshot_lane_put_byte(lane, MSHOT_RECORD_MARK);
    mshot_lane_put_number(lane, MSHOT_MOMENT_TIME, mark->time);
    mshot_put_text(lane, MSHOT_MOMENT_TEXT, mark->label, MAX_LABEL_BYTES);
    mshot_lane_put_number(lane, MSHOT_MOMENT_CODE, mark->number);
    mshot_lane_end_record(lane);
}

/* Where not all fit, the oldest are left out. */
void mshot_put_marks(struct mshot_lane *lane)
{
    for (unsigned cpu = 0; cpu < MSHOT_CPUS; cpu++) {
        const volatile struct mshot_marks *marks = &mshot_ring.progress.marks[cpu];
        unsigned first = 0;
        do {
            for (unsigned i = first; i < MSHOT_MARKS; i++) {
                const volatile struct mshot_mark *mark =
                    &marks->latest[(marks->count + i) % MSHOT_MARKS];
                if (mark->label)
                    put_mark(lane, mark);
            }
        } while (!mshot_lane_commit(lane) && ++first < MSHOT_MARKS);
    }
}

void mshot_clear_marks(void)
{
    for (unsigned i = 0; i < MSHOT_CPUS * MSHOT_MARKS; i++)
        mshot_ring.progress.marks[i / MSHOT_MARKS].latest[i % MSHOT_MARKS].label = NULL;
}

#endif
