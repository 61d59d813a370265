/* The descriptors of firmware's processors. tests/firmware/ runs the unwinding itself, in QEMU. */
#include "unwind/firmware/architecture.h"

#include <elf.h>

#include "tests/support/shell.h"

Test(firmware_architecture, a_link_leads_to_the_last_byte_of_its_call_and_to_where_it_returns)
{
    /* In each row, a call of four bytes lies at 0x1000. */
    static const struct {
        uint16_t machine;
        unsigned word_bytes;
        uint64_t link, returns_to;
    } calls[] = {
        {EM_ARM, 4, 0x1004, 0x1004},     {EM_ARM, 4, 0x1005, 0x1004},
        {EM_AARCH64, 8, 0x1004, 0x1004}, {EM_RISCV, 4, 0x1004, 0x1004},
        {EM_RISCV, 8, 0x1004, 0x1004},   {EM_SPARC, 4, 0x1000, 0x1008},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const struct firmware_architecture *architecture =
            firmware_architecture_find(calls[i].machine, calls[i].word_bytes);
        cr_assert_not_null(architecture, "row %zu", i);
        cr_assert_eq(firmware_frame_of_link(architecture, calls[i].link), 0x1003, "row %zu", i);
        cr_assert_eq(firmware_return_address(architecture, 0x1003), calls[i].returns_to, "row %zu",
                     i);
    }
}

Test(firmware_architecture, the_word_size_decides_whether_a_riscv_instruction_is_a_call)
{
    enum {
        C_JAL_OR_C_ADDIW = 0x2505
    };
    struct instruction on_32 = {0}, on_64 = {0};
    firmware_architecture_find(EM_RISCV, 4)->decode(C_JAL_OR_C_ADDIW, &on_32);
    firmware_architecture_find(EM_RISCV, 8)->decode(C_JAL_OR_C_ADDIW, &on_64);
    cr_assert(on_32.calls);
    cr_assert_not(on_64.calls);
}

Test(firmware_architecture, a_processor_without_a_port_has_none)
{
    cr_assert_null(firmware_architecture_find(EM_X86_64, 8));
    cr_assert_null(firmware_architecture_find(EM_SPARCV9, 8));
}
