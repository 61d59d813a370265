/* libunwind at its best on a stack copy: every byte is in our memory, and its cache is on. It finds
 * and reads the CFI by itself, so it shares no parsing with what it is compared to. */
#include "tests/unwind/support/tracee.h"

#include <libunwind.h>
#include <string.h>

#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                        unw_proc_info_t *info, int need_unwind_info, void *argument);

#define HDR_COUNT_OFFSET 8
#define HDR_TABLE_OFFSET 12
#define CACHED_FRAMES    16384

struct walk {
    struct tracee *tracee;
    const struct stack_copy *copy;
    const struct unwind_mapping *mapping;
};

static int find_function(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                         int need_unwind_info, void *argument)
{
    struct walk *walk = argument;
    const struct unwind_mapping *mapping =
        walk->tracee->space.find_mapping(&walk->tracee->space, ip);
    if (!mapping || !mapping->module || !mapping->module->eh_frame_hdr.data)
        return -UNW_EINVAL;
    const struct elf_bytes *header = &mapping->module->eh_frame_hdr;
    uint32_t count;
    memcpy(&count, header->data + HDR_COUNT_OFFSET, sizeof(count));
    unw_dyn_info_t table = {
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .start_ip = mapping->start,
        .end_ip = mapping->end,
        .u.rti = {.segbase = header->address + mapping->bias,
                  .table_data = header->address + mapping->bias + HDR_TABLE_OFFSET,
                  .table_len = count},
    };
    walk->mapping = mapping;
    int status = search_unwind_table(space, ip, &table, info, need_unwind_info, argument);
    return status == -UNW_ENOINFO ? -UNW_EINVAL : status; /* or it would guess */
}

static bool read_section(const struct elf_bytes *section, uint64_t address, unw_word_t *value)
{
    uint64_t offset = address - section->address;
    if (offset + sizeof(*value) - 1 >= section->size + sizeof(*value) - 1)
        return false;
    memcpy(value, section->data + (int64_t)offset, sizeof(*value));
    return true;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
    (void)space, (void)write;
    const struct walk *walk = argument;
    const struct unwind_stack *stack = &walk->copy->stack;
    if (address >= stack->start && address <= stack->end - sizeof(*value)) {
        memcpy(value, (const char *)stack->bytes + (address - stack->start), sizeof(*value));
        return 0;
    }
    /* What is left is the address of a personality routine, or a slot that was popped. */
    const struct unwind_mapping *mapping = walk->mapping;
    if (!mapping || (!read_section(&mapping->module->eh_frame, address - mapping->bias, value) &&
                     !read_section(&mapping->module->eh_frame_hdr, address - mapping->bias, value)))
        *value = 0;
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
    (void)space, (void)write;
    const struct unwind_registers *registers = &((struct walk *)argument)->copy->registers;
    *value = unwind_register_known(registers, number) ? registers->value[number] : registers->pc;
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

size_t tracee_walk_with_libunwind(struct tracee *tracee, const struct stack_copy *copy,
                                  uint64_t *pcs, size_t capacity)
{
    static unw_accessors_t accessors = {
        .find_proc_info = find_function,
        .put_unwind_info = release_function,
        .get_dyn_info_list_addr = no_dynamic_list,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    if (!tracee->libunwind) {
        tracee->libunwind = unw_create_addr_space(&accessors, 0);
        unw_set_caching_policy(tracee->libunwind, UNW_CACHE_GLOBAL);
        unw_set_cache_size(tracee->libunwind, CACHED_FRAMES, 0);
    }
    struct walk walk = {.tracee = tracee, .copy = copy};
    unw_cursor_t cursor;
    size_t depth = 0;
    if (unw_init_remote(&cursor, tracee->libunwind, &walk) < 0)
        return 0;
    do {
        unw_word_t pc;
        unw_get_reg(&cursor, UNW_REG_IP, &pc);
        pcs[depth++] = pc;
    } while (depth < capacity && unw_step(&cursor) > 0);
    return depth;
}

void tracee_deinit(struct tracee *tracee)
{
    tracee_kill(tracee);
    if (tracee->libunwind)
        unw_destroy_addr_space(tracee->libunwind);
    VEC_FOREACH(entry, &tracee->mappings) {
        unwind_file_deinit(&(*entry)->file);
        free(*entry);
    }
    VEC_FREE(&tracee->mappings);
    free(tracee->cache.entries);
}
