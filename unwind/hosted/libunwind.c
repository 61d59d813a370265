/* Shows libunwind a copied stack and the files of its process. Each frame gets a new libunwind
 * cursor, so that we can tell what each step rested on: libunwind alone ends a whole stack and a
 * lost one in the same way. */
#include "unwind/hosted/libunwind.h"

#include <libunwind.h>
#include <pthread.h>
#include <string.h>

#include "unwind/freestanding/cfi/encoding.h"
#include "unwind/freestanding/rules/compile.h"

/* libunwind exports this for its own ptrace and core file libraries, but does not declare it. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                        unw_proc_info_t *info, int need_unwind_info, void *argument);

/* libunwind numbers the general registers as DWARF does, and the PC comes next. */
#define ARCHITECTURE UNWIND_OWN_ARCHITECTURE
#define PC_REGISTER  (ARCHITECTURE->register_count)

/* Where libunwind finds the table that we make for a file without one. Nothing real is there. */
#define MADE_TABLE_ADDRESS 8

/* A damaged expression can loop for ever, but not without reading itself. */
#define MAX_READS_IN_A_STEP (1 << 22)

/* One frame, as libunwind's accessors show it. */
struct step {
    const struct unwind_stack *stack;
    const struct unwind_mapping *mapping;
    const struct unwind_registers *registers;
    uint64_t shown_pc;
    int32_t made_table[2];
    bool searching, found_cfi;
    unsigned reads;
    enum unwind_status failure; /* of the first accessor that failed; UNWIND_FRAME if none has */
};

static int fail(struct step *step, enum unwind_status failure)
{
    if (step->failure == UNWIND_FRAME)
        step->failure = failure;
    return -UNW_EINVAL;
}

/* libunwind indexes an array by these numbers without a check. */
static bool names_only_real_registers(const struct unwind_module *module,
                                      const struct cfi_function *function, uint64_t address)
{
    struct cfi_rows rows;
    cfi_rows_init(&rows, module, function);
    bool real = cfi_rows_seek(&rows, address) && function->return_column <= PC_REGISTER &&
                (rows.row.cfa_expression || rows.row.cfa_register < PC_REGISTER);
    for (unsigned i = 0; real && i < CFI_COLUMN_COUNT; i++)
        real = rows.row.kind[i] != CFI_IN_REGISTER || (uint32_t)rows.row.value[i] <= PC_REGISTER;
    return real;
}

static int find_function(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                         int need_unwind_info, void *argument)
{
    struct step *step = argument;
    const struct unwind_mapping *mapping = step->mapping;
    const struct unwind_module *module = mapping->module;
    struct cfi_function function;
    if (!module || !unwind_mapping_holds(mapping, ip) ||
        !cfi_find_function(module, ip - mapping->bias, &function) || function.in_debug_frame)
        return -UNW_ENOINFO;
    if (!names_only_real_registers(module, &function, ip - mapping->bias))
        return fail(step, UNWIND_BAD_CFI);

    unw_dyn_info_t table = {
        .format = UNW_INFO_FORMAT_REMOTE_TABLE, .start_ip = mapping->start, .end_ip = mapping->end};
    struct cfi_search_table linked;
    if (cfi_read_search_table(module, &linked) && linked.count) {
        table.u.rti.segbase = module->eh_frame_hdr.address + mapping->bias;
        table.u.rti.table_data = table.u.rti.segbase + linked.position;
        table.u.rti.table_len = linked.count;
    } else {
        step->made_table[0] = (int32_t)(function.start - module->eh_frame.address);
        step->made_table[1] = (int32_t)function.offset;
        table.u.rti.segbase = module->eh_frame.address + mapping->bias;
        table.u.rti.table_data = MADE_TABLE_ADDRESS;
        table.u.rti.table_len = 1;
    }
    step->searching = true;
    int status = search_unwind_table(space, ip, &table, info, need_unwind_info, argument);
    step->searching = false;
    step->found_cfi = status >= 0;
    return status < 0 ? fail(step, UNWIND_BAD_CFI) : status;
}

