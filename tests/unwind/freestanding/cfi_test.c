/* The CFI interpreter against readelf, on several machines, and against damage. */
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "tests/support/random.h"
#include "tests/unwind/support/modules.h"
#include "unwind/freestanding/rules/compile.h"
#include "unwind/hosted/libunwind.h"
#include "unwind/hosted/table.h"

#define BARE " -O2 -g -nostdlib -static -fno-stack-protector $SOURCE/tests/unwind/programs/bare.c"

/* Prints "start CFA-offset return-address-offset" for the rows that have both as numbers. */
#define ROWS_BY_READELF                                                                            \
    "readelf --debug-dump=frames-interp,no-follow-links %s | sed 's/ ([a-z0-9]*)//g' | awk '"      \
    "/ CIE/ { cie = 1 } / FDE / { cie = 0; split($NF, range, /[.][.]/) } "                         \
    "$1 == \"LOC\" { ra = 0; for (i = 3; i <= NF; i++) if ($i == \"ra\") ra = i; next } "          \
    "!cie && $2 ~ /^[a-z0-9]+[+][0-9]+$/ && $1 \"\" != range[2] { split($2, cfa, \"+\"); "         \
    "print $1, cfa[2], ra && $ra ~ /^c[-+]/ ? substr($ra, 2) : 1 }'"

static void compare_with_readelf(const char *path, size_t fewest_rows)
{
    const struct unwind_module *module = &read_module(path)->file.module;
    const char *text = shell_ok(ROWS_BY_READELF, path);
    size_t count = 0;
    for (char *end; *text; text = end + 1, count++) {
        uint64_t address = strtoull(text, &end, 16);
        int64_t cfa_offset = strtoll(end, &end, 10), return_offset = strtoll(end, &end, 10);
        struct cfi_function function;
        struct cfi_rows rows;
        if (!cfi_find_function(module, address, &function))
            cr_assert_fail("no function at %#" PRIx64, address);
        cfi_rows_init(&rows, module, &function);
        const struct cfi_row *row = &rows.row;
        unsigned column = function.return_column;
        if (!cfi_rows_seek(&rows, address) || row->cfa_offset != cfa_offset ||
            (row->kind[column] == CFI_AT_OFFSET ? row->value[column] : 1) != return_offset)
            cr_assert_fail("the row at %#" PRIx64 " differs", address);
    }
    cr_assert_geq(count, fewest_rows);
}

Test(cfi, the_rows_of_libc_are_those_of_readelf)
{
    compare_with_readelf(host_libc(), 10000);
}

