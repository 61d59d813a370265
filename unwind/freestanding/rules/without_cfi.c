/* Rules for code that has no CFI. */
#include "unwind/freestanding/rules/without_cfi.h"

#include "unwind/freestanding/derive/code.h"
#include "unwind/freestanding/derive/derive.h"
#include "unwind/freestanding/rules/calls.h"
#include "unwind/freestanding/rules/compile.h"
#include "unwind/freestanding/rules/keys.h"

/* False if nothing can be read at `address` itself, or just before it. */
static bool read_around(struct code_reader *reader, uint64_t address, struct unwind_code *code)
{
    uint64_t start = address - UNWIND_CODE_REACH;
    if (code_read(reader, start, code->bytes, sizeof code->bytes))
        return true;
    for (size_t skipped = 1; skipped <= UNWIND_CODE_REACH; skipped++)
        if (code_read(reader, start + skipped, code->bytes + skipped, sizeof code->bytes - skipped))
            return true;
    return false;
}

static bool is_in_entry_function(const struct unwind_module *module, uint64_t site)
{
    enum {
        MAX_BYTES = 4096,
        MAX_BARE_BYTES = 64,
    };
    struct cfi_function function;
    if (cfi_find_function(module, site, &function))
        return function.start == module->entry;
    /* An entry that sets up no frame is not seen as the start of a function. */
    uint64_t start =
        site - module->entry < MAX_BYTES ? unwind_derive_function_start(module, site) : UINT64_MAX;
    return start == module->entry ||
           (start < module->entry && site - module->entry < MAX_BARE_BYTES);
}

/* A fiber's first function is given an address to return to, which follows no call. */
static bool is_planted(const struct unwind_module *module, uint64_t pc, bool interrupted)
{
    struct code_reader reader = code_reader_of_module(module);
    struct unwind_code code;
    return !interrupted && read_around(&reader, pc, &code) &&
           !unwind_size_of_call(unwind_architecture_of(module->machine),
                                unwind_code_at(&code, -8, 8));
}

