/* How walks end, on small arrays as stacks, with rules put straight into the cache. */
#include "tests/unwind/support/status.h"
#include "unwind/freestanding/walk.h"

#include "tests/support/random.h"
#include "tests/unwind/support/modules.h"
#include "unwind/freestanding/rules/stubs.h"

/* Addresses in the module, by what their rule is; and generated code, which has no module. */
enum {
    CODE = 0x1000,
    PLAIN = 0x1100,
    ROOT = 0x1200,
    WITH_RECORD = 0x1300,
    STUB = 0x1400,
    JIT = 0x9000,
    STACK = 0x70000,
    OTHER_STACK = 0x30000,
};

static uint8_t code[0x1000];
static struct unwind_module module = {.word_size = 8, .code = {code, sizeof(code), CODE}};
static const struct unwind_mapping mappings[] = {{CODE, CODE + sizeof(code), 0, &module},
                                                 {JIT, JIT + 0x1000, 0, NULL}};
static struct unwind_cache_entry entries[4096];
static struct unwind_cache cache;
static struct unwind_frame frames[8];
static struct unwind_registers registers;

static const struct unwind_mapping *find_mapping(struct unwind_space *self, uint64_t address)
{
    (void)self;
    for (size_t i = 0; i < COUNT_OF(mappings); i++) {
        if (mappings[i].start <= address && address < mappings[i].end)
            return &mappings[i];
    }
    return NULL;
}

static struct unwind_space space = {.cache = &cache, .find_mapping = find_mapping};

static void start(uint16_t machine, uint64_t pc)
{
    uint8_t sp = cfi_stack_pointer(machine);
    space.machine = module.machine = machine;
    unwind_cache_init(&cache, entries, sizeof(entries));
    unwind_cache_add(&cache, PLAIN, unwind_bare_rule(sp, 8));
    unwind_cache_add(&cache, ROOT, (struct unwind_rule){.kind = UNWIND_RULE_ROOT});
    /* arm64: 32 bytes, with the frame record at the bottom as gcc has it. */
    unwind_cache_add(&cache, WITH_RECORD,
                     (struct unwind_rule){UNWIND_RULE_OFFSET, sp, -4, -3, .offset = 32});
    registers = (struct unwind_registers){.pc = pc, .interrupted = true, .known = UINT32_MAX};
    registers.value[sp] = STACK;
}

#define PUT_STUB(bytes) memcpy(code + STUB - CODE, bytes, sizeof(bytes))

#define WALK(...)                                                                                  \
    ({                                                                                             \
        const uint64_t words[] = {__VA_ARGS__};                                                    \
        struct unwind_stack stack = {STACK, STACK + sizeof(words), words};                         \
        unwind_walk(&space, &registers, &stack, frames, COUNT_OF(frames));                         \
    })

static void assert_ends(struct unwind_result result, enum unwind_status end, size_t depth)
{
    cr_assert_eq(result.end, end, "%s", unwind_status_text(result.end));
    cr_assert_eq(result.depth, depth);
}

Test(walk, only_a_root_makes_a_stack_whole)
{
    enum {
        P = PLAIN + 1
    };
    start(UNWIND_X86_64, PLAIN);
    assert_ends(WALK(P, P, ROOT + 1), UNWIND_ROOT, 4);
    cr_assert_eq(frames[0].address, PLAIN);
    cr_assert_eq(frames[3].address, ROOT);
    assert_ends(WALK(P, P), UNWIND_STACK_ENDED, 3);
    assert_ends(WALK(P, 0), UNWIND_NOT_CODE, 2);
    assert_ends(WALK(P, JIT + 1), UNWIND_NO_CFI, 3);
    assert_ends(WALK(P, P, P, P, P, P, ROOT + 1), UNWIND_ROOT, 8);
    assert_ends(WALK(P, P, P, P, P, P, P, ROOT + 1), UNWIND_TOO_DEEP, 8);
}

Test(walk, a_call_through_a_null_pointer_has_its_caller)
{
    start(UNWIND_X86_64, 0);
    assert_ends(WALK(ROOT + 1), UNWIND_ROOT, 2);
    cr_assert_null(frames[0].mapping);
}

Test(walk, following_the_frame_pointer_is_flagged_and_never_loops)
{
    start(UNWIND_X86_64, JIT);
    registers.value[UNWIND_X86_64_FP] = STACK + 8;
    struct unwind_result result = WALK(0, 0, PLAIN + 1, ROOT + 1);
    assert_ends(result, UNWIND_ROOT, 3);
    cr_assert(result.used_frame_pointer);
    assert_ends(WALK(0, STACK + 8, JIT + 1), UNWIND_NO_CFI, 2);
}

