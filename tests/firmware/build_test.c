/* A user's own build: CMake, `microshot rules` and `doctor --elf`. */
#include "tests/firmware/boards.h"

Test(build, cmake_project_gets_stacks_through_newlib)
{
    build_demo("mps2-an385"); /* for its board.sh */
    shell_ok("unset MAKEFLAGS; cmake -S $SOURCE/tests/firmware/programs/cmake -B . "
             "-DMICROSHOT=$BUILD/microshot && cmake --build .");
    run_firmware("app", "");
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    cr_assert_gt(folded_count(folded, ";snprintf;_svfprintf_r;_dtoa_r"), 100, "%s", folded);
    cr_assert_leq(folded_count(folded, "[truncated]"), 0.02 * folded_count(folded, ""), "%s",
                  folded);
    assert_contains(crash_stack(), "qsort main Reset_Handler");
}

Test(build, rules_change_only_their_section_and_only_once)
{
    build_firmware("mps2-an385", "mps2-an385", "bare", "RULES=true");
    struct ran doctor = shell("microshot doctor --elf bare.elf");
    cr_assert_eq(doctor.status, 1);
    assert_contains(doctor.out, "microshot rules bare.elf");

    shell_ok("cp bare.elf once.elf && microshot rules once.elf && test -x once.elf && "
             "cp once.elf twice.elf && microshot rules twice.elf && cmp once.elf twice.elf && "
             "for f in bare once; do arm-none-eabi-objcopy -R .mshot_rules $f.elf $f.rest; done && "
             "cmp bare.rest once.rest && ! cmp -s bare.elf once.elf");
    assert_contains(shell_ok("microshot doctor --elf once.elf"), "dump from 0x2000");
}

Test(build, too_little_room_is_refused_with_a_size_that_works)
{
    build_firmware("mps2-an385", "mps2-an385", "bare", "RULES=true");
    shell_ok(
        "arm-none-eabi-objcopy -O binary -j .mshot_rules bare.elf room && truncate -s 64 room && "
        "arm-none-eabi-objcopy --update-section .mshot_rules=room bare.elf small.elf && "
        "cp small.elf before.elf");
    struct ran rules = shell("microshot rules small.elf");
    cr_assert_eq(rules.status, 1);
    assert_contains(rules.err, "#define MSHOT_RULES_BYTES 2048");
    shell_ok("cmp small.elf before.elf");
}

Test(build, unsuitable_files_are_refused_with_the_way_out)
{
    build_demo("mps2-an385");
    shell_ok("arm-none-eabi-strip -g demo.elf -o stripped.elf && "
             "arm-none-eabi-objcopy -R .mshot_rules demo.elf no-room.elf");
    assert_contains(shell("microshot rules stripped.elf").err, "compile with -g");
    assert_contains(shell("microshot rules no-room.elf").err, "INCLUDE microshot.ld");
    assert_contains(shell("microshot rules demo.bin").err, "demo.bin");
}

Test(build, damaged_firmware_never_crashes_the_command)
{
    run_demo("mps2-an385");
    shell_ok(
        "RANDOM=1; size=$(stat -c %%s demo.elf); for round in $(seq 20); do cp demo.elf bad.elf; "
        "for flip in $(seq 12); do printf \"\\\\x$((RANDOM %% 100))\" | dd of=bad.elf bs=1 "
        "seek=$((size - 1 - RANDOM %% 12000)) conv=notrunc status=none; done; "
        "microshot doctor --elf bad.elf; [ $? -le 1 ] || exit; "
        "microshot rules bad.elf; [ $? -le 1 ] || exit; done");
}