/* The frame pointer of a function that has made no record is its caller's, and would skip that. */
static struct unwind_rule rule_of_unsolved(const struct unwind_module *module, uint64_t pc,
                                           bool interrupted)
{
    if ((is_planted(module, pc, interrupted) || is_in_entry_function(module, pc - !interrupted)) &&
        unwind_derive_never_returns(module, pc, !interrupted))
        return (struct unwind_rule){.kind = UNWIND_RULE_ROOT | UNWIND_RULE_DERIVED};
    return unwind_derive_lacks_record(module, pc, !interrupted)
               ? unwind_failing_rule(UNWIND_NO_CFI)
               : (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
}

struct unwind_rule unwind_rule_without_cfi(const struct unwind_cache *cache,
                                           const struct unwind_module *module, uint64_t pc,
                                           bool interrupted)
{
    uint64_t key = unwind_key_without_cfi(module->cache_key + pc, interrupted);
    struct unwind_rule rule;
    if (unwind_cache_find(cache, key, &rule))
        return rule;
    struct code_reader reader = code_reader_of_module(module);
    struct unwind_code code;
    read_around(&reader, pc, &code);
    rule = unwind_stub_rule(unwind_architecture_of(module->machine), &code, interrupted);
    if (rule.kind == UNWIND_RULE_NO_CFI)
        rule = unwind_derive(module, pc, !interrupted);
    if (rule.kind == UNWIND_RULE_NO_CFI)
        rule = rule_of_unsolved(module, pc, interrupted);
    unwind_cache_add(cache, key, rule);
    return rule;
}

/* The piece ends with the exit's first byte. */
static uint64_t key_with_exit(struct code_reader *reader, uint64_t key, uint64_t exit)
{
    struct unwind_code code;
    read_around(reader, exit + 1 - UNWIND_CODE_REACH, &code);
    return unwind_key_of_code(key, &code);
}

/* Runtimes' tables are often wrong, so they only serve where the instructions give no answer. */
static struct unwind_rule rule_from_runtime(struct unwind_space *space, uint64_t site)
{
    struct unwind_module module = {.machine = space->machine,
                                   .word_size = unwind_architecture_of(space->machine)->word_size};
    if (space->find_eh_frame)
        module.eh_frame = space->find_eh_frame(space, site);
    struct unwind_rule none = {.kind = UNWIND_RULE_NO_CFI};
    struct unwind_rule rule = module.eh_frame.size ? unwind_compile(&module, site) : none;
    return rule.kind == UNWIND_RULE_OFFSET ? rule : none;
}

struct unwind_rule unwind_rule_of_generated(struct unwind_space *space, uint64_t pc,
                                            bool interrupted)
{
    struct code_reader reader = {.space = space};
    struct unwind_code code;
    struct unwind_rule rule = {.kind = UNWIND_RULE_NO_CFI}, distance;
    if (!read_around(&reader, pc, &code))
        return rule_from_runtime(space, pc - !interrupted);
    const struct unwind_architecture *arch = unwind_architecture_of(space->machine);
    if (!unwind_can_derive(arch))
        return unwind_stub_rule(arch, &code, interrupted);
    uint64_t key = unwind_key_of_code(unwind_key_without_cfi(pc, interrupted), &code), exit = pc;
    bool is_cached = unwind_cache_find(space->cache, key, &distance);
    bool was_unsolved = is_cached && distance.kind == UNWIND_RULE_NO_CFI;
    if (is_cached && !was_unsolved &&
        unwind_cache_find(space->cache, key_with_exit(&reader, key, pc + distance.offset), &rule))
        return rule;

    if (!was_unsolved)
        rule = unwind_derive_generated(space, pc, !interrupted, &exit);
    if (rule.kind == UNWIND_RULE_NO_CFI) {
        rule = rule_from_runtime(space, pc - !interrupted);
        exit = pc;
    }
    if (was_unsolved && rule.kind == UNWIND_RULE_NO_CFI)
        return rule;
    unwind_cache_add(space->cache, key,
                     (struct unwind_rule){.kind = rule.kind, .offset = (int32_t)(exit - pc)});
    reader = (struct code_reader){.space = space};
    if (rule.kind != UNWIND_RULE_NO_CFI)
        unwind_cache_add(space->cache, key_with_exit(&reader, key, exit), rule);
    return rule;
}

/* Its offset is that of unwind_is_bottom_by(). A fiber's first function may find a zero to return
 * to, and a program's entry finds its number of arguments. */
static struct unwind_rule find_bottom(const struct unwind_module *module, uint64_t site,
                                      bool interrupted)
{
    enum {
        LOWEST_ADDRESS = 64 << 10
    };
    uint64_t pc = site + !interrupted;
    if (is_in_entry_function(module, site))
        return (struct unwind_rule){.kind = UNWIND_RULE_ROOT, .offset = LOWEST_ADDRESS};
    if (!unwind_derive_never_returns(module, pc, !interrupted))
        return (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
    return (struct unwind_rule){.kind = UNWIND_RULE_ROOT,
                                .offset = !is_planted(module, pc, interrupted)};
}

bool unwind_is_bottom(const struct unwind_cache *cache, const struct unwind_module *module,
                      uint64_t site, bool interrupted, uint64_t next)
{
    uint64_t key = unwind_key_of_bottom(module->cache_key + site);
    struct unwind_rule rule;
    if (!unwind_cache_find(cache, key, &rule)) {
        rule = find_bottom(module, site, interrupted);
        unwind_cache_add(cache, key, rule);
    }
    return unwind_is_bottom_by(&rule, next);
}

bool unwind_may_follow_call(struct unwind_space *space, const struct unwind_mapping *mapping,
                            uint64_t pc)
{
    struct code_reader reader = {.space = space};
    if (mapping->module) {
        reader = code_reader_of_module(mapping->module);
        pc -= mapping->bias;
    }
    struct unwind_code code;
    return !read_around(&reader, pc, &code) ||
           unwind_size_of_call(unwind_architecture_of(space->machine),
                               unwind_code_at(&code, -8, 8));
}
