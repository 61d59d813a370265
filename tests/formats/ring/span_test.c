/* Reading a part of a ring, from its file, and merging while reading. */
#include <fcntl.h>

#include "base/cleanup.h"
#include "formats/profile/wall_clock.h"
#include "tests/formats/ring/sample_source.h"
#include "tests/support/random.h"

enum {
    SAMPLES = 30000,
    CAPACITY = 1 << 20
};

static void read_file(struct profile *profile, const char *path, struct ring_read_options options)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY);
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    assert_ok(ring_scan_live_file(&scan, fd));
    profile_init(profile);
    assert_ok(ring_read(profile, &scan, &options));
}

static struct ring_read_options between(uint64_t from_ms, uint64_t to_ms)
{
    return (struct ring_read_options){
        .selection.when = {.from = {"from", .after_start_ns = from_ms * NS_PER_MS},
                           .to = {"to", .after_start_ns = to_ms * NS_PER_MS}}};
}

static void write_ring(void)
{
    struct ring_writer *writer = open_ring("r", CAPACITY);
    add_samples(writer, 0, SAMPLES);
    assert_ok(ring_writer_close(writer, NULL));
}

static uint64_t count_read(const struct profile *profile)
{
    uint64_t count = 0;
    VEC_FOREACH(event, &profile->events)
        count += event->samples_read;
    return count;
}

Test(span, only_the_blocks_of_a_span_are_read_and_all_are_counted, .init = write_ring)
{
    AUTO_PROFILE struct profile whole;
    read_file(&whole, "r", (struct ring_read_options){0});
    struct read_back all = verify_profile(&whole);
    uint64_t seed = 1;
    for (int i = 0; i < 10; i++) {
        uint64_t from = all.first + random_below(&seed, all.last - all.first - 100);
        AUTO_PROFILE struct profile part;
        read_file(&part, "r", between(from, from + 100));
        cr_assert_eq(part.samples.count, 100);
        cr_assert_eq(part.samples.items[0].time_ns, from * NS_PER_MS);
        cr_assert_lt(count_read(&part), all.source.samples * 2 / 3);
        const struct profile_source *source = part.sources.items;
        cr_assert(source->samples == all.source.samples && source->received == SAMPLES &&
                  source->overwritten == all.source.overwritten && !source->damaged_blocks);
    }
}

Test(span, a_span_is_found_in_blocks_that_have_no_labels)
{
    AUTO_BUFFER struct buffer bytes = make_recording(RING_MIN_CAPACITY, 3000);
    cr_assert_null(memmem(bytes.data, bytes.size, "\x5d\x2a\x4d\x18", 4));
    write_file("small", bytes.data, bytes.size);
    AUTO_PROFILE struct profile part;
    read_file(&part, "small", between(2950, 2960));
    cr_assert_eq(part.samples.count, 10);
    cr_assert_eq(part.sources.items[0].samples,
                 read_and_verify(bytes.data, bytes.size).source.samples);
}

Test(span, a_damaged_file_reads_as_its_bytes_do, .init = write_ring)
{
    AUTO_BUFFER struct buffer bytes = load_file("r");
    uint64_t seed = 2;
    for (int i = 0; i < 12; i++) {
        size_t at = 100 + random_below(&seed, bytes.size - 200), gone = i % 3 ? 0 : 50;
        bytes.data[at] ^= 0x10;
        memmove(bytes.data + at, bytes.data + at + gone, bytes.size - at - gone);
        bytes.size -= gone;
        write_file("damaged", bytes.data, bytes.size);
        struct profile_source expected = read_and_verify(bytes.data, bytes.size).source;
        AUTO_PROFILE struct profile profile;
        read_file(&profile, "damaged", (struct ring_read_options){0});
        struct profile_source got = verify_profile(&profile).source;
        cr_assert(got.samples == expected.samples && got.overwritten == expected.overwritten &&
                  got.damaged_samples == expected.damaged_samples &&
                  got.damaged_blocks == expected.damaged_blocks);
    }
}

