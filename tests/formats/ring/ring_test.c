/* What is written to a ring comes back, and the file behaves as a ring. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "tests/formats/ring/sample_source.h"

enum {
    SMALL_RING = 64 * 1024
};

static struct read_back read_file(const char *path)
{
    AUTO_BUFFER struct buffer bytes = load_file(path);
    return read_and_verify(bytes.data, bytes.size);
}

static void read_profile(struct profile *profile, const char *path)
{
    AUTO_BUFFER struct buffer bytes = load_file(path);
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    profile_init(profile);
    assert_ok(ring_scan_init(&scan, bytes.data, bytes.size));
    assert_ok(ring_read(profile, &scan, &(struct ring_read_options){0}));
}

Test(ring, every_field_of_every_sample_comes_back)
{
    AUTO_BUFFER struct buffer bytes = make_recording(0, 20000);
    struct read_back back = read_and_verify(bytes.data, bytes.size);
    cr_assert_eq(back.source.samples, 20000);
    cr_assert(back.source.closed_cleanly && !back.source.damaged_blocks &&
              !back.source.overwritten);
}

Test(ring, zstd_accepts_a_closed_file_whether_empty_short_or_wrapped)
{
    for (uint64_t count = 0; count < 20000; count = count * 100 + 100) {
        AUTO_BUFFER struct buffer bytes = make_recording(SMALL_RING, count);
        shell_ok("zstd -t made.mshot");
    }
}

Test(ring, wrap_keeps_the_newest_samples_with_their_modules_and_counts_the_rest)
{
    struct ring_writer *writer = open_ring("ring", SMALL_RING);
    for (uint64_t count = 1000; count <= 20000; count += 1000) {
        add_samples(writer, count - 1000, 1000);
        struct read_back back = read_file("ring");
        struct stat status;
        cr_assert(stat("ring", &status) == 0 && status.st_size <= SMALL_RING);
        cr_assert_eq(back.last, count - 1);
        cr_assert_eq(back.source.overwritten, back.first);
        cr_assert_eq(back.source.overwritten, ring_writer_statistics(writer).overwritten);
        cr_assert_eq(back.source.samples + back.source.overwritten, count);
        cr_assert(!back.source.closed_cleanly && !back.source.damaged_blocks);
    }
    assert_ok(ring_writer_close(writer, NULL));
    struct read_back back = read_file("ring");
    cr_assert_gt(back.source.overwritten, 0);
    cr_assert_eq(back.source.samples + back.source.overwritten, 20000);
}

Test(ring, a_snapshot_is_a_closed_copy_and_the_ring_goes_on)
{
    struct ring_writer *writer = open_ring("ring", SMALL_RING);
    add_samples(writer, 0, 5000);
    assert_ok(ring_writer_snapshot(writer, "snapshot", UINT64_MAX, NULL));
    add_samples(writer, 5000, 10);
    struct read_back back = read_file("snapshot");
    cr_assert(back.source.closed_cleanly && back.last == 4999 && back.source.received == 5000);
    shell_ok("zstd -t snapshot");
    cr_assert_eq(read_file("ring").last, 5009);
    ring_writer_abandon(writer);
}

Test(ring, a_snapshot_of_the_recent_past_counts_the_rest_as_overwritten)
{
    struct ring_writer *writer = open_ring("ring", 4 << 20);
    add_samples(writer, 0, 20000);
    assert_ok(ring_writer_snapshot(writer, "snapshot", 1, NULL));
    struct read_back back = read_file("snapshot");
    cr_assert(back.first > 0 && back.last == 19999 && !back.source.damaged_blocks);
    cr_assert_eq(back.source.overwritten, back.first);
    ring_writer_abandon(writer);
}

struct growth {
    struct ring_urgent_work urgent;
    struct ring_writer *writer;
    uint64_t samples;
};

static void grow(struct ring_urgent_work *urgent)
{
    struct growth *growth = CONTAINER_OF(urgent, struct growth, urgent);
    add_samples(growth->writer, growth->samples, 20000);
    growth->samples += 20000;
}

Test(ring, a_long_snapshot_lets_the_ring_go_round_meanwhile)
{
    struct growth growth = {{grow}, open_ring("ring", 512 * 1024), 0};
    while (!ring_writer_statistics(growth.writer).overwritten)
        grow(&growth.urgent);
    struct ring_statistics before = ring_writer_statistics(growth.writer);
    assert_ok(ring_writer_snapshot(growth.writer, "snapshot", UINT64_MAX, &growth.urgent));
    cr_assert_gt(ring_writer_statistics(growth.writer).overwritten, before.overwritten);

    struct read_back back = read_file("snapshot");
    cr_assert_eq(back.source.samples, before.samples - before.overwritten);
    cr_assert(back.last == before.samples - 1 && !back.source.damaged_blocks);
    ring_writer_abandon(growth.writer);
}

Test(ring, overwritten_samples_no_longer_count_as_truncated)
{
    struct ring_thread thread = {.pid = 1, .tid = 1, .name = "a", .process_name = "a"};
    struct ring_sample sample = {.thread = &thread,
                                 .flags = MSHOT_SAMPLE_TRUNCATED,
                                 .frames = &(struct ring_frame){.address = 1},
                                 .depth = 1};
    struct ring_writer *writer = open_ring("ring", SMALL_RING);
    while (!ring_writer_statistics(writer).overwritten)
        assert_ok(ring_writer_add_sample(writer, &sample));
    struct ring_statistics statistics;
    assert_ok(ring_writer_close(writer, &statistics));
    cr_assert_eq(statistics.truncated, statistics.samples - statistics.overwritten);
}

Test(ring, totals_moments_and_late_names_come_back)
{
    struct ring_module jit = {.description = {.path = "[jit]", .kind = MSHOT_MODULE_JIT}};
    struct ring_thread thread = {.pid = 1, .tid = 2, .name = "a;b", .process_name = "p"};
    struct ring_frame frame = {&jit, NULL, 0x5010};
    struct ring_writer *writer = open_ring("ring", 0);
    assert_ok(ring_writer_add_sample(
        writer, &(struct ring_sample){.thread = &thread, .frames = &frame, .depth = 1}));
    assert_ok(ring_writer_add_symbol(
        writer, &jit, &(struct ring_symbol){.name = "late", .start = 0x5000, .size = 0x20}));
    assert_ok(ring_writer_add_moment(
        writer, &(struct ring_moment){.type = MSHOT_RECORD_CRASH,
                                      .thread = &thread,
                                      .text = "x\033",
                                      .code = -6,
                                      .has_fault_address = true,
                                      .registers = &(struct ring_register){7, UINT64_MAX},
                                      .register_count = 1,
                                      .frames = &frame,
                                      .depth = 1}));
    ring_writer_set_total(writer, MSHOT_TOTALS_LOST, 41);
    ring_writer_set_event_counts(writer, 1, 9, 100, 25);
    assert_ok(ring_writer_close(writer, NULL));

    AUTO_PROFILE struct profile profile;
    read_profile(&profile, "ring");
    const struct profile_moment *crash = profile.moments.items;
    cr_assert_eq(profile.sources.items[0].totals[MSHOT_TOTALS_LOST], 41);
    cr_assert_eq(profile.events.items[1].running_ns, 25);
    cr_assert(crash->has_fault_address && crash->fault_address == 0 && crash->code == -6);
    cr_assert_eq(crash->registers.items[0].value, UINT64_MAX);
    cr_assert_str_eq(crash->text, "x\\x1b");
    cr_assert_str_eq(profile.threads.items[crash->thread].name, "a:b");
    cr_assert_eq(crash->stack, profile.samples.items[0].stack);
    uint32_t function =
        profile_lines(&profile, profile.stacks.items[crash->stack].location)->function;
    cr_assert_str_eq(profile.functions.items[function].name, "late");
}

static struct profile_sample store_deep_stack(uint64_t capacity, size_t depth, size_t *depth_read)
{
    struct ring_module module = {.description.path = "deep"};
    struct ring_thread thread = {.process_name = "p"};
    AUTO_FREE struct ring_frame *frames = alloc_zeroed(depth, sizeof *frames);
    for (size_t i = 0; i < depth; i++)
        frames[i] = (struct ring_frame){&module, NULL, 0x100000 * (i + 1)};
    struct ring_writer *writer = open_ring("ring", capacity);
    assert_ok(ring_writer_add_sample(
        writer, &(struct ring_sample){.thread = &thread, .frames = frames, .depth = depth}));
    assert_ok(ring_writer_close(writer, NULL));

    AUTO_PROFILE struct profile profile;
    read_profile(&profile, "ring");
    uint32_t stack = profile.samples.items[0].stack;
    cr_assert_eq(profile.locations.items[profile.stacks.items[stack].location].address, 0x100000);
    for (*depth_read = 0; stack; stack = profile.stacks.items[stack].parent)
        ++*depth_read;
    return profile.samples.items[0];
}

Test(ring, a_stack_past_the_limit_or_the_block_keeps_its_inner_end_and_is_marked)
{
    size_t depth;
    cr_assert_eq(store_deep_stack(0, MSHOT_MAX_DEPTH, &depth).flags, 0);
    cr_assert_eq(depth, MSHOT_MAX_DEPTH);
    cr_assert_eq(store_deep_stack(0, MSHOT_MAX_DEPTH + 1, &depth).flags, MSHOT_SAMPLE_TRUNCATED);
    cr_assert_eq(store_deep_stack(RING_MIN_CAPACITY, 1000, &depth).flags, MSHOT_SAMPLE_TRUNCATED);
    cr_assert_lt(depth, 1000);
}

Test(ring, an_earlier_recording_becomes_old_and_a_discarded_run_puts_all_back)
{
    write_text("out", "second");
    write_text("out.old", "first");
    ring_writer_discard(open_ring("out", 0));
    cr_assert_str_eq(shell_ok("cat out out.old; ls -A"), "secondfirstout\nout.old\n");

    struct ring_writer *writer = open_ring("out", 0);
    add_samples(writer, 0, 1);
    assert_ok(ring_writer_close(writer, NULL));
    cr_assert_str_eq(shell_ok("cat out.old; ls -A; stat -c %%a out"), "secondout\nout.old\n600\n");
}

Test(ring, a_full_disk_is_an_error_and_all_that_was_stored_stays_readable)
{
    struct ring_writer *writer = open_ring("ring", 1 << 20);
    struct rlimit limit = {200 * 1024, RLIM_INFINITY};
    signal(SIGXFSZ, SIG_IGN);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
    struct error *error = NULL;
    uint64_t stored = 0;
    while (!(error = add_numbered_sample(writer, stored)))
        stored++;
    assert_contains(error->hint, "free some space");
    error_free(error);
    error_free(ring_writer_close(writer, NULL));

    struct read_back back = read_file("ring");
    cr_assert_eq(back.source.samples, stored);
    cr_assert_eq(back.source.damaged_blocks, 0);
}

Test(ring, a_link_that_another_user_planted_is_not_followed)
{
    require(HAS_ROOT);
    shell_ok("mkdir folder; echo precious >folder/victim; ln -s folder/victim out; ln -s folder "
             "way; chown -h nobody out way");
    const char *paths[] = {"out", "way/victim"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct ring_writer *writer;
        struct error *error = ring_writer_open(&(struct ring_options){.path = paths[i]}, &writer);
        cr_assert_not_null(error);
        assert_contains(error->message, "symbolic link of another user");
        error_free(error);
    }
    cr_assert_str_eq(shell_ok("cat folder/*"), "precious\n");
}
