/* record, top and flame through QEMU's gdb server. */
#include "tests/firmware/fleet.h"

#define THROUGH_GDB "--gdb $(cat server) "
#define RECORD      "microshot record -o r.mshot " THROUGH_GDB

TestSuite(gdb, .fini = stop_server);

static double fact(const char *filter)
{
    return strtod(info_json(filter), NULL);
}

static void assert_running(void)
{
    assert_contains(ask_monitor("info status"), "VM status: running");
}

static void serve_fleet(const char *board, enum fleet_scenario scenario)
{
    build_fleet(board, 1);
    start_server("fleet", fleet_options(scenario, 0));
}

/* The same code, in which the host finds no ring. */
static void serve_plain(const char *board)
{
    serve_fleet(board, FLEET_FOREVER);
    shell_ok(". board.sh; ${tools}objcopy -N mshot_ring --rename-section .mshot_ring=.other "
             "fleet.elf plain.elf");
}

static struct ran record_until(const char *elf, const char *condition)
{
    return shell(RECORD "--elf %s & until %s; do kill -0 $! || break; sleep 0.1; done; "
                        "kill -TERM $!; wait $!",
                 elf, condition);
}

Test(gdb, the_examples_samples_come_once_each_and_then_its_crash)
{
    build_demo(FLEET_BOARD);
    start_server("demo", "-icount shift=7");
    struct ran ran = record_until("demo.elf", "grep -q Halted serial.log");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(ran.err, "held the board");
    assert_running();

    /* A busy machine can keep us away for longer than the ring lasts, but that is counted. */
    cr_assert_eq(fact(".samples + .lost"),
                 shell_number("microshot recover serial.log --elf demo.elf -o - | "
                              "microshot info --json - | jq .received"));
    cr_assert_geq(fact(".samples"), 3000);
    cr_assert_leq(fact(".truncated"), 20);
    assert_begins(crash_stack(), "read_field parse_header receive_packet radio_task");
    assert_contains(info_json(".crash.cause"), "bus error");
    cr_assert_str_eq(info_json(".route + .firmware_version"), "gdb1.4.2");
    assert_contains(shell_ok("microshot info r.mshot"), "the board was reset (software)");
    assert_contains(shell("microshot recover r.mshot --write-core core").err,
                    "record --gdb keeps no");
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    cr_assert_float_eq(folded_count(folded, ";read_sensor;filter;work") /
                           folded_count(folded, ";work"),
                       0.6, 0.05);
}

static void halting_gives_true_stacks(const char *board)
{
    serve_plain(board);
    struct ran ran =
        record_until("plain.elf -F 500",
                     "[ \"$(microshot info --json r.mshot | jq '.samples > 300')\" = true ]");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(ran.err, "halted for each sample");
    assert_running();

    /* QEMU stops only between runs of its own, so where it does is no fair sample. */
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    double in_spin = folded_count(folded, ";spin ");
    cr_assert_gt(in_spin, 10, "%s", folded);
    cr_assert_eq(folded_count(folded, ";worker;work;heavy;spin ") +
                     folded_count(folded, ";worker;work;light;spin "),
                 in_spin, "%s", folded);
    assert_lacks(shell_ok("microshot fold r.mshot | grep ';spin [0-9]*$'"), "truncated");
}
ON_BOARD(gdb, halting_gives_true_stacks, m3, FLEET_BOARD)
ON_BOARD(gdb, halting_gives_true_stacks, armv7, "virt-armv7")
ON_BOARD(gdb, halting_gives_true_stacks, riscv, "virt-riscv")

Test(gdb, the_board_runs_on_after_sigkill)
{
    serve_plain(FLEET_BOARD);
    for (int round = 0; round < 4; round++) {
        shell("rm -f r.mshot; " RECORD "--elf plain.elf -F 10000 & "
              "until [ -s r.mshot ]; do sleep 0.02; done; sleep 0.05; kill -KILL $!; wait $!");
        while (!strstr(ask_monitor("info chardev"), "disconnected"))
            continue;
        assert_running();
    }
}

Test(gdb, top_and_flame_take_it_too)
{
    serve_fleet(FLEET_BOARD, FLEET_FOREVER);
    assert_contains(shell_ok("microshot top --batch --updates 2 --interval 300ms " THROUGH_GDB
                             "--elf fleet.elf"),
                    "spin");
    shell_ok("microshot flame -o f.svg --duration 300ms " THROUGH_GDB "--elf fleet.elf");
    assert_contains(shell_ok("cat f.svg"), "heavy");
    assert_running();
}

Test(gdb, another_build_is_refused_and_the_end_of_the_server_keeps_the_samples)
{
    build_fleet(FLEET_BOARD, 2);
    serve_fleet(FLEET_BOARD, FLEET_FOREVER);
    struct ran ran = shell(RECORD "--elf fleet2.elf");
    cr_assert_eq(ran.status, 125);
    assert_contains(ran.err, "the board does not run fleet2.elf");
    assert_running();

    ran = shell(RECORD "--elf fleet.elf & until microshot fold r.mshot >/dev/null 2>&1; "
                       "do sleep 0.05; done; echo quit >monitor; wait $!");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(ran.err, "closed the connection");
    cr_assert_str_eq(info_json(".closed_cleanly and .samples > 0"), "true");
    assert_contains(shell(RECORD "--elf fleet.elf").err, "start the gdb server");
    assert_contains(shell("microshot record --gdb 3333 --elf fleet.elf").err, "HOST:PORT");
    assert_contains(shell(RECORD).err, "--gdb needs --elf");
}

Test(gdb, a_server_that_has_psp_leads_from_a_handler_into_its_task)
{
    require_program("python3");
    build_fleet(FLEET_BOARD, 1);
    const char *state = shell_ok(
        ". board.sh; ${tools}objcopy -N mshot_ring --rename-section .mshot_ring=.other fleet.elf "
        "plain.elf; python3 $SOURCE/tests/firmware/programs/server.py fleet.bin %lx %lx >said & "
        "until [ -s said ]; do sleep 0.02; done; microshot record -o r.mshot --duration 1s "
        "--gdb 127.0.0.1:$(cat said) --elf plain.elf && wait && tail -n 1 said",
        symbol_address("fleet", "after_sample"), symbol_address("fleet", "spin"));
    cr_assert_str_eq(state, "running\n");
    assert_begins(shell_ok("microshot fold r.mshot"), "board;spin;after_sample ");
}
