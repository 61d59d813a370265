/* Wall-clock samples from made-up looks, whose true times are known. */
#include "sampler/assembler/wall_clock.h"

#include "base/units.h"
#include "formats/ring/follower.h"
#include "tests/support/random.h"
#include "tests/support/shell.h"

#define ZERO_NS   NS_PER_SECOND
#define PERIOD_NS (10 * NS_PER_MS)

static struct target offline;
static struct assembler *assembler;

static void open_ring(uint64_t capacity)
{
    static const struct event_description event = {
        "wall-clock", .period = PERIOD_NS, .flags = MSHOT_EVENT_IS_TIME | MSHOT_EVENT_WALL_CLOCK};
    scratch();
    cr_assert_null(
        assembler_open(&(struct assembler_options){.ring = {"profile.mshot", capacity,
                                                            .run.route = MSHOT_ROUTE_PROC,
                                                            .events = &event, .event_count = 1},
                                                   .zero_ns = ZERO_NS,
                                                   .target = &offline},
                       &assembler));
    assembler_begin_wall_clock(assembler,
                               &(struct wall_clock_options){0, WALL_CLOCK_NO_EVENT, false});
}

static uint64_t time_of(uint64_t round)
{
    return ZERO_NS + round * PERIOD_NS + PERIOD_NS / 2;
}

static void emit(enum source_event_kind kind, pid_t tid, uint64_t round,
                 const struct source_look *look)
{
    struct source_task task = {10, tid, .name = "thread", .process_name = "app"};
    cr_assert_null(assembler_take(
        assembler, &(struct source_event){kind, time_of(round), task, .look = look}));
}

/* The thread was as before until the round before. */
static void look_at(pid_t tid, uint64_t round, struct source_look look)
{
    static const uint64_t frame = 0x1000;
    look.since_ns = time_of(round) - PERIOD_NS;
    look.unchanged_ns = round ? look.since_ns : time_of(0);
    look.read_ns = time_of(round);
    if (look.state != MSHOT_STATE_RUNNING)
        look.stack = (struct source_stack){.form = STACK_WALKED, .frames = &frame, .depth = 1};
    emit(SOURCE_LOOK, tid, round, &look);
}

static void pass_rounds(uint64_t from, uint64_t to)
{
    for (uint64_t round = from; round < to; round++)
        emit(SOURCE_ROUND, 0, round, NULL);
}

static double count(const char *options, const char *part)
{
    return folded_count(shell_ok("microshot fold %s", options), part);
}

Test(wall_clock, a_wait_is_one_row_and_a_sample_for_each_period)
{
    open_ring(0);
    look_at(10, 0, (struct source_look){MSHOT_STATE_SLEEPING, .turns = 1});
    pass_rounds(0, 6000);
    look_at(10, 6000, (struct source_look){MSHOT_STATE_DISK, .turns = 2});
    pass_rounds(6000, 6100);
    emit(SOURCE_LOOKS_END, 10, 6099, NULL);
    struct ring_statistics statistics;
    cr_assert_null(assembler_close(assembler, &statistics));
    cr_assert_eq(statistics.samples, 2);
    cr_assert_eq(statistics.repeats, 6098);
    cr_assert_lt(statistics.bytes, 1000);
    cr_assert_str_eq(shell_ok("microshot fold"),
                     "app;[unknown];[disk] 100\napp;[unknown];[sleeping] 6000\n");
    cr_assert_eq(count("--from 10s --to 12.5s", ""), 250);
    cr_assert_eq(count("--last 1995ms", "[sleeping]"), 100);
    cr_assert_eq(count("--state waiting --from 59.5s", ""), 150);
    cr_assert_eq(shell_number("microshot info --json | jq .samples"), 6100);
}

Test(wall_clock, a_wait_that_never_ended_is_there_after_a_kill)
{
    open_ring(0);
    look_at(10, 0, (struct source_look){MSHOT_STATE_SLEEPING, .turns = 1});
    pass_rounds(0, 500);
    cr_assert_null(ring_writer_flush(assembler_ring(assembler)));
    double samples = count("", "[sleeping]");
    cr_assert(samples > 490 && samples <= 500, "%g", samples);
    assembler_discard(assembler);
}

static void wait_beside_a_busy_thread(uint64_t round)
{
    if (!round)
        look_at(10, 0, (struct source_look){MSHOT_STATE_SLEEPING, .turns = 1});
    look_at(11, round,
            (struct source_look){MSHOT_STATE_DISK,
                                 .turns = 1 + round * (1 + round % 2) + round * round});
    pass_rounds(round, round + 1);
}

Test(wall_clock, a_long_wait_outlives_the_block_in_which_it_began)
{
    open_ring(RING_MIN_CAPACITY);
    for (uint64_t round = 0; round < 60000; round++)
        wait_beside_a_busy_thread(round);
    emit(SOURCE_LOOKS_END, 10, 59999, NULL);
    struct ring_statistics statistics;
    cr_assert_null(assembler_close(assembler, &statistics));
    cr_assert_gt(statistics.overwritten, 0);
    cr_assert_eq(count("--from 595s", "[sleeping]"), 500);
    cr_assert_float_eq(count("", "[sleeping]"), count("", "[disk]"), 10);
    cr_assert_eq(count("", ""), statistics.samples - statistics.overwritten + statistics.repeats);
}

