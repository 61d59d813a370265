/* Rules from instructions, against the CFI of real libraries and against binutils' decoder. */
#include <inttypes.h>
#include <limits.h>

#include "tests/unwind/support/hidden_cfi.h"
#include "tests/unwind/support/modules.h"
#include "unwind/freestanding/derive/code.h"

static const char *host_library(const char *name)
{
    require(HAS_X86_64);
    return shell_ok("realpath -z $(gcc -print-file-name=%s)", name);
}

/* Differences come in runs, so a part of a library needs more room than the whole. */
static void agrees_with_cfi(const char *path, unsigned step)
{
    struct hidden_cfi_tally tally = hidden_cfi_compare(&read_module(path)->file.module, step, NULL);
    cr_assert_gt(tally.tried, 3000);
    cr_assert_geq(tally.solved, 0.97 * tally.tried, "%u of %u", tally.solved, tally.tried);
    cr_assert_leq(tally.different, tally.tried / 1000, "%u of %u", tally.different, tally.tried);
}

Test(derive, agrees_with_the_cfi_of_the_c_library)
{
    agrees_with_cfi(host_library("libc.so.6"), 11);
}

Test(derive, agrees_with_the_cfi_of_cold_blocks_and_exception_handlers)
{
    agrees_with_cfi(host_library("libstdc++.so.6"), 47);
}

Test(derive, agrees_with_the_cfi_of_the_arm64_c_library)
{
    agrees_with_cfi(ARM64_LIBC, 11);
}

Test(derive, x86_64_instructions_end_where_objdump_says)
{
    const char *path = host_library("libc.so.6");
    struct code code = {.reader = code_reader_of_module(&read_module(path)->file.module),
                        .architecture = &unwind_x86_64,
                        .budget = INT_MAX};
    /* objdump joins a wait to the instruction that follows it. */
    const char *next =
        shell_ok("objdump -d -j .text --insn-width=15 %s | awk -F '\t' "
                 "'NF > 2 && $2 !~ /^9b/ { sub(/:/, \"\"); print $1, split($2, b, \" \") }'",
                 path);
    size_t count = 0;
    for (char *end; *next; next = end + 1, count++) {
        uint64_t address = strtoull(next, &end, 16), size = strtoull(end, &end, 10);
        struct instruction instruction;
        code_decode(&code, address, &instruction);
        if (instruction.size != size)
            cr_assert_fail("%u bytes at %#" PRIx64 ", not %" PRIu64, instruction.size, address,
                           size);
    }
    cr_assert_gt(count, 100000);
}
