/* Stacks are right at every instruction of every shape of frame, whoever compiled it. */
#include "tests/firmware/boards.h"

#include "base/alloc.h"
#include "base/cleanup.h"

static const char true_calls[] =
    "shapes>task shapes>start_task shapes>scheduler_run_task start_task>task "
    "start_task>scheduler_run_task scheduler_run_task>task task>exercise task>mshot_idle "
    "task>mshot_pause exercise>dispatch dispatch>early_return dispatch>tail_caller "
    "dispatch>leaf_with_frame dispatch>variadic dispatch>large_frame dispatch>floating "
    "dispatch>varying_frame early_return>leaf tail_caller>leaf tail_caller>leaf_with_frame "
    "variadic>leaf large_frame>leaf floating>leaf varying_frame>many_registers many_registers>leaf";

static void assert_true_stacks(const char *board, const char *name, const char *compiler,
                               const char *flags, double least_whole)
{
    AUTO_FREE char *arguments =
        alloc_format("PROGRAM=tests/firmware/programs/shapes.c %s%s%s PROGRAM_FLAGS='%s'",
                     compiler ? "PROGRAM_COMPILER='clang --target=" : "", compiler ? compiler : "",
                     compiler ? "'" : "", flags);
    build_firmware(board, board, name, arguments);
    run_firmware(name, "");
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    assert_only_true_calls(folded, true_calls);
    double all = folded_count(folded, "");
    cr_assert_geq(all, 1000);
    cr_assert_gt(folded_count(folded, "exercise;dispatch;varying_frame;many_registers;leaf "), 0);
    cr_assert_geq(1 - folded_count(folded, "[truncated]") / all, least_whole, "%s", folded);
}

#define SHAPES(name, board, compiler, flags, least_whole)                                          \
    Test(shapes, no_false_or_skipped_frame_from_##name)                                            \
    {                                                                                              \
        assert_true_stacks(board, #name, compiler, flags, least_whole);                            \
    }

#define GCC       NULL
#define CLANG_ARM "arm-none-eabi -fshort-enums"

/* Cortex-M0 code runs on the M3, which has the larger ring. These functions are nearly all
 * prologue and epilogue, of which a few instructions can have no rule. */
SHAPES(gcc_m0, "mps2-an385", GCC, "-O2 -mcpu=cortex-m0", 0.95)
SHAPES(gcc_m0_unoptimised, "mps2-an385", GCC, "-O0 -mcpu=cortex-m0", 0.95)
SHAPES(gcc_m3, "mps2-an385", GCC, "-Os", 0.98)
SHAPES(gcc_m4, "mps2-an386", GCC, "-O2", 0.98)
SHAPES(gcc_armv7, "virt-armv7", GCC, "-O2", 0.98)
SHAPES(gcc_armv8, "virt-armv8", GCC, "-O2", 0.98)
SHAPES(gcc_armv8_signed, "virt-armv8", GCC, "-O2 -mbranch-protection=standard", 0.98)
SHAPES(gcc_riscv, "virt-riscv", GCC, "-O2", 0.98)
SHAPES(gcc_sparc, "leon3", GCC, "-O2", 0.98)
SHAPES(clang_m0, "mps2-an385", CLANG_ARM, "-O2 -mcpu=cortex-m0", 0.95)
SHAPES(clang_m4, "mps2-an386", CLANG_ARM, "-O2", 0.95)
SHAPES(clang_armv7, "virt-armv7", CLANG_ARM, "-O2 -mfloat-abi=soft", 0.95)
SHAPES(clang_armv8, "virt-armv8", "aarch64-none-elf", "-O2", 0.95)
SHAPES(clang_riscv, "virt-riscv", "riscv64-none-elf", "-O2 -march=rv64imac -mno-relax", 0.95)

/* With no CFI at all. For a large frame a Cortex-M0 adds a register to SP, which has no rule. */
SHAPES(instructions_m0, "mps2-an385", GCC, "-O2 -mcpu=cortex-m0 -g0 -DFIXED_FRAMES", 0.85)
SHAPES(instructions_m4, "mps2-an386", GCC, "-O2 -g0 -DFIXED_FRAMES", 0.95)
SHAPES(instructions_riscv32, "virt-riscv32", GCC, "-O2 -g0 -DFIXED_FRAMES", 0.95)

static void code_without_cfi_is_whole_or_gives_its_caller(const char *board)
{
    run_case(board, CASE_NO_TABLES);
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    double moved = folded_count(folded, "spin_on_moved_stack");
    cr_assert_gt(moved, 10);
    cr_assert_eq(folded_count(folded, "worker;[truncated];call_without_cfi;spin_on_moved_stack "),
                 moved);
    const char *doctor = shell_ok("microshot doctor --elf cases.elf");
    if (!strcmp(board, "leon3")) {
        assert_contains(doctor, " spin_without_cfi\n");
        return;
    }
    double plain = folded_count(folded, "spin_without_cfi");
    cr_assert_gt(plain, 10);
    cr_assert_eq(folded_count(folded, ";worker;call_without_cfi;spin_without_cfi "), plain);
    cr_assert_geq(atof(info_json(".by_instructions")), plain);
    assert_lacks(doctor, " spin_without_cfi\n");
}
ON_EVERY_BOARD(shapes, code_without_cfi_is_whole_or_gives_its_caller)

Test(shapes, millicode_that_saves_registers_has_its_caller)
{
    build_firmware("virt-riscv32", "virt-riscv32", "millicode",
                   "PROGRAM=tests/firmware/programs/shapes.c PROGRAM_FLAGS='-Os -msave-restore'");
    run_firmware("millicode", "");
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    cr_assert_gt(folded_count(folded, ";varying_frame;many_registers;__riscv_save_"), 5, "%s",
                 folded);
    cr_assert_leq(folded_count(folded, "[truncated]"), 0.02 * folded_count(folded, ""), "%s",
                  folded);
    assert_only_true_calls(
        shell_ok(
            "microshot fold --no-inline r.mshot | sed -E 's/;__riscv_(save|restore)_[0-9]+//'"),
        true_calls);
}
