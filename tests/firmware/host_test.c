/* What the host makes of boards' dumps: joining, cores, several images, and triage. */
#include "tests/firmware/fleet.h"

#define RECOVER "microshot recover --elf fleet.elf -o r.mshot "

static double fact(const char *filter)
{
    return strtod(info_json(filter), NULL);
}

static void run_fleet(enum fleet_scenario scenario, int variation)
{
    run_firmware("fleet", fleet_options(scenario, variation));
}

Test(join, twelve_prints_give_each_sample_once)
{
    build_fleet(FLEET_BOARD, 1);
    run_fleet(FLEET_PRINTS, 0);
    double taken = fact(".received");
    cr_assert_lt(fact(".samples"), taken * 0.9);
    assert_contains(shell(RECOVER "serial.log").err, "from 12 dumps in a serial log");
    cr_assert_eq(fact(".samples"), taken);
    cr_assert_eq(fact(".overwritten + .damaged_blocks"), 0);
    const char *folded = shell_ok("microshot fold r.mshot");

    /* As files in any order, one of them twice, with one that is no dump. */
    shell_ok("awk '/^mshot1:........00000000/ { n++ } { print > (\"part\" (n * 7 %% 13)) }' "
             "serial.log && echo hello >part99 && " RECOVER "part* part7");
    cr_assert_str_eq(shell_ok("microshot fold r.mshot"), folded);

    shell_ok(RECOVER "serial.log --pick 1");
    cr_assert_float_eq(fact(".received"), 400, 10);
}

Test(join, gaps_are_counted_and_a_loss_of_power_is_not_bridged)
{
    build_fleet(FLEET_BOARD, 1);
    run_fleet(FLEET_RARE_PRINTS, 0);
    double taken = fact(".received");
    shell_ok("awk '/^mshot1:........00000000/ { n++ } n %% 4 == 0' serial.log >gaps.log");
    assert_contains(shell(RECOVER "gaps.log").err, "in 2 places two dumps have no block in common");
    cr_assert_eq(fact(".samples + .overwritten"), taken);
    cr_assert_gt(fact(".overwritten"), 1000);

    run_fleet(FLEET_PRINTS, 0);
    taken = fact(".received");
    struct ran ran = shell("cat gaps.log serial.log | " RECOVER "-");
    assert_contains(ran.err, "holds 15 dumps; taking number 15 and 11 that go with it");
    cr_assert_eq(fact(".samples"), taken);
    assert_contains(shell("cat gaps.log serial.log | " RECOVER "- --pick 1 --join").err,
                    "from 3 dumps");
}

Test(join, a_log_of_three_crashes_shows_the_last_and_triage_counts_each_once)
{
    build_fleet(FLEET_BOARD, 1);
    run_fleet(FLEET_REPORTS_EACH_CRASH, 0);
    shell_ok(RECOVER "serial.log");
    cr_assert_str_eq(info_json("[.run, (.runs[] | select(.crashed).run)] | tostring"), "[3,1,2,3]");
    cr_assert_str_eq(shell_ok("cat serial.log serial.log >twice && "
                              "microshot triage twice --json | jq -c 'map(.count)'"),
                     "[3]\n");
    cr_assert_str_eq(shell_ok("microshot triage r.mshot --json | jq -c 'map(.count)'"), "[3]\n");

    shell_ok("awk '/^mshot1:........00000000/ { n++; k = 0 } n != 2 || !k++' serial.log >cut");
    const char *text = shell_ok("microshot triage cut");
    assert_begins(text, "2 crashes in 1 group");
    assert_contains(text, "cut: 1 damaged dump in it");
    assert_contains(shell("microshot recover cut --elf fleet.elf").err,
                    "nothing could be read of 1 dump");

    const char *picture = shell_ok("microshot flame r.mshot -o -");
    assert_contains(picture, "samples of other runs left out");
    assert_contains(picture, "capacity in push,");
}

static const char *ask_gdb(const char *core, const char *commands)
{
    return shell_ok("gdb-multiarch -batch -nx fleet.elf %s %s 2>&1", core, commands);
}

static void gdb_reads_our_core_and_so_do_we(const char *board)
{
    build_fleet(board, 3);
    run_fleet(FLEET_BAD_PACKET, 2);
    shell_ok(RECOVER "ram.bin --write-core crash.core");
    const char *ours = crash_stack();
    assert_begins(ours, "read_word read_header fail worker");
    const char *shown = ask_gdb("crash.core", "-ex 'bt 4' -ex 'info locals'");
    assert_contains(shown, "chosen = 42");
    write_text("shown", shown);
    cr_assert_str_eq(shell_ok("sed -nE 's/^#([0-9]) +(0x[0-9a-f]+ in )?([a-z_]+) .*/\\1 \\3/p' "
                              "shown | sort -u | cut -c 2- | tr -d '\\n'"),
                     " read_word read_header fail worker", "%s", shown);
    shell_ok(RECOVER "crash.core");
    assert_begins(crash_stack(), "read_word read_header fail worker");
    assert_contains(shell("microshot report r.mshot").err, "it has a crash");
    assert_lacks(shell_ok("microshot flame r.mshot -o -"), "[unknown] in 0 samples");
}
ON_MPS2(core, gdb_reads_our_core_and_so_do_we)
ON_BOARD(core, gdb_reads_our_core_and_so_do_we, armv7, "virt-armv7")
ON_BOARD(core, gdb_reads_our_core_and_so_do_we, riscv, "virt-riscv")

