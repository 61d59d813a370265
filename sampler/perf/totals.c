/* Works out what was counted, lost and held back, for the recording to say how far to trust it. */
#include "sampler/perf/recorder.h"

/* Returns the samples that the kernel says were lost. */
static uint64_t update_counts(struct perf_recorder *recorder)
{
    uint64_t lost = 0;
    for (uint32_t index = 0; index < recorder->route.event_count; index++) {
        struct perf_reading reading = perf_streams_read(&recorder->streams, index);
        /* Only hardware has too few counters; any other difference is that between two reads. */
        enum event_kind kind = recorder->events.events.items[index].kind;
        if (kind != EVENT_HARDWARE && kind != EVENT_OTHER_PMU)
            reading.enabled_ns = reading.running_ns;
        ring_writer_set_event_counts(recorder->writer, index, reading.count, reading.enabled_ns,
                                     reading.running_ns);
        lost += reading.lost;
    }
    return lost;
}

void perf_update_totals(struct perf_recorder *recorder)
{
    struct perf_losses *losses = &recorder->losses;
    struct perf_reading news = perf_streams_read(&recorder->streams, PERF_TRACKING_EVENT);
    uint64_t lost = update_counts(recorder);
    if (!recorder->request->whole_machine)
        recorder->route.cpu_ns = news.running_ns;

    /* A record tells of a loss only once there is room again, and not of what kind it was. Where
     * the kernel's own counts cannot tell either, we assume the worst of both. */
    bool told_apart = perf_counts_lost_records() && !recorder->streams.save_descriptors;
    uint64_t unsorted = told_apart ? 0 : losses->in_shared_buffers;
    lost = MAX_OF(lost, losses->in_sample_buffers + unsorted);
    uint64_t lost_tracking = MAX_OF(news.lost, losses->in_tracking_buffers + unsorted);
    if (lost_tracking > losses->news)
        process_table_reload(&recorder->processes);
    losses->news = lost_tracking;
    recorder->route.lost = lost + losses->samples_otherwise;

    struct ring_writer *writer = recorder->writer;
    ring_writer_set_total(writer, MSHOT_TOTALS_LOST, recorder->route.lost);
    ring_writer_set_total(writer, MSHOT_TOTALS_LOST_RECORDS, losses->news);
    ring_writer_set_total(writer, MSHOT_TOTALS_THROTTLED, losses->throttles);
    ring_writer_set_total(writer, MSHOT_TOTALS_THROTTLED_NS, losses->throttled_ns);
}
