/* The example, on every board: its profile, its crash, and its serial log. */
#include "tests/firmware/boards.h"

/* scheduler_run_task() is a frame only where its call is no tail call. */
#define TASK(name)                                                                                 \
    name ">" name "_task " name ">start_task " name ">scheduler_run_task start_task>" name         \
         "_task scheduler_run_task>" name "_task " name "_task>cpu_yield " name ">cpu_yield "

static const char true_calls[] = TASK("sensor") TASK("radio") TASK("display") TASK("idle") //
    "start_task>scheduler_run_task cpu_yield>switch_tasks switch_tasks>scheduler_switch "
    "sensor_task>read_sensor read_sensor>filter filter>work radio_task>receive_packet "
    "receive_packet>checksum receive_packet>parse_header parse_header>read_field checksum>work "
    "display_task>draw draw>work work>step step>mix idle_task>mshot_idle "
    "second CPU>reset reset>second_cpu_main reset>board_start_second_cpu "
    "board_start_second_cpu>second_cpu_main "
    "second_cpu_main>read_sensor second_cpu_main>checksum second_cpu_main>draw";

/* The known shares are those of the work. The idle task's compression comes on top of it. */
static void assert_shares(const char *folded)
{
    static const struct {
        const char *path;
        double percent;
    } known[] = {{";read_sensor;filter;work", 60}, {";checksum;work", 30}, {";draw;work", 10}};
    double work = folded_count(folded, ";work");
    cr_assert_geq(work, 0.85 * folded_count(folded, ""));
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        double share = 100 * folded_count(folded, known[i].path) / work;
        cr_assert_float_eq(share, known[i].percent, 5, "%s has %.1f%%", known[i].path, share);
    }
}

/* QEMU runs one CPU at a time while both counters run, and often holds the first for dozens of
 * periods. That CPU is then rightly sampled where it stands, so only the second has known shares.
 */
static void assert_shares_of_two_cpus(const char *folded)
{
    double all = folded_count(folded, ""), second = folded_count(folded, "second CPU;");
    cr_assert_float_eq(second / all, 0.5, 0.15, "the second CPU has %.0f of %.0f", second, all);
    assert_shares(shell_ok("microshot fold --no-inline r.mshot | grep '^second CPU;'"));
    assert_contains(folded, ";sensor_task;read_sensor;filter;work");
    assert_contains(folded, ";receive_packet;checksum;work");
}

/* gdb goes on past a task's first function, into whatever its stack was made with, and in assembly
 * it gives the line of a call's delay slot. */
static void assert_crash_agrees_with_gdb(void)
{
    const char *ours = shell_ok("microshot info r.mshot | sed -n '/^Crash/,/^$/p' | "
                                "awk '/^  #/ { sub(\".*/\", \"\", $4); print $2, $4 }' | "
                                "sed 's/\\.S:.*/.S/'");
    const char *theirs = shell_ok(
        "pc=$(microshot info r.mshot | awk '$1 == \"pc\" { print $2; exit }'); . board.sh; "
        "gdb-multiarch -batch -nx demo.elf -ex 'set backtrace limit 8' -ex \"target "
        "remote | exec $qemu demo.bin -nic none -display none -serial none -monitor none -S -gdb "
        "stdio\" -ex 'tbreak sensor_task' -ex continue -ex 'set samples_taken = 1000000' "
        "-ex \"break *$pc\" -ex continue -ex backtrace -ex kill | "
        "sed -nE 's/^#[0-9]+ +(0x[0-9a-f]+ in )?([a-z_]+) .* at (.*\\/)?/\\2 /p' | "
        "sed 's/\\.S:.*/.S/' || true");
    assert_begins(crash_stack(), "read_field parse_header receive_packet radio_task");
    assert_begins(theirs, ours);
}

static void profile_and_crash_are_right(const char *board)
{
    run_demo(board);
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    if (strcmp(board, "virt-armv8") == 0)
        assert_shares_of_two_cpus(folded);
    else
        assert_shares(folded);
    cr_assert_leq(folded_count(folded, "[truncated]"), 0.02 * folded_count(folded, ""));
    assert_only_true_calls(folded, true_calls);
    cr_assert_str_eq(info_json("[.lost, .damaged_blocks] | tostring"), "[0,0]");
    cr_assert_str_eq(info_json(".firmware_version, .device_id"), "1.4.2demo-0001");
    if (!strncmp(board, "mps2", 4))
        cr_assert_geq(folded_count(folded, ""), 2000, "a 16 KiB ring holds too few");

    double latest = folded_count(shell_ok("microshot fold --last 20ms r.mshot"), "");
    cr_assert(latest > 0 && latest < folded_count(folded, ""), "the samples have no times");

    assert_crash_agrees_with_gdb();
    const char *tasks = shell_ok("microshot info r.mshot | awk '/^Task/ { print $2 } "
                                 "/^  #1 / { print $2 }' | xargs");
    assert_contains(tasks, "sensor sensor_task display display_task idle idle_task");

    shell_ok("microshot recover serial.log --elf demo.elf -o log.mshot");
    cr_assert_str_eq(shell_ok("microshot fold --no-inline log.mshot"), folded);
}
ON_EVERY_BOARD(demo, profile_and_crash_are_right)
ON_M33(demo, profile_and_crash_are_right)
ON_RV32(demo, profile_and_crash_are_right)
ON_BOARD(demo, profile_and_crash_are_right, sbi, "virt-riscv-sbi")

