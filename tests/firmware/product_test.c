/* Tasks that come and go, watchdogs, other systems' handlers, and samples sent as they are taken.
 */
#include "tests/firmware/programs/product.h"

#include "tests/firmware/boards.h"

static void run_product(const char *board, enum product_scenario scenario)
{
    run_program(board, "product", "LINK_FLAGS=-Wl,--wrap=cpu_describe_task,--wrap=mshot_walk",
                scenario);
}

Test(product, task_in_a_reused_control_block_has_its_own_name)
{
    run_product("mps2-an385", PRODUCT_REUSED_NAME);
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    cr_assert_gt(folded_count(folded, "long job a;worker;job_a"), 100, "%s", folded);
    cr_assert_gt(folded_count(folded, "long job b;worker;job_b"), 100, "%s", folded);
    assert_lacks(folded, "a;worker;job_b");
    assert_lacks(folded, "b;worker;job_a");
}

Test(product, twenty_tasks_fit_with_the_defaults)
{
    run_product("mps2-an385", PRODUCT_TWENTY_TASKS);
    cr_assert_str_eq(info_json("[.crash.tasks, .notes | length] | tostring"), "[20,0]");
    cr_assert_str_eq(task_summary("network r"), "blocked cpu_yield write_log logger");
    assert_contains(shell_ok("microshot info r.mshot"), "512 of its 1,024 bytes used");
}

Test(product, assert_in_a_handler_goes_on_into_a_task_that_has_overflowed)
{
    run_product("mps2-an385", PRODUCT_OVERFLOW_HOOK);
    assert_begins(info_json(".crash.cause"), "assert, line ");
    assert_contains(crash_stack(), " software_handler raise_interrupt recurse recurse recurse");
    assert_contains(crash_stack(), "recurse worker");
}

Test(product, hang_with_interrupts_masked_has_a_caution_and_the_last_marks)
{
    run_product("mps2-an505", PRODUCT_MASKED_HANG);
    assert_contains(info_json(".crash.cause"), "sampling may have stopped before the hang");
    cr_assert_str_eq(info_json("[.marks[].number] | tostring"),
                     "[4294967292,4294967293,4294967294,4294967295]");
    assert_contains(shell_ok("microshot info r.mshot"), "erase page 4294967295 (0xffffffff)");
}

Test(product, watchdogs_warning_has_both_tasks_of_a_deadlock)
{
    run_product("mps2-an385", PRODUCT_DEADLOCK);
    cr_assert_str_eq(info_json(".crash.cause"), "the watchdog's warning");
    cr_assert_str_eq(crash_stack(), "spin idle");
    cr_assert_str_eq(task_summary("worker"), "cpu_yield take write_flash worker");
    cr_assert_str_eq(task_summary("logger"), "cpu_yield take write_log logger");
}

Test(product, warnings_that_interrupt_the_sampler_damage_nothing)
{
    run_product("mps2-an385", PRODUCT_FALSE_ALARMS);
    cr_assert_str_eq(info_json(".crash.cause, .damaged_blocks"), "the end0");
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    cr_assert_gt(folded_count(folded, "worker;worker;spin "), 100, "%s", folded);
    assert_lacks(folded, "[truncated]");
}

static void handler_of_ones_own_stores_the_crash(const char *board)
{
    run_product(board, PRODUCT_OWN_HANDLER);
    cr_assert_str_eq(info_json(".crash.cause"), "NMI");
    cr_assert_str_eq(crash_stack(), "worker");
    cr_assert_str_eq(info_json(".crash.registers | keys | join(\" \")"),
                     "lr pc r0 r1 r12 r2 r3 r7 sp");
    cr_assert_str_eq(task_summary("logger"), "cpu_yield write_log logger");

    run_product(board, PRODUCT_FATAL_ERROR_HOOK);
    cr_assert_str_eq(info_json(".crash | .cause, .registers.r4"), "kernel oops0x1234");
    cr_assert_str_eq(crash_stack(), "raise_interrupt worker");
}
ON_BOARD(product, handler_of_ones_own_stores_the_crash, m3, "mps2-an385")
ON_M33(product, handler_of_ones_own_stores_the_crash)

/* The samples are the clock, so each has a time of its own. */
static double samples_in_log(const char *log)
{
    shell_ok("microshot recover %s --elf product.elf -o r.mshot", log);
    return folded_count(shell_ok("microshot fold r.mshot"), "");
}

Test(product, stream_has_each_sample_once_and_counts_what_the_line_lost)
{
    run_product("mps2-an385", PRODUCT_STREAM);
    double in_ring = folded_count(shell_ok("microshot fold r.mshot"), "");
    double all = samples_in_log("serial.log");
    cr_assert_gt(all, in_ring);
    cr_assert(all <= PRODUCT_STREAMED_SAMPLES + 1 && all > PRODUCT_STREAMED_SAMPLES - 200, "%f",
              all);
    cr_assert_str_eq(info_json("[.overwritten, .damaged_blocks, .notes, .crash.cause] | tostring"),
                     "[0,0,[],\"the end\"]");

    shell_ok("sed '1,30d; 300d' serial.log >cut.log");
    double rest = samples_in_log("cut.log");
    cr_assert(rest < all && rest > 0.85 * all, "%f of %f", rest, all);
    cr_assert_eq(rest + atof(info_json(".overwritten + .damaged_samples")), all);
}
