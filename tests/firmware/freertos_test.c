/* The port for FreeRTOS, on a stand-in for the kernel that has its layouts of saved registers. */
#include "tests/firmware/boards.h"
#include "tests/firmware/programs/kernel.h"

static void run_kernel(const char *board, enum kernel_scenario scenario)
{
    run_program(board, "kernel", "LINK_FLAGS=-Wl,--allow-multiple-definition", scenario);
}

static void assert_whole(const char *summary, const char *start)
{
    assert_begins(summary, start);
    assert_lacks(summary, "[truncated]");
}

static void assert_every_task(void)
{
    assert_whole(task_summary("sleeper"), "blocked yield wait sleeper");
    assert_whole(task_summary("listener"), "blocked yield wait listener");
    assert_whole(task_summary("retired"), "suspended yield wait retired");
    cr_assert_str_eq(info_json(".crash | .thread.name, (.tasks | length)"), "worker3");
    /* A task that blocks steps over 256 bytes, and uses less than as many again. */
    cr_assert_str_eq(info_json("[.crash.tasks[] | .stack_bytes - .stack_unused_bytes | "
                               ". > 256 and . < 640] | all"),
                     "true");
}

static void overflow_goes_on_from_the_switch_into_its_task(const char *board)
{
    run_kernel(board, KERNEL_OVERFLOW);
    assert_every_task();
    cr_assert_str_eq(info_json(".crash | .cause, .truncated"), "stack overflowfalse");
    assert_contains(crash_stack(), "vTaskSwitchContext task_switch yield wait worker");
    assert_contains(shell_ok("microshot fold r.mshot"), "worker;task_switch;vTaskSwitchContext");
}
ON_CORTEX_M(freertos, overflow_goes_on_from_the_switch_into_its_task)
ON_M33(freertos, overflow_goes_on_from_the_switch_into_its_task)
ON_RV32(freertos, overflow_goes_on_from_the_switch_into_its_task)

Test(freertos, older_frame_of_risc_v_is_told_apart)
{
    run_kernel("virt-riscv32", KERNEL_OLDER_LAYOUT);
    assert_every_task();
    assert_begins(crash_stack(), "mshot_crash worker");
}

Test(freertos, ruined_pointers_cost_only_their_tasks)
{
    run_kernel("mps2-an385", KERNEL_RUINED_LIST);
    assert_begins(crash_stack(), "mshot_crash worker");
    assert_whole(task_summary("listener"), "blocked yield wait listener");
    cr_assert_str_eq(task_summary("retired"), "suspended [truncated]");
}