Test(wall_clock, a_follower_gets_each_period_once)
{
    open_ring(1 << 20);
    struct ring_follower *follower;
    cr_assert_null(ring_follower_open("profile.mshot", &follower));
    uint64_t seed = 17, weight = 0, missed;
    for (uint64_t round = 0; round <= 9001; round++) {
        if (round <= 9000)
            wait_beside_a_busy_thread(round);
        else
            emit(SOURCE_LOOKS_END, 10, 9000, NULL);
        if (round <= 9000 && random_below(&seed, 150))
            continue;
        cr_assert_null(ring_writer_flush(assembler_ring(assembler)));
        struct profile profile;
        profile_init(&profile);
        cr_assert_null(ring_follower_read(follower, &profile, &missed));
        cr_assert_eq(missed, 0);
        VEC_FOREACH(sample, &profile.samples)
            weight += profile.threads.items[sample->thread].tid == 10 ? sample->weight : 0;
        profile_deinit(&profile);
    }
    cr_assert_eq(weight, 9001 * PERIOD_NS);
    ring_follower_free(follower);
    assembler_discard(assembler);
}

/* The looks find the thread awake far more often than it is, as when our timer fires with its. */
Test(wall_clock, the_scheduler_s_counters_correct_looks_that_are_biased)
{
    open_ring(0);
    uint64_t seed = 5;
    for (uint64_t round = 0; round < 1000; round++)
        look_at(10, round,
                (struct source_look){random_below(&seed, 2) ? MSHOT_STATE_SLEEPING : 0,
                                     .may_have_slept = true, .ran_ns = round * PERIOD_NS / 10,
                                     .queued_ns = round * PERIOD_NS / 5, .turns = 40 * round});
    emit(SOURCE_LOOKS_END, 10, 999, NULL);
    cr_assert_null(assembler_close(assembler, NULL));
    cr_assert_float_eq(count("", "[running]"), 100, 1);
    cr_assert_float_eq(count("", "[runnable]"), 200, 1);
    cr_assert_float_eq(count("", "[unknown];[sleeping]"), 700, 8);
}

/* The scheduler counts a stay in the queue only when it ends, and a hypervisor's time never. */
Test(wall_clock, a_thread_that_never_slept_is_runnable_when_it_does_not_run)
{
    open_ring(0);
    for (uint64_t round = 0; round < 300; round++)
        look_at(10, round,
                (struct source_look){.ran_ns = round > 200 ? (round - 200) * PERIOD_NS / 2 : 0,
                                     .queued_ns = round > 200 ? 200 * PERIOD_NS : 0});
    emit(SOURCE_LOOKS_END, 10, 299, NULL);
    cr_assert_null(assembler_close(assembler, NULL));
    cr_assert_float_eq(count("--to 2s", "[runnable]"), 200, 2);
    cr_assert_float_eq(count("", "[runnable]"), 250, 2);
    cr_assert_eq(count("", "[sleeping]"), 0);
}

/* Of each ten periods it queues for three, unknown to the counters until it has run and slept. */
Test(wall_clock, a_stay_in_the_queue_counts_once)
{
    open_ring(0);
    for (uint64_t cycle = 0; cycle < 100; cycle++) {
        struct source_look look = {.queued_ns = 3 * cycle * PERIOD_NS, .turns = 2 * cycle};
        for (uint64_t round = 0; round < 4; round++)
            look_at(10, 10 * cycle + round, look);
        look_at(10, 10 * cycle + 4,
                (struct source_look){MSHOT_STATE_SLEEPING, .turns = look.turns + 1,
                                     .queued_ns = look.queued_ns + 3 * PERIOD_NS});
        pass_rounds(10 * cycle + 4, 10 * cycle + 10);
    }
    emit(SOURCE_LOOKS_END, 10, 999, NULL);
    cr_assert_null(assembler_close(assembler, NULL));
    cr_assert_float_eq(count("", "[runnable]"), 300, 3);
    cr_assert_float_eq(count("", "[unknown];[sleeping]"), 700, 4);
}

Test(wall_clock, the_time_that_a_slow_look_takes_counts_once)
{
    static const uint64_t frame = 0x1000;
    open_ring(0);
    emit(SOURCE_LOOK, 10, 100,
         &(struct source_look){MSHOT_STATE_SLEEPING, .since_ns = time_of(99),
                               .unchanged_ns = time_of(100), .read_ns = time_of(180),
                               .stack = {.form = STACK_WALKED, .frames = &frame, .depth = 1}});
    pass_rounds(180, 200);
    emit(SOURCE_LOOKS_END, 10, 199, NULL);
    cr_assert_null(assembler_close(assembler, NULL));
    cr_assert_str_eq(shell_ok("microshot fold"), "app;[unknown];[sleeping] 100\n");
}

Test(wall_clock, a_thread_that_was_woken_and_kept_waiting_is_runnable_where_it_slept)
{
    open_ring(0);
    look_at(10, 0, (struct source_look){MSHOT_STATE_SLEEPING, .turns = 1});
    pass_rounds(0, 100);
    look_at(10, 100, (struct source_look){.queued_ns = 31 * PERIOD_NS, .turns = 2});
    emit(SOURCE_LOOKS_END, 10, 100, NULL);
    cr_assert_null(assembler_close(assembler, NULL));
    cr_assert_str_eq(shell_ok("microshot fold"),
                     "app;[unknown];[runnable] 31\napp;[unknown];[sleeping] 70\n");
}
