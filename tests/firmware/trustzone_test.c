/* Samples and faults that come from the other side of TrustZone. */
#include "tests/firmware/boards.h"

#define FOLDER "tests/firmware/programs/trustzone"

Test(trustzone, secure_code_under_a_non_secure_timer_is_named_so)
{
    build_firmware("mps2-an505", "non-secure", "trustzone",
                   "BOARD_FOLDER=" FOLDER " SIDE=non-secure PROGRAM=" FOLDER "/trustzone.c");
    shell_ok("arm-none-eabi-gcc -mcpu=cortex-m33 -nostdlib -DIS_IMAGE -I$SOURCE "
             "-Wl,-Ttext=0x10000000,-e,start $SOURCE/" FOLDER "/gate.S -o gate.elf && "
             "arm-none-eabi-objcopy -O binary gate.elf gate.bin");
    run_firmware("trustzone", "");
    const char *folded = shell_ok("microshot fold --no-inline r.mshot");
    /* 40,000 instructions of 32 ns, every 5 ms. */
    cr_assert_float_eq(folded_count(folded, "worker;[truncated];[secure] ") / 300, 0.256, 0.05,
                       "%s", folded);
    assert_lacks(folded, "[unknown]");
}

Test(trustzone, secure_fault_has_the_non_secure_registers)
{
    build_firmware("mps2-an505", "secure", "trustzone",
                   "BOARD_FOLDER=" FOLDER " PROGRAM='" FOLDER "/trustzone.c " FOLDER "/gate.S'");
    run_firmware("trustzone", "");
    assert_contains(info_json(".crash.cause"), "non-secure access to secure memory (AUVIOL)");
    cr_assert_str_eq(info_json(".crash | [.pc, .registers.sp] | join(\" \")"),
                     "0x28200004 0x28301000");
    cr_assert_gt(folded_count(shell_ok("microshot fold r.mshot"), ";[non-secure] "), 50);
}
