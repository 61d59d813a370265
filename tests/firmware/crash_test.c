/* Faults, asserts and hangs, and what is kept of them across resets. */
#include "tests/firmware/boards.h"

#include "base/buffer.h"
#include "base/file.h"
#include "formats/ring/reader.h"

#define FOUR_CALLS "third second first worker"

struct register_file {
    unsigned count, sp;
    uint32_t not_set; /* by fault_with_registers() */
};

static struct register_file register_file(const char *board)
{
    if (!strcmp(board, "virt-armv8"))
        return (struct register_file){32, 31, 0};
    if (!strncmp(board, "virt-riscv", 10))
        return (struct register_file){32, 2, 1};
    if (!strcmp(board, "leon3"))
        return (struct register_file){32, 14, 1 | 3u << 30};
    return (struct register_file){16, 13, 1 << 15};
}

static void assert_known_registers(const char *board)
{
    AUTO_BUFFER struct buffer bytes = {0};
    AUTO_PROFILE struct profile profile;
    struct ring_scan scan;
    profile_init(&profile);
    cr_assert_null(file_read("r.mshot", SIZE_MAX, &bytes));
    cr_assert_null(ring_scan_init(&scan, bytes.data, bytes.size));
    cr_assert_null(ring_read(&profile, &scan, &(struct ring_read_options){.name = "r.mshot"}));
    ring_scan_deinit(&scan);

    struct register_file file = register_file(board);
    const struct profile_moment *crash = profile.moments.items;
    cr_assert_eq(crash->type, MSHOT_RECORD_CRASH);
    cr_assert_eq(crash->registers.count, file.count);
    const struct profile_register *registers = crash->registers.items;
    for (unsigned i = 0; i < file.count; i++) {
        uint64_t expected = i == file.sp || i == REGISTER_WITH_SP
                                ? registers[REGISTER_WITH_SP].value
                                : KNOWN_VALUE + i;
        cr_assert_eq(registers[i].number, i);
        cr_assert(file.not_set >> i & 1 || registers[i].value == expected, "register %u", i);
    }
}

static void assert_whole_crash(const char *stack)
{
    assert_begins(crash_stack(), stack);
    assert_lacks(shell_ok("microshot info r.mshot | sed -n '/^Crash/,/^$/p'"), "truncated");
}

static void every_register_and_frame_comes_back(const char *board)
{
    run_case(board, CASE_REGISTERS);
    assert_known_registers(board);
    assert_whole_crash("fault_with_registers " FOUR_CALLS);
    if (strcmp(board, "microbit"))
        assert_contains(info_json(".crash.cause"), " instruction");
}
ON_EVERY_BOARD(crash, every_register_and_frame_comes_back)
ON_M33(crash, every_register_and_frame_comes_back)
ON_RV32(crash, every_register_and_frame_comes_back)

static void alignment_word_is_undone(const char *board)
{
    run_case(board, CASE_REGISTERS_UNALIGNED);
    assert_known_registers(board);
    assert_whole_crash("fault_with_odd_registers_pushed " FOUR_CALLS);
}
ON_CORTEX_M(crash, alignment_word_is_undone)

Test(crash, task_that_used_the_fpu_has_its_exact_sp)
{
    run_case("mps2-an386", CASE_REGISTERS_AFTER_FPU);
    assert_known_registers("mps2-an386");
    assert_whole_crash("fault_with_registers " FOUR_CALLS);
}

static void assert_gives_its_text_and_only_true_callers(const char *board)
{
    run_case(board, CASE_DECOYS);
    cr_assert_str_eq(info_json(".crash.cause"), "queue.c:42: count < capacity");
    assert_whole_crash("mshot_crash fail_assert leave_decoys " FOUR_CALLS);
    assert_contains(shell_ok("microshot fold r.mshot"), "third;leave_decoys;warm_up;spin ");
}
ON_EVERY_BOARD(crash, assert_gives_its_text_and_only_true_callers)

static void call_through_a_bad_pointer_has_its_callers(const char *board)
{
    run_case(board, CASE_BAD_POINTER_CALL);
    /* Only the host can leave such a frame, and a 2 KiB ring has too little of the stack. */
    if (!strcmp(board, "microbit"))
        assert_begins(crash_stack(), "[unknown] " FOUR_CALLS);
    else
        assert_whole_crash("[unknown] " FOUR_CALLS);
}
ON_EVERY_BOARD(crash, call_through_a_bad_pointer_has_its_callers)

