/* Follows a function from the entry that its CFI gives, to learn how far apart its stack pointer
 * and its frame pointer are. */
#include "unwind/freestanding/derive/frame_pointer.h"

#include "unwind/freestanding/cfi/cfi.h"
#include "unwind/freestanding/derive/entry.h"
#include "unwind/freestanding/derive/path.h"
#include "unwind/freestanding/rules/keys.h"

enum {
    BUDGET = 400000
};

/* Otherwise the distance depends on the way that was taken, and we follow only one. */
__attribute__((noinline)) static bool has_fixed_frame(struct code *code,
                                                      const struct cfi_function *function)
{
    const struct unwind_architecture *arch = code->architecture;
    struct instruction instruction;
    struct state state;
    state_init(&state, arch);
    for (uint64_t at = function->start; at < function->end; at += instruction.size) {
        code_decode(code, at, &instruction);
        state.registers[arch->sp] = value_of_register(arch->sp);
        state.registers[arch->fp] = value_of_register(arch->fp);
        if (instruction.flow != FLOW_ON)
            state_init(&state, arch);
        state_follow(&state, &instruction);
        struct value sp = state.registers[arch->sp];
        if (!instruction.size || sp.loads || (sp.base != arch->sp && sp.base != arch->fp))
            return false;
    }
    return code->budget >= 0;
}

/* From the entry, since read backwards a call's prefix cannot be told from the end of the
 * instruction before. */
__attribute__((noinline)) static bool find_call(struct code *code, uint64_t entry,
                                                uint64_t return_address, uint64_t *call)
{
    struct instruction instruction;
    for (*call = entry; *call < return_address; *call += instruction.size) {
        code_decode(code, *call, &instruction);
        if (!instruction.size || *call + instruction.size == return_address)
            return instruction.flow == FLOW_CALL || instruction.flow == FLOW_INDIRECT_CALL;
    }
    return false;
}

/* Only a table leads to the cases of a switch, and each begins with the frame of the jump. */
static bool follow_to(struct code *code, uint64_t entry, uint64_t address, struct path *path)
{
    *path = (struct path){.goal = PATH_TO_ADDRESS, .start = entry, .address = address};
    if (path_find(code, path))
        return true;
    *path = (struct path){.goal = PATH_TO_SWITCH, .start = entry};
    uint64_t at = entry_find_surroundings(code, address).block;
    if (at < entry || !path_find(code, path))
        return false;
    struct instruction instruction;
    for (; at < address; at += instruction.size) {
        code_decode(code, at, &instruction);
        state_follow(&path->state, &instruction);
    }
    return at == address && code->budget >= 0;
}

/* As a rule, so that the cache can hold it. */
__attribute__((noinline)) static struct unwind_rule
find_distance(const struct unwind_module *module, uint64_t pc, bool interrupted)
{
    struct code code = {.reader = code_reader_of_module(module),
                        .architecture = unwind_architecture_of(module->machine),
                        .budget = BUDGET};
    const struct unwind_architecture *arch = code.architecture;
    struct cfi_function function;
    struct path path;
    uint64_t address = pc;
    int64_t distance;
    if (unwind_can_derive(arch) && cfi_find_function(module, pc - !interrupted, &function) &&
        (interrupted || find_call(&code, function.start, pc, &address)) &&
        has_fixed_frame(&code, &function) && follow_to(&code, function.start, address, &path) &&
        value_difference(path.state.registers[arch->fp], path.state.registers[arch->sp], &distance))
        return (struct unwind_rule){.kind = UNWIND_RULE_OFFSET, .offset = (int32_t)distance};
    return (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
}

bool unwind_derive_frame_pointer(const struct unwind_cache *cache,
                                 const struct unwind_mapping *mapping,
                                 struct unwind_registers *registers)
{
    const struct unwind_module *module = mapping->module;
    const struct unwind_architecture *arch = unwind_architecture_of(module->machine);
    uint64_t pc = registers->pc - mapping->bias;
    uint64_t key = unwind_key_without_cfi(~(module->cache_key + pc), registers->interrupted);
    struct unwind_rule distance;
    if (!unwind_cache_find(cache, key, &distance)) {
        distance = find_distance(module, pc, registers->interrupted);
        unwind_cache_add(cache, key, distance);
    }
    if (distance.kind == UNWIND_RULE_OFFSET)
        unwind_register_set(registers, arch->fp, registers->value[arch->sp] + distance.offset);
    return distance.kind == UNWIND_RULE_OFFSET;
}