/* libunwind reads aligned words, which may hang over either end of a section. Adds the bytes that
 * are inside to `value`, and returns whether all were. */
static bool read_section(const struct elf_bytes *section, uint64_t address, unw_word_t *value,
                         bool *any)
{
    uint64_t offset = address - section->address;
    if (offset < section->size && section->size - offset >= sizeof(*value)) {
        memcpy(value, section->data + offset, sizeof(*value));
        return true;
    }
    for (size_t i = 0; i < sizeof(*value); i++, offset++) {
        if (offset < section->size) {
            ((uint8_t *)value)[i] = section->data[offset];
            *any = true;
        }
    }
    return false;
}

static bool read_module(const struct unwind_mapping *mapping, uint64_t address, unw_word_t *value)
{
    const struct unwind_module *module = mapping->module;
    uint64_t own = address - mapping->bias;
    bool any = false;
    return module && (read_section(&module->eh_frame, own, value, &any) ||
                      read_section(&module->eh_frame_hdr, own, value, &any) ||
                      read_section(&module->code, own, value, &any) || any);
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
    (void)space;
    struct step *step = argument;
    const struct unwind_stack *stack = step->stack;
    if (write || ++step->reads > MAX_READS_IN_A_STEP)
        return fail(step, UNWIND_BAD_CFI);
    *value = 0;
    if (unwind_stack_holds(stack, address, sizeof(*value)))
        memcpy(value, (const uint8_t *)stack->bytes + (address - stack->start), sizeof(*value));
    else if (step->searching && address == MADE_TABLE_ADDRESS)
        memcpy(value, step->made_table, sizeof(step->made_table));
    /* Zeros do for the address of a personality routine, and for code that we have no file of. */
    else if (!read_module(step->mapping, address, value) && !step->searching &&
             address - step->shown_pc > sizeof(*value))
        return fail(step, UNWIND_STACK_ENDED);
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
    (void)space;
    struct step *step = argument;
    if (write || (number != PC_REGISTER && !unwind_register_known(step->registers, number)))
        return fail(step, UNWIND_LOST_REGISTER);
    *value = number == PC_REGISTER ? step->shown_pc : step->registers->value[number];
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

static unw_save_loc_t place_of(unw_cursor_t *cursor, unsigned number)
{
    unw_save_loc_t place = {.type = UNW_SLT_NONE};
    unw_get_save_loc(cursor, (int)number, &place);
    return place;
}

static void read_registers(unw_cursor_t *cursor, const struct unwind_registers *callee,
                           struct unwind_registers *caller)
{
    unw_word_t value;
    unw_get_reg(cursor, UNW_REG_IP, &value);
    caller->pc = value & ARCHITECTURE->address_mask;
    for (unsigned number = 0; number < ARCHITECTURE->register_count; number++) {
        if (number == ARCHITECTURE->return_column && !caller->interrupted)
            continue; /* the call overwrote the link register */
        if (unw_get_reg(cursor, (int)number, &value) == 0) {
            unwind_register_set(caller, number, value);
            continue;
        }
        /* An epilogue's CFI goes on naming the slot of a register that it has popped. That slot is
         * below the stack pointer, where a copy of the stack does not reach. */
        unw_save_loc_t place = place_of(cursor, number);
        if (callee->interrupted && place.type == UNW_SLT_MEMORY &&
            place.u.addr < callee->value[ARCHITECTURE->sp] && unwind_register_known(callee, number))
            unwind_register_set(caller, number, callee->value[number]);
    }
}

/* Fills in `caller` if it returns UNWIND_FRAME. Sets `guessed` if that was without CFI. */
static enum unwind_status take_step(struct step *step, struct unwind_registers *caller,
                                    bool *guessed)
{
    /* On arm64 libunwind knows a signal's trampoline by the instructions at the PC itself. On
     * x86-64 it knows it by its CFI, and so only after the step. */
    unw_cursor_t cursor;
    step->shown_pc = step->registers->pc;
    if (unw_init_remote(&cursor, address_space, step) < 0)
        return UNWIND_LOST_REGISTER;
    bool at_trampoline = unw_is_signal_frame(&cursor) > 0;
    if (!at_trampoline) {
        step->shown_pc = unwind_site(step->registers);
        unw_init_remote(&cursor, address_space, step);
    }
    int stepped = unw_step(&cursor);
    bool exact = step->found_cfi || at_trampoline;
    if (step->failure != UNWIND_FRAME)
        return exact || step->failure == UNWIND_BAD_CFI ? step->failure : UNWIND_NO_CFI;

    /* When it cannot run the CFI on arm64, it takes the link register and forgets its place. */
    unw_save_loc_t return_place = place_of(&cursor, ARCHITECTURE->return_column);
    if (step->found_cfi && (stepped < 0 || return_place.type == UNW_SLT_NONE))
        return stepped == 0 ? UNWIND_ROOT : UNWIND_BAD_CFI;
    if (stepped <= 0)
        return exact ? UNWIND_NOT_CODE : UNWIND_NO_CFI;

    caller->interrupted =
        at_trampoline || (!ARCHITECTURE->has_link_register && unw_is_signal_frame(&cursor) > 0);
    read_registers(&cursor, step->registers, caller);
    if (!exact) {
        *guessed = true;
        /* It follows a frame pointer as if the frame were empty, and so loses the stack pointer. */
        if (ARCHITECTURE->record_is_below_cfa && return_place.type == UNW_SLT_MEMORY)
            unwind_register_set(caller, ARCHITECTURE->sp,
                                return_place.u.addr + ARCHITECTURE->word_size);
    }
    bool went_down = caller->value[ARCHITECTURE->sp] < step->registers->value[ARCHITECTURE->sp];
    return went_down && !caller->interrupted ? UNWIND_NO_PROGRESS : UNWIND_FRAME;
}

/* The entry point of the loader has no CFI to say that it is a root. */
static bool is_entry_point(const struct unwind_mapping *mapping, uint64_t address)
{
    const struct unwind_module *module = mapping->module;
    struct cfi_function function;
    return module && address - mapping->bias - module->entry < unwind_entry_stub_size(module) &&
           !cfi_find_function(module, address - mapping->bias, &function);
}

struct unwind_result unwind_walk_with_libunwind(struct unwind_space *space,
                                                const struct unwind_registers *registers,
                                                const struct unwind_stack *stack,
                                                struct unwind_frame *frames, size_t capacity)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_address_space);
    bool usable = address_space && space->machine == ARCHITECTURE->machine;

    struct unwind_result result = {.end = UNWIND_FRAME};
    for (struct unwind_registers current = *registers; result.end == UNWIND_FRAME;) {
        uint64_t site = unwind_site(&current);
        const struct unwind_mapping *mapping = space->find_mapping(space, site);
        if ((!mapping && !current.interrupted) || result.depth == capacity) {
            result.end = mapping || current.interrupted ? UNWIND_TOO_DEEP : UNWIND_NOT_CODE;
            break;
        }
        struct step step = {stack, mapping, &current, .failure = UNWIND_FRAME};
        struct unwind_registers caller = {0};
        if (!usable || !mapping ||
            (mapping->module && !unwind_module_is_for(mapping->module, ARCHITECTURE)))
            result.end = UNWIND_NO_CFI;
        else if (is_entry_point(mapping, site))
            result.end = UNWIND_ROOT;
        else
            result.end = take_step(&step, &caller, &result.used_frame_pointer);
        /* Nothing called a signal's trampoline, so the byte before it is not part of it. */
        frames[result.depth++] =
            (struct unwind_frame){caller.interrupted ? current.pc : site, mapping};
        current = caller;
    }
    return result;
}