static void stack_goes_on_from_a_handler_into_the_task(const char *board)
{
    run_case(board, CASE_FAULT_IN_INTERRUPT);
    assert_whole_crash("mshot_crash fail_assert after_sample ");
    assert_contains(crash_stack(), " hang worker");
}
ON_EVERY_BOARD(crash, stack_goes_on_from_a_handler_into_the_task)
ON_M33(crash, stack_goes_on_from_a_handler_into_the_task)
ON_RV32(crash, stack_goes_on_from_a_handler_into_the_task)

/* A SPARC that cannot save a window stops without taking a trap. */
static void endless_recursion_does_not_fault_the_handler(const char *board)
{
    run_case(board, CASE_ENDLESS_RECURSION);
    const char *info = shell_ok("microshot info r.mshot");
    assert_contains(info, "in         worker");
    assert_contains(info, "Task idle");
    assert_contains(shell_ok("microshot fold r.mshot"), ";recurse;recurse;recurse;");
    if (strncmp(board, "virt", 4)) {
        assert_contains(crash_stack(), "recurse recurse");
        assert_contains(info_json(".crash.cause"), "as when a stack overflows");
    }
}
ON_ALL_BUT_SPARC(crash, endless_recursion_does_not_fault_the_handler)

/* It is over before a sample can land in it. */
Test(crash, overflow_of_a_stack_limit_is_named_and_no_register_is_invented)
{
    run_case("mps2-an505", CASE_QUICK_RECURSION);
    const char *cause = info_json(".crash.cause");
    assert_contains(cause, "stack overflow (STKOF)");
    assert_lacks(cause, "handler");
    assert_begins(crash_stack(), "recurse recurse recurse recurse");
    cr_assert_str_eq(info_json(".crash | .pc, (.registers | keys | join(\" \"))"),
                     "nullr10 r11 r4 r5 r6 r7 r8 r9");
}

static void nonsense_in_a_task_does_not_fault_the_handler(const char *board)
{
    run_case(board, CASE_NONSENSE_BOUNDS);
    assert_begins(crash_stack(), "mshot_crash fail_assert " FOUR_CALLS);
    assert_contains(shell_ok("microshot info r.mshot"), "Task [unreadable]");
}
ON_EVERY_BOARD(crash, nonsense_in_a_task_does_not_fault_the_handler)

static void fault_in_a_hook_leaves_the_crash(const char *board)
{
    run_case(board, CASE_FAULT_IN_HOOK);
    assert_lacks(shell_ok("microshot info r.mshot"), "Task idle");
    assert_whole_crash("mshot_crash fail_assert " FOUR_CALLS);
}
ON_BOARD(crash, fault_in_a_hook_leaves_the_crash, armv8, "virt-armv8")
ON_BOARD(crash, fault_in_a_hook_leaves_the_crash, riscv, "virt-riscv")

static void crash_is_kept_when_its_task_cannot_be_named(const char *board)
{
    run_case(board, CASE_FAULT_IN_CURRENT_TASK_HOOK);
    assert_contains(shell_ok("microshot info r.mshot"), "in         [unreadable]");
    assert_whole_crash("mshot_crash fail_assert " FOUR_CALLS);
}
ON_BOARD(crash, crash_is_kept_when_its_task_cannot_be_named, riscv, "virt-riscv")

static void overwritten_state_loses_neither_crash_nor_samples(const char *board)
{
    run_case(board, CASE_STATE_OVERWRITTEN);
    assert_whole_crash("mshot_crash fail_assert " FOUR_CALLS);
    cr_assert_gt(folded_count(shell_ok("microshot fold r.mshot"), "worker;warm_up;spin "), 50);
    const char *info = shell_ok("microshot info r.mshot");
    assert_contains(info, "began with: power-on, crashed");
    assert_contains(info, "Hottest just before the crash");
    cr_assert_str_eq(info_json(".damaged_blocks"), "0");
}
ON_BOARD(crash, overwritten_state_loses_neither_crash_nor_samples, m3, "mps2-an385")
ON_BOARD(crash, overwritten_state_loses_neither_crash_nor_samples, riscv, "virt-riscv")

Test(crash, tasks_that_do_not_fit_are_told_of)
{
    run_case("mps2-an385", CASE_MANY_TASKS);
    assert_whole_crash("mshot_crash fail_assert " FOUR_CALLS);
    assert_contains(shell_ok("microshot info r.mshot"), "did not fit: raise MSHOT_CRASH_BYTES");
}