#define MACHINE(name, flags)                                                                       \
    Test(cfi, the_rows_for_##name##_are_those_of_readelf)                                          \
    {                                                                                              \
        require_program("clang");                                                                  \
        require_program("ld.lld");                                                                 \
        shell_ok("clang -fuse-ld=lld " flags BARE " -o bare");                                     \
        compare_with_readelf("bare", 6);                                                           \
    }

MACHINE(thumb, "--target=thumbv7m-linux-eabi")
MACHINE(x86, "--target=i686-linux-gnu")
MACHINE(riscv, "--target=riscv32-linux-gnu -mno-relax")
MACHINE(big_endian_arm64, "--target=aarch64_be-linux-gnu -mbranch-protection=standard")
MACHINE(dwarf64, "--target=x86_64-linux-gnu -gdwarf64 -fno-asynchronous-unwind-tables -gz")

static bool read_own_address(struct cfi_memory *self, uint64_t address, void *bytes, size_t size)
{
    (void)self;
    for (size_t i = 0; i < size; i++) /* big-endian */
        ((uint8_t *)bytes)[size - 1 - i] = (uint8_t)(address >> 8 * i);
    return true;
}

static struct cfi_memory own_addresses = {read_own_address};

/* A big-endian 32-bit .debug_frame for the function at [0x1000, 0x1100). */
static struct unwind_module make_module(uint16_t machine, uint8_t return_column,
                                        const uint8_t *program, uint8_t size)
{
    static uint8_t bytes[128];
    const uint8_t head[] = {
        0, 0, 0, 9, 0xff, 0xff, 0xff, 0xff, 1, 0, 1, 0x7c, return_column, 0, 0, 0, 12 + size,
        0, 0, 0, 0, 0,    0,    0x10, 0,    0, 0, 1, 0};
    memcpy(bytes, head, sizeof(head));
    memcpy(bytes + sizeof(head), program, size);
    return (struct unwind_module){machine, 4, true, .debug_frame = {bytes, sizeof(head) + size, 0}};
}

static struct unwind_registers numbered_registers(uint64_t pc)
{
    struct unwind_registers registers = {.pc = pc, .interrupted = true};
    for (unsigned i = 0; i < UNWIND_REGISTER_COUNT; i++)
        unwind_register_set(&registers, i, 0x100 * i);
    return registers;
}

Test(cfi, a_sparc_window_gives_the_callers_outs_locals_and_ins)
{
    /* What gcc writes after `save`: the CFA is %i6, and %o7 is now %i7. */
    const uint8_t program[] = {0x0c, 30, 0, 0x2d, 0x09, 15, 31};
    struct unwind_module module = make_module(UNWIND_SPARC, 15, program, sizeof(program));
    struct unwind_registers registers = numbered_registers(0x1010);
    cr_assert_eq(cfi_step(&module, 0, &own_addresses, &registers, NULL), UNWIND_FRAME);
    cr_assert_eq(registers.pc, 0x100 * 31 + 8);
    cr_assert_eq(registers.value[14], 0x100 * 30);
    cr_assert_eq(registers.value[8], 0x100 * 24);
    cr_assert_eq(registers.value[31], 0x100 * 30 + 15 * 4);
}

static enum unwind_status evaluate(const char *operations, uint8_t size, uint64_t *cfa)
{
    uint8_t program[64] = {0x0f, size};
    memcpy(program + 2, operations, size);
    struct unwind_module module = make_module(UNWIND_ARM, 14, program, size + 2);
    struct unwind_registers registers = numbered_registers(0x1010);
    return cfi_step(&module, 0, &own_addresses, &registers, cfa);
}

#define EVALUATE(operations, cfa) evaluate(operations, sizeof(operations) - 1, cfa)
#define assert_value(operations, expected)                                                         \
    do {                                                                                           \
        uint64_t cfa;                                                                              \
        cr_assert_eq(EVALUATE(operations, &cfa), UNWIND_FRAME);                                    \
        cr_assert_eq(cfa, expected);                                                               \
    } while (0)

Test(cfi, expressions_compute_in_the_targets_word_size)
{
    assert_value("\x72\x04\x06\x23\x08", 0x20c);  /* *(r2 + 4) + 8 */
    assert_value("\x33\x35\x1c", 0xfffffffe);     /* 3 - 5 */
    assert_value("\x09\xf8\x32\x1b", 0xfffffffc); /* -8 / 2 */
    assert_value("\x09\xf8\x31\x26\x19", 4);      /* abs(-8 >> 1) */
    assert_value("\x09\xff\x30\x2d", 1);          /* -1 < 0 */
    assert_value("\x31\x32\x33\x17\x13\x1c", 2);  /* 1 2 3 rot drop minus */
    assert_value("\x37\x31\x28\x00\x01\x39", 7);  /* a branch over a 9 */
    assert_value("\x0a\x12\x34\x94\x01", 0x34);   /* one byte at 0x1234 */
}

Test(cfi, a_bad_expression_fails)
{
    uint64_t cfa;
    cr_assert_eq(EVALUATE("\x2f\xff\xfd", &cfa), UNWIND_BAD_CFI);       /* loops for ever */
    cr_assert_eq(EVALUATE("\x31\x2f\xff\xfc", &cfa), UNWIND_BAD_CFI);   /* and pushes */
    cr_assert_eq(EVALUATE("\x31\x30\x1b", &cfa), UNWIND_BAD_CFI);       /* 1 / 0 */
    cr_assert_eq(EVALUATE("\x22", &cfa), UNWIND_BAD_CFI);               /* no operands */
    cr_assert_eq(EVALUATE("\x92\x63\x00", &cfa), UNWIND_LOST_REGISTER); /* register 99 */
}

static struct unwind_mapping everywhere = {.end = UINT64_MAX};

static const struct unwind_mapping *find_everywhere(struct unwind_space *self, uint64_t address)
{
    (void)self, (void)address;
    return &everywhere;
}

static void use_everything(const void *bytes, size_t size)
{
    struct unwind_file file;
    if (!unwind_file_init(&file, bytes, size))
        return;
    static const uint8_t zeros[0x2000];
    struct unwind_stack stack = {0, sizeof(zeros), zeros};
    struct unwind_space space = {.machine = file.module.machine, .find_mapping = find_everywhere};
    everywhere.module = &file.module;
    struct cfi_function function;
    for (uint64_t cursor = 0; cfi_next_function(&file.module, &cursor, &function);) {
        struct unwind_registers registers = numbered_registers(function.end - 1);
        unwind_compile(&file.module, registers.pc);
        struct unwind_frame frames[2];
        unwind_walk_with_libunwind(&space, &registers, &stack, frames, COUNT_OF(frames));
        cfi_step(&file.module, 0, &own_addresses, &registers, NULL);
    }
    struct unwind_table table;
    if (unwind_table_build(&table, &file.module, 1 << 16))
        free(table.words);
    unwind_file_deinit(&file);
}

/* Its worth is in the sanitized run, where each copy ends at a guarded byte. */
Test(cfi, damaged_files_cause_no_crash_and_no_hang, .timeout = 60)
{
    shell_ok("gcc -O2 -D_GNU_SOURCE $SOURCE/tests/unwind/programs/awkward.c -o awkward");
    struct test_module *original = read_module("awkward");
    const struct unwind_module *module = &original->file.module;
    size_t tables = (const char *)module->eh_frame_hdr.data - original->bytes.data;
    size_t tables_size = module->eh_frame_hdr.size + module->eh_frame.size;
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        size_t size = round % 10 ? original->bytes.size : random_below(&seed, original->bytes.size);
        AUTO_FREE uint8_t *copy = memcpy(alloc_bytes(size + 1), original->bytes.data, size);
        for (int flip = 0; flip < 6; flip++) {
            size_t places[] = {tables + random_below(&seed, tables_size), random_below(&seed, 800),
                               size - random_below(&seed, 2000)};
            copy[MIN_OF(places[flip < 4 ? 0 : flip - 3], size)] = (uint8_t)random_next(&seed);
        }
        use_everything(copy, size);
    }
}
