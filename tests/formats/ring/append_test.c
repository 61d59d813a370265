/* Runs that are appended to a ring, whatever became of the writers before them. */
#include <errno.h>

#include "base/units.h"
#include "formats/ring/follower.h"
#include "tests/formats/ring/sample_source.h"
#include "tests/support/random.h"

static struct read_back read_ring(void)
{
    AUTO_BUFFER struct buffer bytes = load_file("ring");
    return read_and_verify(bytes.data, bytes.size);
}

static struct ring_writer *append(uint64_t capacity)
{
    struct ring_options options = ring_options_for("ring", capacity);
    options.appends = true;
    struct ring_writer *writer;
    assert_ok(ring_writer_open(&options, &writer));
    ring_writer_keep(writer);
    return writer;
}

static void kill_writer(struct ring_writer *writer)
{
    assert_ok(ring_writer_flush(writer));
    ring_writer_abandon(writer);
}

Test(append, every_sample_is_there_once_or_counted_as_overwritten)
{
    for (uint64_t seed = 1, capacity = 32 << 10; capacity <= 8 << 20; capacity *= 16) {
        uint64_t total = 0;
        for (int run = 0; run < 12; run++) {
            struct ring_writer *writer = append(run ? 0 : capacity);
            uint64_t count = run % 5 == 4 ? 0 : random_below(&seed, 3000);
            add_samples(writer, total, count);
            total += count;
            struct ring_statistics statistics = {0};
            bool closes = random_below(&seed, 2);
            if (closes)
                assert_ok(ring_writer_close(writer, &statistics));
            else
                kill_writer(writer);

            struct read_back back = read_ring();
            cr_assert_eq(back.source.capacity, capacity);
            cr_assert_eq(back.source.damaged_blocks + back.source.damaged_samples, 0);
            cr_assert_eq(back.source.samples + back.source.overwritten, total);
            cr_assert(back.first == back.source.overwritten && back.last == total - 1);
            cr_assert(!closes || statistics.samples == count);
            cr_assert(!closes ||
                      back.source.samples == statistics.earlier + count - statistics.overwritten);
        }
        cr_assert_leq(shell_number("stat -c %%s ring"), capacity);
        cr_assert_str_eq(shell_ok("ls -A; rm ring"), "ring\n");
    }
}

Test(append, a_ring_longer_than_the_pieces_in_which_it_is_read_is_kept_whole)
{
    struct ring_writer *writer = open_ring("ring", 0);
    add_samples(writer, 0, 150000);
    kill_writer(writer);
    cr_assert_gt(shell_number("stat -c %%s ring"), 2 << 20);
    assert_ok(ring_writer_close(append(0), NULL));
    cr_assert_eq(read_ring().source.samples, 150000);
    shell_ok("zstd -qt <ring");
}

Test(append, damage_stays_counted_until_it_is_overwritten)
{
    struct buffer made = make_recording(256 << 10, 9000);
    made.data[made.size / 2] ^= 1;
    write_file("ring", made.data, made.size - 10);
    buffer_deinit(&made);
    struct profile_source before = read_ring().source;
    struct ring_writer *writer = append(0);
    add_samples(writer, 9000, 10);
    assert_ok(ring_writer_close(writer, NULL));
    struct profile_source after = read_ring().source;
    cr_assert(before.damaged_blocks == 2 && after.damaged_blocks == 2);
    cr_assert_eq(after.damaged_samples, before.damaged_samples);
    cr_assert_eq(after.samples, before.samples + 10);

    writer = append(0);
    add_samples(writer, 9010, 30000);
    assert_ok(ring_writer_close(writer, NULL));
    after = read_ring().source;
    cr_assert(after.damaged_blocks == 0 && after.samples + after.overwritten == 39010);
}

Test(append, a_run_that_never_began_leaves_the_file_as_it_was)
{
    struct ring_writer *writer = append(0), *second;
    add_samples(writer, 0, 10);
    struct ring_options options = ring_options_for("ring", 0);
    options.appends = true;
    struct error *error = ring_writer_open(&options, &second);
    cr_assert(error && error->errnum == EWOULDBLOCK);
    error_free(error);
    kill_writer(writer);
    shell_ok("cp ring before");
    assert_ok(ring_writer_open(&options, &writer));
    ring_writer_discard(writer);
    cr_assert_str_eq(shell_ok("cmp ring before && ls -A"), "before\nring\n");
}

Test(append, times_follow_the_calendar_across_runs_and_when_it_is_set)
{
    const uint64_t hour = 3600 * NS_PER_SECOND;
    struct ring_options options = ring_options_for("ring", 0);
    for (uint64_t run = 0; run < 2; run++) {
        struct ring_writer *writer;
        options.appends = run;
        options.run.start_unix_ns = (10 + 5 * run) * hour;
        assert_ok(ring_writer_open(&options, &writer));
        add_samples(writer, 1, 1);
        assert_ok(ring_writer_shift_calendar(writer, run ? -(int64_t)hour : (int64_t)hour));
        add_samples(writer, 2, 1);
        assert_ok(ring_writer_close(writer, NULL));
    }
    AUTO_BUFFER struct buffer bytes = load_file("ring");
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    assert_ok(ring_scan_init(&scan, bytes.data, bytes.size));
    assert_ok(ring_read(&profile, &scan, &(struct ring_read_options){0}));
    static const uint64_t hours[] = {10, 11, 15, 14};
    cr_assert_eq(profile.samples.count, COUNT_OF(hours));
    for (size_t i = 0; i < COUNT_OF(hours); i++)
        cr_assert_eq(profile.sources.items[0].run.start_unix_ns + profile.samples.items[i].time_ns,
                     hours[i] * hour + (1 + i % 2) * NS_PER_MS);
}

Test(append, a_follower_can_leave_the_earlier_runs_out)
{
    struct ring_writer *writer = append(0);
    add_samples(writer, 0, 5000);
    kill_writer(writer);
    writer = append(0);
    struct ring_follower *follower;
    assert_ok(ring_follower_open("ring", &follower));
    assert_ok(ring_follower_skip_earlier_runs(follower));
    add_samples(writer, 5000, 7000);
    assert_ok(ring_writer_flush(writer));
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    uint64_t missed;
    assert_ok(ring_follower_read(follower, &profile, &missed));
    struct read_back back = verify_profile(&profile);
    cr_assert(!missed && back.first == 5000 && back.source.samples == 7000);
    ring_follower_free(follower);
    ring_writer_abandon(writer);
}