Test(core, a_watchdogs_reset_gives_a_recording_but_no_core)
{
    build_fleet(FLEET_BOARD, 1);
    run_fleet(FLEET_HANG, 0);
    struct ran ran = shell("rm r.mshot; " RECOVER "ram.bin --write-core crash.core");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "no PC and registers");
    shell_ok("test -s r.mshot && test ! -e crash.core");
    cr_assert_eq(shell(RECOVER "ram.bin --write-core fleet.elf").status, 2);
}

/* Leaves the board at that function, with its ring erased, and gdb's functions in `theirs`. */
static void stop_at(const char *function, const char *more)
{
    start_server("fleet", fleet_options(FLEET_BAD_PACKET, 0));
    shell_ok(
        "gdb-multiarch -batch -nx fleet.elf -ex \"target remote $(cat server)\" "
        "-ex 'break %s' -ex continue -ex 'restore zeros binary &mshot_ring 0 "
        "sizeof(mshot_ring)' -ex 'bt 4' %s -ex disconnect | "
        "sed -nE 's/^#[0-9] +(0x[0-9a-f]+ in )?([a-z_]+) .*/\\2/p' | xargs printf '%%s ' >theirs",
        function, more);
}

static void a_core_without_a_ring_gives_gdbs_backtrace(const char *board)
{
    build_fleet(board, 3);
    shell_ok("head -c 1M /dev/zero >zeros");
    stop_at("read_word", "");
    ask_monitor("dump-guest-memory qemu.core");
    stop_server();
    shell_ok(RECOVER "qemu.core");
    cr_assert_str_eq(shell_ok("cat theirs"), "read_word read_header fail worker ");
    assert_begins(crash_stack(), "read_word read_header fail worker");
    cr_assert_str_eq(info_json(".crash.truncated"), "false");
    build_fleet(board, 1);
    assert_contains(shell(RECOVER "qemu.core").err, "is not the firmware that ran");
}
ON_BOARD(core, a_core_without_a_ring_gives_gdbs_backtrace, m3, FLEET_BOARD)
ON_BOARD(core, a_core_without_a_ring_gives_gdbs_backtrace, riscv, "virt-riscv")

/* Zephyr's lines for a Cortex-M, from the registers and the stack that gdb gives. */
Test(zephyr, a_log_gives_the_backtrace_and_says_what_it_lacks)
{
    build_fleet(FLEET_BOARD, 3);
    shell_ok("head -c 1M /dev/zero >zeros");
    stop_at("read_word", "-ex 'pipe printf \"%u %u %u %u %u %u %u 0 %u %u %u %u %u %u %u %u %u\", "
                         "$r0, $r1, $r2, $r3, $r12, $lr, $pc, $sp, $r4, $r5, $r6, $r7, $r8, $r9, "
                         "$r10, $r11 | cat >registers' -ex 'dump binary memory stack $sp $sp+256'");
    stop_server();
    write_text("log.pl",
               "sub line { print \"[00:00:01.5] <err> coredump: #CD:$_[0]\\r\\n\" }\n"
               "sub put { line(unpack 'H*', $_) for unpack '(a32)*', $_[0] }\n"
               "@r = split ' ', `cat registers`; line('BEGIN#');\n"
               "put(pack 'a2 v v C C V', 'ZE', 2, 3, 5, 0, 3);\n"
               "put(pack 'a v v', 'A', 2, 68); put(pack 'V*', @r);\n"
               "put(pack 'a v v a4', 'T', 1, 4, 'meta');\n"
               "put(pack 'a v V V', 'M', 1, $r[8], $r[8] + 256); put(scalar `cat stack`);\n"
               "line('END#');\n");
    shell_ok("perl log.pl >zephyr.log && " RECOVER "zephyr.log");
    assert_begins(crash_stack(), "read_word read_header fail worker");
    assert_contains(info_json(".crash.cause"), "K_ERR_KERNEL_OOPS");
    shell_ok("sed -n 's/.*#CD:\\([0-9a-f]*\\)\\r/\\1/p' zephyr.log | xxd -r -p | " RECOVER "-");
    assert_begins(crash_stack(), "read_word read_header fail worker");
    assert_contains(shell_ok("microshot triage zephyr.log --elf fleet.elf"),
                    "read_word < read_header");

    assert_contains(shell("head -n 9 zephyr.log | " RECOVER "-").err, "cut short");
    assert_contains(shell("sed 9d zephyr.log | " RECOVER "-").err, "missing or damaged");
    cr_assert_str_eq(info_json(".crash.truncated"), "true");
    assert_contains(shell("sed 2d zephyr.log | " RECOVER "-").err, "its header is missing");
    assert_contains(shell("microshot recover zephyr.log").err, "add --elf");
}

