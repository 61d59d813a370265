/* Reads and decodes the code from which a rule is derived. */
#include "unwind/freestanding/derive/code.h"

#include "base/macros.h"
#include "unwind/freestanding/rules/calls.h"

static bool reach(struct code_reader *reader, uint64_t address)
{
    if (unwind_stack_holds(&reader->window, address, 1))
        return true;
    return !reader->module && reader->space->find_code &&
           reader->space->find_code(reader->space, address, &reader->window);
}

size_t code_read(struct code_reader *reader, uint64_t address, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && reach(reader, address + done)) {
        const struct unwind_stack *window = &reader->window;
        size_t length = MIN_OF(size - done, window->end - (address + done));
        __builtin_memcpy(bytes + done,
                         (const uint8_t *)window->bytes + (address + done - window->start), length);
        done += length;
    }
    __builtin_memset(bytes + done, 0, size - done);
    return done;
}

void code_decode(struct code *code, uint64_t address, struct instruction *instruction)
{
    uint8_t copy[INSTRUCTION_MAX_BYTES];
    const uint8_t *bytes = copy;
    size_t available = sizeof copy;
    if (unwind_stack_holds(&code->reader.window, address, sizeof copy))
        bytes = (const uint8_t *)code->reader.window.bytes + (address - code->reader.window.start);
    else
        available = code_read(&code->reader, address, copy, sizeof copy);

    *instruction = (struct instruction){0};
    if (code->architecture->machine == UNWIND_X86_64)
        instruction_decode_x86_64(instruction, bytes, address);
    else
        instruction_decode_aarch64(instruction, bytes, address);
    if (instruction->size > available || --code->budget < 0)
        *instruction = (struct instruction){.size = instruction->size, .flow = FLOW_STOP};
}

bool code_find_call(struct code *code, uint64_t return_address, uint64_t *call)
{
    /* What cannot be read lies before the code, at the low end of the word. */
    uint8_t bytes[sizeof(uint64_t)] = {0};
    for (size_t skipped = 0; skipped < sizeof bytes; skipped++)
        if (code_read(&code->reader, return_address - sizeof bytes + skipped, bytes + skipped,
                      sizeof bytes - skipped))
            break;
    unsigned size =
        unwind_size_of_call(code->architecture, bytes_number(bytes, sizeof bytes, false));
    *call = return_address - size;
    return size;
}

static bool begins_with(struct cursor name, const char *text, bool and_ends)
{
    while (*text)
        if (cursor_byte(&name) != (uint8_t)*text++)
            return false;
    return !and_ends || !cursor_byte(&name);
}

/* Those of C, POSIX, the C++ ABI and its library. Any other that never returns is found out, if at
 * all, by the stack being out of line after its call. */
static bool is_no_return(struct cursor name)
{
    static const char *const names[] = {
        "abort",
        "exit",
        "_exit",
        "_Exit",
        "quick_exit",
        "err",
        "errx",
        "verr",
        "verrx",
        "pthread_exit",
        "thrd_exit",
        "longjmp",
        "_longjmp",
        "siglongjmp",
        "__longjmp_chk",
        "__assert_fail",
        "__stack_chk_fail",
        "__chk_fail",
        "__fortify_fail",
        "__libc_start_main",
        "_Unwind_Resume",
        "__cxa_throw",
        "__cxa_rethrow",
        "__cxa_bad_cast",
        "__cxa_bad_typeid",
        "__cxa_call_unexpected",
        "__cxa_call_terminate",
        "__cxa_pure_virtual",
        "__cxa_throw_bad_array_new_length",
        "_ZSt9terminatev",
        "_ZSt10unexpectedv",
    };
    static const char *const beginnings[] = {"_ZSt21__glibcxx_assert_fail",
                                             "_ZSt17rethrow_exception"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (begins_with(name, names[i], true))
            return true;
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (begins_with(name, beginnings[i], false))
            return true;
    /* std::__throw_length_error and its kin, each after the two digits of its length. */
    return begins_with(name, "_ZSt", false) && cursor_skip(&name, 6) &&
           begins_with(name, "__throw_", false);
}

bool code_imports_no_return(const struct code *code, uint64_t slot)
{
    enum {
        RELOCATION_BYTES = 24,
        SYMBOL_BYTES = 24,
    };
    const struct unwind_imports *imports =
        code->reader.module ? &code->reader.module->imports : NULL;
    for (size_t i = 0; imports && i < COUNT_OF(imports->relocations); i++) {
        const struct elf_bytes *table = &imports->relocations[i];
        for (size_t at = 0; at + RELOCATION_BYTES <= table->size; at += RELOCATION_BYTES) {
            if (bytes_number(table->data + at, 8, false) != slot)
                continue;
            uint64_t index = bytes_number(table->data + at + 12, 4, false);
            struct cursor symbol = cursor_at(imports->symbols.data, imports->symbols.size,
                                             index * SYMBOL_BYTES, false);
            return is_no_return(cursor_at(imports->names.data, imports->names.size,
                                          cursor_number(&symbol, 4), false));
        }
    }
    return false;
}
