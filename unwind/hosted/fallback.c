/* Shows libunwind one frame of a copied stack, and the one FDE that describes it. */
#include "unwind/hosted/fallback.h"

#include <libunwind.h>
#include <pthread.h>
#include <string.h>

#include "unwind/freestanding/rule.h"

/* libunwind exports this for its own ptrace and core file libraries, but does not declare it. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                        unw_proc_info_t *info, int need_unwind_info, void *argument);

/* libunwind reads the search table from the target's memory. Nothing real is in the first page. */
#define TABLE_ADDRESS 8

#ifdef __aarch64__
#define THIS_MACHINE   UNWIND_AARCH64
#define REGISTER_COUNT 32
#define PC_REGISTER    UNW_AARCH64_PC
#else
#define THIS_MACHINE   UNWIND_X86_64
#define REGISTER_COUNT 16
#define PC_REGISTER    UNW_X86_64_RIP
#endif

struct target {
    const struct unwind_module *module;
    uint64_t bias;
    struct cfi_memory *memory;
    const struct unwind_registers *registers;
    struct cfi_function function;
    bool finding_function;
    enum unwind_status failure;
};

static int find_function(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                         int need_unwind_info, void *argument)
{
    struct target *target = argument;
    unw_dyn_info_t table = {
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .start_ip = target->function.start + target->bias,
        .end_ip = target->function.end + target->bias,
        .u.rti = {.segbase = target->module->eh_frame.address + target->bias,
                  .table_data = TABLE_ADDRESS,
                  .table_len = 1},
    };
    if (ip < table.start_ip || ip >= table.end_ip)
        return -UNW_EINVAL;
    target->finding_function = true;
    int status = search_unwind_table(space, ip, &table, info, need_unwind_info, argument);
    target->finding_function = false;
    /* Told that there is no information, libunwind would guess. */
    return status == -UNW_ENOINFO ? -UNW_EINVAL : status;
}

/* libunwind reads aligned words, which may hang over either end of the section. */
static bool read_eh_frame(const struct target *target, uint64_t address, uint8_t *bytes)
{
    const struct elf_bytes *section = &target->module->eh_frame;
    uint64_t offset = address - target->bias - section->address;
    bool inside = false;
    for (size_t i = 0; i < sizeof(unw_word_t); i++, offset++) {
        inside |= offset < section->size;
        bytes[i] = offset < section->size ? section->data[offset] : 0;
    }
    return inside;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
    (void)space;
    struct target *target = argument;
    if (write)
        return -UNW_EINVAL;
    if (address == TABLE_ADDRESS) {
        int32_t pair[] = {(int32_t)(target->function.start - target->module->eh_frame.address),
                          (int32_t)target->function.offset};
        memcpy(value, pair, sizeof(pair));
        return 0;
    }
    /* Parsing a CIE, it also loads the personality routine's address, which no step needs. */
    if (read_eh_frame(target, address, (uint8_t *)value) || target->finding_function ||
        target->memory->read(target->memory, address, value, sizeof(*value)))
        return 0;
    target->failure = UNWIND_STACK_ENDED;
    return -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
    (void)space;
    struct target *target = argument;
    if (write)
        return -UNW_EREADONLYREG;
    if (number == PC_REGISTER) {
        *value = unwind_site(target->registers);
    } else if (unwind_register_known(target->registers, number)) {
        *value = target->registers->value[number];
    } else {
        target->failure = UNWIND_LOST_REGISTER;
        return -UNW_EBADREG;
    }
    return 0;
}

static void release_function(unw_addr_space_t space, unw_proc_info_t *info, void *argument)
{
    (void)space, (void)info, (void)argument;
}

static int no_dynamic_list(unw_addr_space_t space, unw_word_t *address, void *argument)
{
    (void)space, (void)argument;
    *address = 0;
    return -UNW_ENOINFO;
}

static unw_addr_space_t address_space;

/* It serves every process, so it must not remember what was at an address. */
static void create_address_space(void)
{
    static unw_accessors_t accessors = {
        .find_proc_info = find_function,
        .put_unwind_info = release_function,
        .get_dyn_info_list_addr = no_dynamic_list,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    address_space = unw_create_addr_space(&accessors, 0);
    if (address_space)
        unw_set_caching_policy(address_space, UNW_CACHE_NONE);
}

static enum unwind_status step(struct target *target, struct unwind_registers *caller)
{
    unw_cursor_t cursor;
    unw_word_t value;
    if (unw_init_remote(&cursor, address_space, target) < 0 || unw_step(&cursor) <= 0 ||
        unw_get_reg(&cursor, UNW_REG_IP, &value) < 0)
        return target->failure;
    caller->pc = THIS_MACHINE == UNWIND_AARCH64 ? value & UNWIND_AARCH64_ADDRESS_MASK : value;
    caller->interrupted = target->function.is_signal_frame;
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        if (number != target->function.return_column &&
            unw_get_reg(&cursor, (int)number, &value) == 0)
            unwind_register_set(caller, number, value);
    }
    return UNWIND_FRAME;
}

enum unwind_status unwind_with_libunwind(const struct unwind_module *module, uint64_t bias,
                                         struct cfi_memory *memory,
                                         struct unwind_registers *registers)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_address_space);

    /* libunwind trusts its input, and reads neither .debug_frame nor other machines from here. So
     * it gets only a frame that our own interpreter has got through, whose answer also stands when
     * libunwind has none. */
    struct target target = {module, bias, memory, registers, .failure = UNWIND_BAD_CFI};
    struct unwind_registers ours = *registers, theirs = {0};
    enum unwind_status status = cfi_step(module, bias, memory, &ours, NULL);
    if (status != UNWIND_FRAME)
        return status;
    bool stepped = address_space && module->machine == THIS_MACHINE &&
                   cfi_find_function(module, unwind_site(registers) - bias, &target.function) &&
                   !target.function.in_debug_frame && step(&target, &theirs) == UNWIND_FRAME;
    *registers = stepped ? theirs : ours;
    return UNWIND_FRAME;
}
