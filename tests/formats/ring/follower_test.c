/* A follower gives each sample once, counts what it missed, and reads only what is new. */
#include "formats/ring/follower.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "tests/formats/ring/sample_source.h"
#include "tests/support/random.h"

enum {
    SMALL_RING = 64 * 1024,
    LARGE_RING = 4 << 20,
};

static struct ring_writer *writer;
static struct ring_follower *follower;
static uint64_t written, given, missed;

static void begin(uint64_t capacity)
{
    writer = open_ring("ring", capacity);
    assert_ok(ring_follower_open("ring", &follower));
}

static void end(void)
{
    if (writer)
        ring_writer_abandon(writer);
    ring_follower_free(follower);
}

TestSuite(follower, .fini = end);

static void write_more(uint64_t count)
{
    add_samples(writer, written, count);
    written += count;
}

static void close_ring(void)
{
    assert_ok(ring_writer_close(TAKE(writer), NULL));
}

/* Samples say which they are, so one that came twice or was skipped uncounted would show here. */
static struct profile_source follow(void)
{
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    uint64_t missed_now, next = given + missed;
    assert_ok(ring_follower_read(follower, &profile, &missed_now));
    struct read_back back = verify_profile(&profile);
    given += profile.samples.count;
    missed += missed_now;
    if (profile.samples.count) {
        cr_assert_geq(back.first, next);
        cr_assert_lt(back.last, given + missed);
    }
    return back.source;
}

/* What the kernel says that this thread has read so far. */
static uint64_t bytes_read(void)
{
    AUTO_BUFFER struct buffer text = {0};
    assert_ok(file_read("/proc/thread-self/io", 4096, &text));
    return strtoull(strstr(buffer_text(&text), "rchar:") + strlen("rchar:"), NULL, 10);
}

static uint64_t bytes_read_to_follow(void)
{
    uint64_t before = bytes_read();
    follow();
    return bytes_read() - before;
}

Test(follower, gives_each_sample_once_across_seals_wraps_and_the_close)
{
    begin(SMALL_RING);
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        write_more(random_next(&seed) % (round % 3 ? 4 : 500));
        cr_assert_eq(follow().damaged_blocks, 0);
        cr_assert_eq(given, written);
    }
    cr_assert_gt(ring_writer_statistics(writer).overwritten, written / 2);
    write_more(300);
    close_ring();
    cr_assert(follow().closed_cleanly);
    cr_assert_eq(follow().samples, 0);
    cr_assert_eq(given, written);
    cr_assert_eq(missed, 0);
}

Test(follower, counts_what_was_overwritten_before_it_came_and_then_keeps_up_cheaply)
{
    begin(SMALL_RING);
    for (int lap = 0; lap < 3; lap++) {
        uint64_t before = written, missed_before = missed;
        write_more(10000);
        struct profile_source source = follow();
        cr_assert_eq(missed - missed_before, ring_writer_statistics(writer).overwritten - before);
        cr_assert(source.overwritten == missed - missed_before && !source.damaged_blocks);
        write_more(200);
        cr_assert_lt(bytes_read_to_follow(), SMALL_RING / 3);
        cr_assert_eq(given + missed, written);
    }
    write_more(10000);
    close_ring();
    follow();
    cr_assert_eq(given + missed, written);
}

Test(follower, reads_only_what_is_new)
{
    enum {
        HEADERS = 1024 /* and the file in /proc */
    };
    begin(LARGE_RING);
    write_more(30000);
    cr_assert_gt(bytes_read_to_follow(), 200 * HEADERS);
    cr_assert_lt(bytes_read_to_follow(), HEADERS);
    write_more(1);
    cr_assert_lt(bytes_read_to_follow(), 2 * HEADERS);

    /* Across seals it reads what the file grew by, and one lane at most. */
    uint64_t size = ring_writer_statistics(writer).bytes;
    write_more(20000);
    uint64_t growth = ring_writer_statistics(writer).bytes - size;
    cr_assert_gt(growth, 0);
    cr_assert_lt(bytes_read_to_follow(), growth + LARGE_RING / 8 + HEADERS);

    close_ring();
    cr_assert_lt(bytes_read_to_follow(), size / 4);
    cr_assert_eq(given, written);
}

Test(follower, never_needs_a_block_again_that_it_has_given)
{
    begin(LARGE_RING);
    uint64_t first_block = ring_writer_statistics(writer).bytes;
    AUTO_CLOSE int fd = open("ring", O_WRONLY | O_CLOEXEC);
    for (int round = 0; round < 4; round++) {
        write_more(10000);
        cr_assert_eq(follow().damaged_blocks, 0);
        size_t size = ring_writer_statistics(writer).bytes - first_block;
        AUTO_FREE void *zeros = calloc(1, size);
        cr_assert_eq(file_write_at(fd, zeros, size, (off_t)first_block), 0);
    }
    cr_assert_eq(given, written);
}

Test(follower, counts_a_damaged_block_and_goes_on)
{
    begin(LARGE_RING);
    uint64_t first_block = ring_writer_statistics(writer).bytes;
    write_more(10000);
    AUTO_CLOSE int fd = open("ring", O_WRONLY | O_CLOEXEC);
    cr_assert_eq(file_write_at(fd, "damage", 6, (off_t)first_block + 100), 0);
    cr_assert_eq(follow().damaged_blocks, 1);
    write_more(10000);
    cr_assert_eq(follow().damaged_blocks, 0);
    cr_assert(missed && given + missed == written);
}

static atomic_bool writer_is_done;

static void *write_and_close(void *unused)
{
    write_more(100000);
    close_ring();
    writer_is_done = true;
    return unused;
}

Test(follower, accounts_for_every_sample_of_a_writer_that_does_not_wait)
{
    begin(SMALL_RING);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, write_and_close, NULL), 0);
    while (!writer_is_done)
        follow();
    pthread_join(thread, NULL);
    follow();
    cr_assert_eq(given + missed, written);
}