Test(walk, after_clone_the_child_is_a_root_and_the_parent_returns)
{
    start(UNWIND_X86_64, STUB + 2);
    PUT_STUB("\x0f\x05\x48\x85\xc0\x7c\x13\x74\x01\xc3");
    assert_ends(WALK(ROOT + 1), UNWIND_ROOT, 1);
    registers.value[UNWIND_X86_64_AX] = 1234;
    struct unwind_result result = WALK(ROOT + 1);
    assert_ends(result, UNWIND_ROOT, 2);
    cr_assert_not(result.used_frame_pointer);
}

static bool find_other_stack(struct unwind_space *self, uint64_t address,
                             struct unwind_stack *stack)
{
    (void)self, (void)address;
    static const uint64_t words[] = {ROOT + 1};
    *stack = (struct unwind_stack){OTHER_STACK, OTHER_STACK + sizeof(words), words};
    return true;
}

Test(walk, a_signal_frame_leads_to_another_stack_only_if_the_caller_vouches_for_it)
{
    start(UNWIND_X86_64, PLAIN);
    PUT_STUB("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05");
    assert_ends(WALK(STUB, [21] = OTHER_STACK, PLAIN), UNWIND_STACK_ENDED, 3);
    space.find_stack = find_other_stack;
    assert_ends(WALK(STUB, [21] = OTHER_STACK, PLAIN), UNWIND_ROOT, 4);
    cr_assert_eq(frames[1].address, STUB);
    cr_assert_eq(frames[2].address, PLAIN);
}

#define SIGNED(address) ((address) | UINT64_C(0x002a000000000000))

Test(walk, arm64_finds_a_frame_again_by_its_record_and_strips_signatures)
{
    start(UNWIND_AARCH64, JIT);
    registers.value[UNWIND_AARCH64_FP] = STACK;
    assert_ends(WALK(STACK + 40, SIGNED(WITH_RECORD + 1), 0, 0, 0, /* of a size that none knows */
                     0, SIGNED(WITH_RECORD + 1), 0, 0, 0, SIGNED(ROOT + 1), 0, 0),
                UNWIND_ROOT, 4);
}

Test(walk, arm64_leaves_a_plt_stub_and_the_vdso_by_the_link_register)
{
    start(UNWIND_AARCH64, STUB);
    PUT_STUB("\x20\x02\x1f\xd6"); /* br x17 */
    registers.value[UNWIND_AARCH64_LR] = WITH_RECORD + 1;
    assert_ends(WALK(0, ROOT + 1, 0, 0), UNWIND_ROOT, 3);

    start(UNWIND_AARCH64, STUB + 0x40);
    registers.value[UNWIND_AARCH64_FP] = STACK;
    registers.value[UNWIND_AARCH64_LR] = JIT + 1;
    assert_ends(WALK(0, ROOT + 1), UNWIND_ROOT, 3);
    cr_assert_eq(frames[1].address, JIT);
}

static const struct unwind_mapping *find_libc(struct unwind_space *self, uint64_t address)
{
    (void)self;
    static struct unwind_mapping libc;
    if (!libc.module) {
        const struct unwind_module *found = &read_module(host_libc())->file.module;
        libc = (struct unwind_mapping){found->code.address, found->code.address + found->code.size,
                                       0, found};
    }
    return libc.start <= address && address < libc.end ? &libc : NULL;
}

Test(walk, a_stack_of_noise_gives_the_same_frames_cold_and_warm)
{
    enum {
        WORDS = 64,
        HIGH_STACK = 0x7000000,
        IN_LIBC = 0x40000
    };
    const struct unwind_mapping *libc = find_libc(NULL, IN_LIBC);
    start(libc->module->machine, 0);
    space.find_mapping = find_libc;
    uint64_t seed = 2, *words = malloc(WORDS * sizeof(*words)), deepest = 0;
    struct unwind_stack stack = {HIGH_STACK, HIGH_STACK + WORDS * sizeof(*words), words};
    for (int round = 0; round < 3000; round++) {
        for (size_t i = 0; i < WORDS; i++)
            words[i] = random_below(&seed, 4) ? libc->start + random_below(&seed, 1 << 20)
                                              : HIGH_STACK + random_below(&seed, 9 * WORDS);
        memcpy(registers.value, words, sizeof(registers.value));
        registers.pc = words[WORDS - 1];
        registers.value[cfi_stack_pointer(space.machine)] = HIGH_STACK;

        struct unwind_frame again[COUNT_OF(frames)];
        struct unwind_result cold =
            unwind_walk(&space, &registers, &stack, frames, COUNT_OF(frames));
        struct unwind_result warm = unwind_walk(&space, &registers, &stack, again, COUNT_OF(again));
        if (cold.end != warm.end || cold.depth != warm.depth ||
            memcmp(frames, again, cold.depth * sizeof(*frames)) != 0)
            cr_assert_fail("round %d differs", round);
        deepest = MAX_OF(deepest, cold.depth);
    }
    cr_assert_gt(deepest, 5);
    free(words);
}