static void assert_hung_in(const char *board, enum scenario scenario, const char *path)
{
    run_case(board, scenario);
    assert_begins(info_json(".crash.cause"), "watchdog");
    const char *info = shell_ok("microshot info r.mshot");
    assert_contains(info, "began with: watchdog");
    assert_contains(info, " hang at ");
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    cr_assert_gt(folded_count(folded, path), 100, "%s", folded);
    cr_assert_eq(folded_count(folded, path), folded_count(folded, ";hang;spin "), "%s", folded);
    cr_assert_str_eq(info_json(".damaged_blocks"), "0");
}

static void hang_in_a_task_is_found(const char *board)
{
    assert_hung_in(board, CASE_HANG_IN_TASK, "worker;worker;hang_somewhere;hang;spin ");
}
ON_MPS2(watchdog, hang_in_a_task_is_found)

static void hang_in_a_handler_is_found(const char *board)
{
    assert_hung_in(board, CASE_HANG_IN_HANDLER,
                   "worker;worker;hang_somewhere;raise_interrupt;software_handler;hang;spin ");
    assert_hung_in(board, CASE_HANG_IN_NESTED_HANDLER_AFTER_FPU,
                   "worker;worker;hang_somewhere;raise_interrupt;software_handler;raise_interrupt;"
                   "urgent_handler;hang;spin ");
    assert_hung_in(board, CASE_HANG_IN_HANDLER_ON_MAIN_STACK,
                   "main;reset;board_start_c;main;hang_somewhere;raise_interrupt;software_handler;"
                   "hang;spin ");
}
ON_MPS2(watchdog, hang_in_a_handler_is_found)

static void hang_in_a_critical_section_is_found(const char *board)
{
    assert_hung_in(board, CASE_HANG_IN_CRITICAL_SECTION,
                   "worker;worker;hang_somewhere;critical_section;hang;spin ");
}
ON_MPS2(watchdog, hang_in_a_critical_section_is_found)

static void reset_loop_keeps_the_first_crash_and_its_samples(const char *board)
{
    run_case(board, CASE_RESET_LOOP);
    assert_whole_crash("mshot_crash fail_assert " FOUR_CALLS);
    const char *folded = shell_ok("microshot fold r.mshot");
    cr_assert_gt(folded_count(folded, "worker;warm_up;spin "), 50);
    assert_lacks(folded, "later_run");
    cr_assert_str_eq(info_json(".damaged_blocks"), "0");
    if (strcmp(board, "microbit")) {
        assert_contains(shell_ok("microshot info r.mshot --run %d", BOOTS_IN_THE_LOOP - 1),
                        "a later crash");
    }
}
ON_BOARD(resets, reset_loop_keeps_the_first_crash_and_its_samples, m3, "mps2-an385")
ON_BOARD(resets, reset_loop_keeps_the_first_crash_and_its_samples, m0, "microbit")
ON_BOARD(resets, reset_loop_keeps_the_first_crash_and_its_samples, sparc, "leon3")

Test(resets, clearing_a_crash_makes_way_for_the_next)
{
    run_case("mps2-an385", CASE_CLEARED_CRASH);
    cr_assert_str_eq(info_json(".crash.cause"), "a later crash");
    cr_assert_str_eq(info_json(".damaged_blocks"), "0");
    assert_contains(shell_ok("microshot fold r.mshot"), "later_run;warm_up;spin ");
    assert_contains(shell_ok("microshot fold --run 1 r.mshot"), "worker;worker;warm_up;spin ");
}

Test(resets, noise_of_a_cold_start_is_not_taken_for_data)
{
    run_case("mps2-an385", CASE_NOISE);
    cr_assert_str_eq(info_json("[.damaged_blocks, .overwritten] | tostring"), "[0,0]");
    assert_contains(shell_ok("microshot info r.mshot | grep power-on"), " 1  ");
    assert_whole_crash("mshot_crash fail_assert " FOUR_CALLS);
}

Test(export, ring_read_in_parts_is_a_dump)
{
    run_case("mps2-an385", CASE_READ_IN_PARTS);
    shell_ok("head -c 16384 serial.log >parts.bin && "
             "microshot recover parts.bin --elf cases.elf -o parts.mshot");
    const char *folded = shell_ok("microshot fold parts.mshot");
    cr_assert_geq(folded_count(folded, ""), 300);
    cr_assert_str_eq(folded, shell_ok("microshot fold r.mshot"));
}
