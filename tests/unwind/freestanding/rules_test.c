/* Rules, their tables and their cache say what the CFI says. */
#include <inttypes.h>
#include <pthread.h>

#include "base/hash.h"
#include "tests/unwind/support/modules.h"
#include "unwind/freestanding/rules/apply.h"
#include "unwind/freestanding/rules/compile.h"
#include "unwind/hosted/table.h"

#define STACK_START 0x7000000
#define STACK_WORDS (1 << 16)

static uint64_t stack[STACK_WORDS];

/* Every word and every register is a different address in the stack. */
static void start_walker(struct unwind_walker *walker, struct unwind_space *space, uint64_t pc)
{
    for (size_t i = 0; !stack[STACK_WORDS - 1] && i < STACK_WORDS; i++)
        stack[i] = STACK_START + 8 * (STACK_WORDS / 2 + i % (STACK_WORDS / 4));
    *walker = (struct unwind_walker){
        .memory.read = unwind_walker_read,
        .space = space,
        .stack = {STACK_START, STACK_START + sizeof(stack), stack},
        .architecture = unwind_architecture_of(space->machine),
        .registers = {.pc = pc, .interrupted = true},
    };
    for (unsigned i = 0; i < UNWIND_REGISTER_COUNT; i++)
        unwind_register_set(&walker->registers, i, STACK_START + 0x8000 + 0x100 * i);
    walker->registers.value[cfi_stack_pointer(space->machine)] = STACK_START + 0x4000;
}

static bool agrees_with_the_interpreter(const struct unwind_module *module, uint64_t address,
                                        struct unwind_rule rule)
{
    struct unwind_space space = {.machine = module->machine};
    struct unwind_walker walker;
    start_walker(&walker, &space, address);
    struct unwind_registers expected = walker.registers, *got = &walker.registers;
    enum unwind_status status = cfi_step(module, 0, &walker.memory, &expected, NULL);
    if (unwind_apply(&walker, NULL, rule) != status)
        return false;

    /* Rules take a slot below the stack pointer for one that has been popped. */
    const struct unwind_architecture *arch = walker.architecture;
    bool fp_is_popped = rule.fp_slot * 8 + rule.offset < 0;
    return status != UNWIND_FRAME ||
           (got->pc == expected.pc && got->value[arch->sp] == expected.value[arch->sp] &&
            (!unwind_register_known(got, arch->fp) || fp_is_popped ||
             got->value[arch->fp] == expected.value[arch->fp]));
}

static void check_every_row(const char *path)
{
    const struct unwind_module *module = &read_module(path)->file.module;
    size_t count = 0, complex = 0;
    struct cfi_function function;
    for (uint64_t cursor = 0; cfi_next_function(module, &cursor, &function);) {
        struct cfi_rows rows;
        for (cfi_rows_init(&rows, module, &function); cfi_rows_next(&rows); count++) {
            struct unwind_rule rule = unwind_compile_row(module, &function, &rows.row);
            if (rule.kind == UNWIND_RULE_COMPLEX)
                complex++;
            else if (!agrees_with_the_interpreter(module, rows.row.end - 1, rule))
                cr_assert_fail("%s differs at %#" PRIx64, path, rows.row.end - 1);
        }
        if (rows.damaged)
            cr_assert_fail("%s is damaged at %#" PRIx64, path, function.start);
    }
    cr_assert_gt(count, 10000);
    cr_assert_lt(complex, 20);
}

Test(rules, every_rule_of_libc_steps_as_its_cfi_does)
{
    check_every_row(host_libc());
}

Test(rules, every_rule_of_arm64_libc_steps_as_its_cfi_does)
{
    check_every_row(ARM64_LIBC);
}

static void check_table(const char *path, uint64_t stride)
{
    const struct unwind_module *module = &read_module(path)->file.module;
    struct unwind_module copy;
    struct unwind_table table;
    unwind_table_copy_source(&copy, module);
    cr_assert_not(unwind_table_build(&table, &copy, 100));
    cr_assert(unwind_table_build(&table, &copy, UNWIND_TABLE_MAX_WORDS));
    unwind_table_free_source(&copy);
    for (uint64_t offset = 0; offset < module->code.size; offset += stride) {
        uint64_t address = module->code.address + offset;
        struct unwind_rule ours = unwind_table_find(table.words, UINT32_MAX, &table.place, address);
        struct unwind_rule compiled = unwind_compile(module, address);
        if (memcmp(&ours, &compiled, sizeof(ours)) != 0)
            cr_assert_fail("%s differs at %#" PRIx64, path, address);
    }
    free(table.words);
}

Test(rules, a_table_has_the_rule_of_every_address)
{
    check_table(shell_ok("grep -m1 -o '/.*/ld-linux.*' /proc/self/maps | tr -d '\\n'"), 1);
    check_table(host_libc(), 37);
}

static struct unwind_cache crowded_cache;

static struct unwind_rule rule_of(uint64_t key)
{
    return (struct unwind_rule){.kind = UNWIND_RULE_OFFSET, .offset = (int32_t)hash_u64(key)};
}

static void *use_cache(void *wrong)
{
    for (uint64_t i = 0; i < 2000000; i++) {
        uint64_t key = hash_u64(i + (uintptr_t)wrong) % 5;
        struct unwind_rule rule;
        if (unwind_cache_find(&crowded_cache, key, &rule))
            *(size_t *)wrong += rule.offset != rule_of(key).offset;
        else
            unwind_cache_add(&crowded_cache, key, rule_of(key));
    }
    return NULL;
}

Test(rules, threads_that_fight_over_one_cache_set_never_get_a_wrong_rule)
{
    static struct unwind_cache_entry memory[UNWIND_CACHE_WAYS];
    unwind_cache_init(&crowded_cache, memory, sizeof(memory));
    pthread_t threads[3];
    size_t wrong[COUNT_OF(threads)] = {0};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, use_cache, &wrong[i]);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        cr_assert_eq(wrong[i], 0);
    }
}
