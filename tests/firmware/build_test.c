/* A user's own build: CMake, `microshot rules` and `doctor --elf`. */
#include "tests/firmware/boards.h"

#include "unwind/firmware/derived.h"

static struct mshot_rule rule_at(const rule_spans *spans, uint64_t address)
{
    const struct rule_span *span = &VEC_LAST(spans);
    while (span->start > address)
        span--;
    return span->rule;
}

static bool is_padding(const struct firmware_image *image, uint64_t address)
{
    const uint8_t *code = elf_file_bytes_at(image->elf, address, 2).data;
    return !memcmp(code, "\x00\xbf", 2) || !memcmp(code, "\xaf\xf3", 2); /* Thumb's NOPs */
}

/* The compiler's CFI judges the rules that come from the instructions alone. */
static void assert_derived_rules_agree_with_cfi(const char *path)
{
    AUTO_ELF struct elf_file *elf = NULL;
    AUTO_FIRMWARE_IMAGE struct firmware_image image = {0};
    cr_assert_null(elf_file_open(path, ELF_MAP, &elf));
    cr_assert_null(firmware_image_init(&image, elf));
    size_t all = 0, solved = 0;
    VEC_FOREACH(function, &image.functions) {
        AUTO_VEC rule_spans described = {0};
        AUTO_VEC rule_spans derived = {0};
        firmware_function_spans(&image, function, &described);
        firmware_derive_spans(&image, function, &derived);
        struct instruction in;
        for (uint64_t at = function->start; function->has_cfi && at < function->end;
             at += in.length) {
            struct mshot_rule theirs = rule_at(&described, at), ours = rule_at(&derived, at);
            if (!firmware_decode(&image, at, &in) || theirs.kind != MSHOT_RULE_SP ||
                is_padding(&image, at))
                continue;
            all++;
            solved += ours.kind != MSHOT_RULE_NONE;
            cr_expect(!ours.kind || (ours.offset == theirs.offset &&
                                     (!in.calls || ours.return_slot == theirs.return_slot)),
                      "%s at 0x%llx", function->name, (unsigned long long)at);
        }
    }
    cr_assert_gt(solved, 0.95 * all, "%zu of %zu", solved, all);
}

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
    assert_lacks(shell_ok("microshot doctor --elf app.elf"), "memcpy");
    assert_derived_rules_agree_with_cfi("app.elf");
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

Test(build, make_fails_again_after_the_rules_were_refused)
{
    const char *makefile = "include $(SOURCE)/sampler/firmware/microshot.mk\n"
                           "app.elf:\n\techo linked >$@\n\tmicroshot rules $@\n";
    write_file("Makefile", makefile, strlen(makefile));
    for (int i = 0; i < 2; i++)
        assert_contains(shell("MAKEFLAGS= make").err, "app.elf] Error 1");
}

Test(build, processors_without_a_board_compile)
{
    shell_ok("compile() { $1 $3 -Wall -Wextra -Werror -ffreestanding -I$SOURCE -I$SOURCE/include "
             "-I$SOURCE/examples/firmware/boards/virt-riscv32 -c "
             "$SOURCE/sampler/firmware/freestanding/{crash.c,ports/$2/*.[cS]}; }; "
             "compile riscv64-unknown-elf-gcc riscv '-march=rv32ec_zicsr -mabi=ilp32e' && "
             "compile arm-none-eabi-gcc cortex-m -mcpu=cortex-m23 && "
             "compile clang cortex-m '--target=arm-none-eabi -mcpu=cortex-m55'");
}