Test(span, blocks_that_are_overwritten_or_moved_after_the_scan_are_not_called_damaged)
{
    for (int closes = 0; closes <= 1; closes++) {
        struct ring_writer *writer = open_ring(closes ? "closed" : "open", CAPACITY / 4);
        uint64_t written = 0;
        for (; !ring_writer_statistics(writer).overwritten; written += 1000)
            add_samples(writer, written, 1000);
        assert_ok(ring_writer_flush(writer));
        AUTO_CLOSE int fd = open(ring_writer_path(writer), O_RDONLY);
        CLEANUP(ring_scan_deinit) struct ring_scan scan;
        assert_ok(ring_scan_live_file(&scan, fd));
        add_samples(writer, written, written / 3);
        uint64_t overwritten = ring_writer_statistics(writer).overwritten;
        if (closes)
            assert_ok(ring_writer_close(writer, NULL));
        else
            ring_writer_abandon(writer);

        AUTO_PROFILE struct profile profile;
        profile_init(&profile);
        assert_ok(ring_read(&profile, &scan, &(struct ring_read_options){0}));
        struct read_back back = verify_profile(&profile);
        cr_assert_eq(back.last, written - 1);
        cr_assert_eq(back.source.damaged_blocks + back.source.damaged_samples, 0);
        cr_assert_geq(back.source.overwritten, overwritten);
        cr_assert_eq(back.source.samples + back.source.overwritten, written);
    }
}

/* Three threads run in turn every 10 ms. One waits from 1 s to 101 s, which is stored when it ends,
 * and one from 150 s on. */
static void write_waits(void)
{
    const uint64_t period = 10 * NS_PER_MS;
    struct event_description event = {.name = "wall-clock",
                                      .period = period,
                                      .flags = MSHOT_EVENT_IS_TIME | MSHOT_EVENT_WALL_CLOCK};
    struct ring_thread threads[] = {{.tid = 1}, {.tid = 2}, {.tid = 3}, {.tid = 4}};
    struct ring_writer *writer;
    scratch();
    assert_ok(ring_writer_open(
        &(struct ring_options){.path = "r", .events = &event, .event_count = 1}, &writer));
    for (uint64_t i = 0; i <= 15000; i++) {
        struct ring_frame frame = {.address = 1 + i % 5};
        struct ring_sample sample = {i * period, &threads[i % 3], .frames = &frame, .depth = 1};
        assert_ok(ring_writer_add_sample(writer, &sample));
        if (i != 10100 && i != 15000)
            continue;
        sample.thread = &threads[3];
        sample.flags = MSHOT_STATE_SLEEPING | (i == 15000 ? MSHOT_SAMPLE_GOES_ON : 0);
        sample.time_ns = i == 15000 ? i * period : NS_PER_SECOND;
        sample.weight = i == 15000 ? 0 : 100 * NS_PER_SECOND;
        assert_ok(ring_writer_add_sample(writer, &sample));
    }
    assert_ok(ring_writer_prolong_waits(writer, 200 * NS_PER_SECOND));
    assert_ok(ring_writer_close(writer, NULL));
}

static struct tally add_up(const struct profile *profile, struct time_span span, bool waiting)
{
    struct tally sum = {0};
    VEC_FOREACH(sample, &profile->samples) {
        struct tally tally = tally_of_span(profile, sample, span);
        if ((wall_clock_state(sample) == WALL_WAITING) == waiting)
            tally_add(&sum, &tally);
    }
    return sum;
}

Test(span, a_wait_counts_in_a_span_that_is_far_from_its_block, .init = write_waits)
{
    AUTO_PROFILE struct profile early;
    read_file(&early, "r", between(0, 3000));
    cr_assert_eq(add_up(&early, ALL_TIME, true).samples, 200);
    cr_assert_eq(add_up(&early, ALL_TIME, false).samples, 300);
    cr_assert(early.sources.items[0].has_unread_blocks);

    AUTO_PROFILE struct profile late;
    read_file(&late, "r",
              (struct ring_read_options){
                  .selection.when = {.has_last = true, .last_ns = 10 * NS_PER_SECOND}});
    cr_assert_eq(add_up(&late, ALL_TIME, true).samples, 1001);
    cr_assert_eq(add_up(&late, ALL_TIME, false).samples, 0);
}