Test(images, a_rom_has_its_names_and_a_crash_is_unwound_through_it)
{
    build_fleet(FLEET_BOARD, 1);
    shell_ok("arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -Os -g -nostdlib -Wl,-e0,-Ttext=%#x "
             "$SOURCE/tests/firmware/programs/rom.c -o rom.elf && "
             "arm-none-eabi-objcopy -O binary rom.elf rom.bin && "
             "$SOURCE/examples/firmware/run.sh ./fleet.bin %s -device loader,file=rom.bin,addr=%#x",
             FLEET_ROM_ADDRESS, fleet_options(FLEET_THROUGH_ROM, 0), FLEET_ROM_ADDRESS);
    shell_ok(RECOVER "ram.bin");
    cr_assert_str_eq(info_json(".crash.truncated"), "true");

    shell_ok("microshot recover ram.bin --elf rom.elf --elf fleet.elf -o whole.mshot && "
             "microshot pack whole.mshot -o packed.mshot && cp whole.mshot r.mshot");
    for (int packed = 0; packed < 2; packed++) {
        assert_begins(crash_stack(), "read_word read_setting called_by_rom rom_entry fail worker");
        assert_contains(shell_ok("microshot fold r.mshot"), ";rom_entry;rom_verify ");
        assert_contains(info_json(".modules[].path"), "rom.elf");
        shell_ok(
            "mkdir -p gone && mv rom.elf gone/; rm -rf $XDG_CACHE_HOME; cp packed.mshot r.mshot");
    }
    build_fleet(FLEET_BOARD, 2);
    assert_contains(shell(RECOVER "ram.bin --elf fleet1.elf").err, "both have code at");
}

Test(triage, five_faults_in_three_builds_are_five_groups)
{
    shell_ok("mkdir -p dumps/more builds");
    for (int release = 1; release <= 3; release++) {
        build_fleet(FLEET_BOARD, release);
        shell_ok("cp fleet.elf builds/%d", release);
        for (int fault = 1; fault <= FLEET_FAULTS; fault++) {
            shell_ok("$SOURCE/examples/firmware/run.sh ./fleet.bin %s && %s ram.bin >dumps/%s%d-%d",
                     fleet_options(fault, release * 5), release == 2 ? "xxd" : "cat",
                     release == 3 ? "more/" : "", fault, release);
        }
    }
    shell_ok("cp dumps/3-1 dumps/again; head -c 99 dumps/1-1 >dumps/cut; mkfifo dumps/pipe");
    struct ran ran = shell("microshot triage dumps --debug-dir builds --json >groups");
    cr_assert_eq(ran.status, 0);
    assert_contains(ran.err, "dumps/cut is in no group");
    assert_contains(ran.err, "dumps/pipe is in no group");
    cr_assert_str_eq(shell_ok("jq -c 'map([.count, (.build_ids | length)])' groups"),
                     "[[4,3],[3,3],[3,3],[3,3],[3,3]]\n", "%s",
                     shell_ok("jq .[].signature groups"));
    cr_assert_str_eq(shell_ok("jq -j '.[0] | .signature, .versions[], .dumps[0]' groups"),
                     "queue.c: count < capacity in push < fail < worker2.12.22.3dumps/3-1");
    const char *text = shell_ok("mv builds dumps/ && microshot triage dumps");
    assert_begins(text, "16 crashes in 5 groups");
    assert_contains(text, "stack overflow in the recursion of parse_list, parse_value");
    assert_contains(text, "in wait_for_ready < fail < worker");
    assert_contains(text, "In no group (2)");
    cr_assert_eq(shell("microshot triage dumps/cut").status, 1);
}

static const char *signatures(const char *dumps)
{
    return shell_ok("microshot triage %s --json | jq -r '.[] | \"\\(.count) \\(.signature)\"'",
                    dumps);
}

Test(triage, a_hang_is_not_blamed_on_the_handler_that_its_last_sample_hit)
{
    build_fleet(FLEET_BOARD, 1);
    run_fleet(FLEET_HANG_ENDS_IN_HANDLER, 0);
    assert_begins(crash_stack(), "software_handler");
    assert_contains(shell_ok("microshot flame r.mshot --format html -o -"),
                    "last sampled in software_handler");
    cr_assert_str_eq(signatures("ram.bin"), "1 watchdog reset in wait_for_ready < fail < worker\n");
}

static void an_overflow_that_left_no_stack_is_signed_with_its_task(const char *board)
{
    run_case(board, CASE_QUICK_RECURSION);
    cr_assert_str_eq(signatures("ram.bin"), "1 likely stack overflow in task worker\n");
}
ON_BOARD(triage, an_overflow_that_left_no_stack_is_signed_with_its_task, m3, FLEET_BOARD)
ON_BOARD(triage, an_overflow_that_left_no_stack_is_signed_with_its_task, riscv, "virt-riscv")
