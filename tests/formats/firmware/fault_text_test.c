/* Fault registers that the emulated boards cannot be made to produce. */
#include "formats/firmware/fault_text.h"

#include "formats/firmware/freestanding/fault.h"
#include "tests/support/shell.h"

#define NO_ADDRESS UINT64_MAX

static void assert_decodes(const uint64_t status[MSHOT_FAULT_MAX_VALUES], const char *text,
                           uint64_t address)
{
    struct firmware_fault fault = {0};
    firmware_fault_decode(status, MSHOT_FAULT_MAX_VALUES, &fault);
    assert_contains(buffer_text(&fault.text), text);
    cr_assert_eq(fault.has_address ? fault.address : NO_ADDRESS, address);
    buffer_deinit(&fault.text);
}

#define STATUS(...) ((const uint64_t[MSHOT_FAULT_MAX_VALUES]){__VA_ARGS__})

Test(firmware_fault, an_address_counts_only_when_its_valid_bit_is_set)
{
    assert_decodes(STATUS(MSHOT_FAULT_CORTEX_M, 4, 0, 0x82, 0, 0, 0x22), "MemManage: access to", 0);
    assert_decodes(STATUS(MSHOT_FAULT_CORTEX_M, 5, 0, 0x400, 0, 0x11, 0x22), "IMPRECISERR",
                   NO_ADDRESS);
    assert_decodes(STATUS(MSHOT_FAULT_CORTEX_M, 7, 0, 0, 0, 0, 0, 0x48, 0x33),
                   "SecureFault: non-secure access", 0x33);
    assert_decodes(STATUS(MSHOT_FAULT_AARCH64, 0x96000045, 0, 8), "on a write: translation fault",
                   8);
    assert_decodes(STATUS(MSHOT_FAULT_AARCH64, 0x96000410, 0, 8), "bus error", NO_ADDRESS);
    assert_decodes(STATUS(MSHOT_FAULT_ARMV7_A, 4, 0, 0x406, 8), "earlier access", NO_ADDRESS);
    assert_decodes(STATUS(MSHOT_FAULT_RISCV, 2, 0, 0x1234), "illegal instruction", NO_ADDRESS);
}

Test(firmware_fault, every_cause_is_named_and_so_is_the_handler)
{
    assert_decodes(STATUS(MSHOT_FAULT_CORTEX_M, 3, 16 + 9, 0x2000010, 1 << 30),
                   "(MSTKERR), division by zero (DIVBYZERO), in the handler of interrupt 9",
                   NO_ADDRESS);
}

Test(firmware_fault, unknown_numbers_are_shown_as_they_are)
{
    assert_decodes(STATUS(MSHOT_FAULT_RISCV, UINT64_MAX), "mcause 0xffffffffffffffff", NO_ADDRESS);
    assert_decodes(STATUS(MSHOT_FAULT_SPARC, 0x80), "trap 0x80", NO_ADDRESS);
    assert_decodes(STATUS(99), "unknown processor", NO_ADDRESS);
}
