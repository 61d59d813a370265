/* A recording that is cut, damaged or torn gives all that is intact, and nothing else. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/ring/freestanding/block.h"
#include "formats/ring/write/seal.h"
#include "tests/formats/ring/sample_source.h"
#include "tests/support/random.h"

/* The smallest ring has the smallest blocks: this is several of them in a few kilobytes. */
enum {
    FEW = 60
};

Test(damage, a_cut_at_every_length_is_reported)
{
    AUTO_BUFFER struct buffer bytes = make_recording(RING_MIN_CAPACITY, FEW);
    uint64_t most = 0;
    for (size_t size = 0; size < bytes.size; size++) {
        AUTO_FREE void *cut = alloc_copy(bytes.data, size);
        struct profile_source source = read_and_verify(cut, size).source;
        if (source.format_version &&
            (!source.damaged_blocks || source.samples + source.damaged_samples != FEW))
            cr_assert_fail("the loss at %zu bytes is not reported", size);
        most = MAX_OF(most, source.samples);
    }
    cr_assert_gt(most, FEW / 2);
}

Test(damage, a_flipped_bit_anywhere_costs_at_most_its_block_and_is_reported)
{
    AUTO_BUFFER struct buffer bytes = make_recording(RING_MIN_CAPACITY, FEW);
    uint64_t seed = 1, harmed = 0;
    for (size_t at = 0; at < bytes.size; at++) {
        char bit = (char)(1 << random_below(&seed, 8));
        bytes.data[at] ^= bit;
        struct profile_source source = read_and_verify(bytes.data, bytes.size).source;
        bytes.data[at] ^= bit;
        if (at == offsetof(struct mshot_ring_header, version))
            continue;
        if (source.damaged_blocks != (source.samples < FEW) ||
            source.samples + source.damaged_samples != FEW || source.overwritten ||
            source.samples < FEW / 3)
            cr_assert_fail("byte %zu: %d samples, %d damaged blocks", at, (int)source.samples,
                           (int)source.damaged_blocks);
        harmed += source.damaged_blocks;
    }
    cr_assert_gt(harmed, bytes.size * 9 / 10);
}

static void damage_oldest_block(uint64_t count)
{
    AUTO_BUFFER struct buffer bytes = make_recording(RING_MIN_CAPACITY, count);
    struct read_back whole = read_and_verify(bytes.data, bytes.size);
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    assert_ok(ring_scan_init(&scan, bytes.data, bytes.size));
    memset((void *)(scan.blocks.items[0].payload - sizeof(struct mshot_block_header)), 0, 16);

    struct profile_source source = read_and_verify(bytes.data, bytes.size).source;
    cr_assert_eq(source.damaged_blocks, 1);
    cr_assert_eq(source.overwritten, whole.source.overwritten);
    cr_assert_eq(source.samples + source.damaged_samples, whole.source.samples);
}

Test(damage, the_oldest_block_of_a_wrapped_ring_is_not_passed_off_as_overwritten)
{
    /* For some of these lengths, closing overwrites a block too. */
    for (uint64_t count = 600; count < 630; count++)
        damage_oldest_block(count);
}

Test(damage, a_writer_killed_at_any_moment_loses_nothing_that_it_stored)
{
    volatile uint64_t *stored =
        mmap(NULL, sizeof *stored, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    uint64_t seed = 2;
    for (int round = 0; round < 40; round++) {
        struct ring_writer *writer = open_ring("ring", RING_MIN_CAPACITY);
        uint64_t end = 300 + random_below(&seed, 600),
                 kill_at = round % 2 ? end : random_below(&seed, end);
        *stored = 0;
        pid_t child = fork();
        if (child == 0) {
            while (*stored < end && !add_numbered_sample(writer, *stored))
                ++*stored;
            _exit(ring_writer_close(writer, NULL) != NULL);
        }
        while (*stored < kill_at)
            usleep(10);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        ring_writer_abandon(writer);

        AUTO_BUFFER struct buffer bytes = load_file("ring");
        struct profile_source source = read_and_verify(bytes.data, bytes.size).source;
        cr_assert_geq(source.samples + source.overwritten, *stored);
        cr_assert_eq(source.damaged_blocks, 0);
    }
}

Test(damage, a_ring_read_while_it_is_written_holds_only_true_samples)
{
    struct ring_writer *writer = open_ring("ring", 256 * 1024);
    pid_t child = fork();
    if (child == 0) {
        for (uint64_t number = 0; number < 30000; number++)
            if (add_numbered_sample(writer, number))
                _exit(1);
        _exit(ring_writer_close(writer, NULL) != NULL);
    }
    ring_writer_abandon(writer);
    AUTO_CLOSE int fd = open("ring", O_RDONLY);
    AUTO_BUFFER struct buffer bytes = {0};
    struct profile_source source;
    bool ended;
    do {
        ended = waitpid(child, NULL, WNOHANG) == child;
        assert_ok(ring_read_fd(fd, "ring", &bytes));
        source = read_and_verify(bytes.data, bytes.size).source;
        cr_assert_eq(source.format_version, MSHOT_FORMAT_VERSION);
    } while (!ended);
    cr_assert(source.closed_cleanly && source.samples + source.overwritten == 30000);
}

Test(damage, a_lane_is_valid_after_every_byte_that_is_put)
{
    uint32_t memory[32] = {0};
    struct mshot_lane lane;
    mshot_lane_open(&lane, memory, sizeof memory, 5, 0, 0);
    size_t committed = 0;
    for (size_t put = 1; put < sizeof memory; put++) {
        mshot_lane_put_byte(&lane, (uint8_t)put);
        if (put % 7 == 0 && mshot_lane_commit(&lane))
            committed = put;
        CLEANUP(ring_scan_deinit) struct ring_scan scan;
        error_free(ring_scan_init(&scan, memory, sizeof memory));
        cr_assert_eq(scan.blocks.count ? scan.blocks.items[0].size : 0, committed);
    }
    cr_assert_eq(committed, 91, "the lane took more than it has room for, or less");
}

Test(damage, a_block_that_expands_past_the_limit_is_refused)
{
    AUTO_BUFFER struct buffer bytes = make_recording(0, 10);
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    assert_ok(ring_scan_init(&scan, bytes.data, bytes.size));
    shell_ok("head -c 100M /dev/zero | zstd -1 -o bomb");
    AUTO_BUFFER struct buffer bomb = load_file("bomb");
    seal_frame(&bytes, &(struct mshot_block_id){scan.ring_id, 1, MSHOT_FORMAT_VERSION, 0, 0, 0},
               bomb.data, bomb.size);

    struct profile_source source = read_and_verify(bytes.data, bytes.size).source;
    cr_assert(source.samples == 10 && source.damaged_blocks == 1);
}

Test(damage, a_copy_of_what_was_found_still_tells_of_the_damage)
{
    AUTO_BUFFER struct buffer bytes = make_recording(RING_MIN_CAPACITY, FEW);
    bytes.data[bytes.size - 3] ^= 1;
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    assert_ok(ring_scan_init(&scan, bytes.data, bytes.size));
    AUTO_BUFFER struct buffer copy = {0};
    ring_scan_write(&scan, &copy);
    struct profile_source source = read_and_verify(copy.data, copy.size).source;
    cr_assert(source.damaged_blocks == 1 && source.samples + source.damaged_samples == FEW);
    write_file("copy", copy.data, copy.size);
    shell_ok("zstd -t copy");
}
