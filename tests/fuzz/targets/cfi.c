/* Call frame information: the input is an ELF file, and also a bare section for each machine. */
#include <string.h>

#include "tests/fuzz/target.h"
#include "unwind/freestanding/rules/compile.h"

enum {
    MAX_FUNCTIONS = 32,
    MAX_ROWS = 16
};

static bool read_anything(struct cfi_memory *self, uint64_t address, void *bytes, size_t size)
{
    (void)self;
    memset(bytes, (int)(address >> 3), size);
    return address % 5;
}

static void step_from(const struct unwind_module *module, uint64_t address)
{
    struct unwind_registers registers = {.pc = address, .interrupted = true};
    for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
        unwind_register_set(&registers, number, 0x1000 * (uint64_t)number + address);
    cfi_step(module, 0, &(struct cfi_memory){read_anything}, &registers, NULL);
    if (module->machine == UNWIND_X86_64 || module->machine == UNWIND_AARCH64)
        unwind_compile(module, address);
}

static void run_module(const struct unwind_module *module)
{
    struct cfi_function function;
    uint64_t cursor = 0;
    for (int i = 0; i < MAX_FUNCTIONS && cfi_next_function(module, &cursor, &function); i++) {
        struct cfi_rows rows;
        cfi_rows_init(&rows, module, &function);
        for (int row = 0; row < MAX_ROWS && cfi_rows_next(&rows); row++)
            step_from(module, rows.row.start);
    }
    step_from(module, module->entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct unwind_module machines[] = {
        {.machine = UNWIND_X86_64, .word_size = 8},
        {.machine = UNWIND_AARCH64, .word_size = 8},
        {.machine = UNWIND_ARM, .word_size = 4},
        {.machine = UNWIND_RISCV, .word_size = 8},
        {.machine = UNWIND_SPARC, .word_size = 4, .big_endian = true},
    };
    struct unwind_module module;
    struct elf_image elf;
    if (elf_image_init(&elf, data, size)) {
        unwind_module_from_image(&module, &elf);
        run_module(&module);
        return 0;
    }
    module = machines[size % COUNT_OF(machines)];
    *(size % 2 ? &module.debug_frame : &module.eh_frame) = (struct elf_bytes){data, size, 0x2000};
    run_module(&module);
    return 0;
}