Test(span, merging_keeps_the_sum_of_every_interval, .init = write_waits)
{
    static const struct merge_options ways[] = {
        {TIME_UNUSED, .threshold = 100},
        {TIME_UNUSED, .threads = THREADS_SUMMED, .keeps_endings = true, .threshold = 100},
        {TIME_INTERVAL, 7 * NS_PER_SECOND, .threshold = 100},
        {TIME_INTERVAL, .most_intervals = 20, .threshold = 100},
        {TIME_AS_FITS, .threads = THREADS_AS_FITS, .threshold = 4000},
    };
    AUTO_PROFILE struct profile exact;
    read_file(&exact, "r", (struct ring_read_options){0});
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        AUTO_PROFILE struct profile merged;
        read_file(&merged, "r", (struct ring_read_options){.merging = ways[i]});
        cr_assert_lt(merged.samples.count, exact.samples.count / 8, "way %zu", i);
        struct intervals intervals = intervals_of(
            profile_zero_unix_ns(&merged), MIN_OF(profile_merged_ns(&merged), 1000 * NS_PER_DAY));
        for (uint64_t time = 0; time < 201 * NS_PER_SECOND; time += intervals.length_ns) {
            struct time_span span = intervals_span(&intervals, intervals_number(&intervals, time));
            for (int waiting = 0; waiting <= 1; waiting++) {
                struct tally want = add_up(&exact, span, waiting),
                             got = add_up(&merged, span, waiting);
                cr_assert(got.samples == want.samples && got.weight == want.weight, "way %zu", i);
                cr_assert_float_eq(got.squares, want.squares, want.squares / 1e9);
            }
        }
    }
}

/* 2,000 processes of one name take turns in 5 stacks. The first of them crashes halfway. */
static void write_processes(void)
{
    static struct ring_thread threads[2000];
    for (uint32_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = (struct ring_thread){.pid = 1 + i, .tid = 1 + i, .process_name = "cc1"};
    struct ring_writer *writer = open_ring("r", 4 << 20);
    for (uint64_t i = 0; i < 40000; i++) {
        struct ring_frame frame = {.address = 1 + i / COUNT_OF(threads) % 5};
        struct ring_sample sample = {i * NS_PER_MS, &threads[i % COUNT_OF(threads)],
                                     .frames = &frame, .depth = 1};
        assert_ok(ring_writer_add_sample(writer, &sample));
        if (i == 20000)
            assert_ok(ring_writer_add_moment(
                writer,
                &(struct ring_moment){MSHOT_RECORD_CRASH, i * NS_PER_MS, .thread = threads}));
    }
    assert_ok(ring_writer_close(writer, NULL));
}

Test(span, many_threads_do_not_multiply_the_stacks, .init = write_processes)
{
    AUTO_PROFILE struct profile summed;
    read_file(&summed, "r",
              (struct ring_read_options){
                  .merging = {TIME_UNUSED, .threads = THREADS_SUMMED, .threshold = 100}});
    cr_assert_eq(summed.samples.count, 5);
    cr_assert_eq(summed.thread_sums.count, 2000);
    VEC_FOREACH(sum, &summed.thread_sums)
        cr_assert_eq(profile_sample_count(&summed, sum), 20);

    AUTO_PROFILE struct profile fitted;
    read_file(&fitted, "r",
              (struct ring_read_options){
                  .merging = {TIME_UNUSED, .threads = THREADS_AS_FITS, .threshold = 100}});
    cr_assert(fitted.sources.items[0].lost_thread_ids);
    cr_assert_eq(fitted.samples.count, 5);
    cr_assert_eq(add_up(&fitted, ALL_TIME, false).samples, 40000);
}

Test(span, the_samples_before_a_crash_are_not_merged, .init = write_processes)
{
    AUTO_PROFILE struct profile profile;
    read_file(&profile, "r",
              (struct ring_read_options){
                  .merging = {TIME_UNUSED, .keeps_endings = true, .threshold = 8000}});
    size_t found = 0;
    VEC_FOREACH(sample, &profile.samples) {
        found +=
            profile.threads.items[sample->thread].pid == 1 && sample->time_ns == 20 * NS_PER_SECOND;
    }
    cr_assert_eq(found, 1);
    cr_assert_lt(profile.samples.count, 30000);
}

Test(span, a_crash_alone_does_not_make_a_timeline_coarse, .init = write_processes)
{
    static const size_t thresholds[] = {1000000, 39999};
    for (size_t i = 0; i < COUNT_OF(thresholds); i++) {
        AUTO_PROFILE struct profile profile;
        read_file(&profile, "r",
                  (struct ring_read_options){.merging = {TIME_AS_FITS, .keeps_endings = true,
                                                         .threshold = thresholds[i]}});
        cr_assert_eq(profile.sources.items[0].merged_ns != 0, i == 1);
        size_t found = 0;
        VEC_FOREACH(sample, &profile.samples)
            found += profile.threads.items[sample->thread].pid == 1 &&
                     sample->time_ns == 20 * NS_PER_SECOND;
        cr_assert_eq(found, 1);
    }
}