/* Two tests share a build, to save its time. */
static void run_with_other_settings(void)
{
    build_firmware("mps2-an385", "other-settings", "demo",
                   "SETTINGS='-DMSHOT_COMPRESS=0 -DMSHOT_RING_BYTES=40960 "
                   "-include tests/firmware/programs/late_clock.h'");
    run_firmware("demo", "");
}

Test(demo, clock_may_start_late_and_wrap)
{
    run_with_other_settings();
    cr_assert_str_eq(info_json(".overwritten"), "0", "the first sample must be among them");
    cr_assert_float_eq(folded_count(shell_ok("microshot fold --last 1s r.mshot"), ""), 1000, 1);
    cr_assert_eq(folded_count(shell_ok("microshot fold --last 5s r.mshot"), ""),
                 folded_count(shell_ok("microshot fold r.mshot"), ""));
}

Test(demo, works_without_the_encoder)
{
    run_with_other_settings();
    assert_lacks(shell_ok("arm-none-eabi-nm demo.elf"), "mshot_encode");
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    cr_assert_geq(folded_count(folded, ""), 1000);
    assert_shares(folded);
    assert_begins(crash_stack(), "read_field parse_header");
}

Test(demo, works_unoptimised_and_built_by_clang)
{
    build_firmware("mps2-an385", "clang", "demo",
                   "COMPILER='clang --target=arm-none-eabi -fshort-enums' OPTIMISE=-O0 "
                   "SETTINGS=-DMSHOT_SAMPLE_HZ=397");
    run_firmware("demo", "");
    assert_only_true_calls(shell_ok("microshot fold --no-inline r.mshot"), true_calls);
    assert_begins(crash_stack(), "read_field parse_header receive_packet radio_task");
    cr_assert_str_eq(info_json(".damaged_blocks"), "0");
}

Test(demo, without_rules_the_crash_is_whole_and_the_user_is_told)
{
    build_firmware("mps2-an385", "mps2-an385", "bare", "RULES=true");
    run_firmware("bare", "");
    struct ran fold = shell("microshot fold --no-inline r.mshot");
    assert_contains(fold.err, "try: microshot rules ");
    assert_contains(fold.out, "sensor;[truncated];step;mix ");
    assert_only_true_calls(fold.out, true_calls);
    assert_begins(crash_stack(), "read_field parse_header receive_packet radio_task");
}

Test(demo, make_prints_the_post_mortem_and_leaves_its_files)
{
    const char *out = shell_ok("MAKEFLAGS= make -C $SOURCE firmware-demo BOARD=microbit "
                               "BUILD=$(realpath --relative-base=$SOURCE $BUILD)");
    assert_contains(out, "HardFault");
    assert_contains(out, "parse_header");
    shell_ok("cd $BUILD/firmware/microbit && test -s demo.elf -a -s ram.bin && "
             "grep -q '<html' flame.html");
}

/* Each run of QEMU begins with empty RAM. The flash is carried over, but for the program. */
Test(demo, crash_in_flash_outlasts_a_loss_of_power_and_an_update)
{
    build_firmware("microbit", "microbit", "old", "PROGRAM=examples/firmware/keep_in_flash.c");
    shell_ok("printf 'ram=0x3f000\\nram_bytes=4096\\n' >>board.sh && "
             "$SOURCE/examples/firmware/run.sh ./old.bin && mv ram.bin slot.bin");
    build_firmware("microbit", "microbit", "new",
                   "PROGRAM=examples/firmware/keep_in_flash.c PROGRAM_FLAGS='-DVERSION=\\\"2\\\"'");
    shell_ok("truncate -s $((0x3f000)) new.bin && cat slot.bin >>new.bin && "
             "$SOURCE/examples/firmware/run.sh ./new.bin && "
             "microshot recover serial.log --elf old.elf -o r.mshot");
    cr_assert_str_eq(info_json(".firmware_version"), "1.4.2");
    assert_begins(crash_stack(), "mshot_crash do_work main");
    cr_assert_geq(folded_count(shell_ok("microshot fold r.mshot"), ";do_work"), 50);
}
