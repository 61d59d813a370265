/* The disassembler against objdump, and the reading of source files. */
#include "base/cleanup.h"
#include "tests/support/shell.h"
#include "viewer/terminal/annotate/disassembler.h"
#include "viewer/terminal/annotate/source.h"

Test(annotate_code, instructions_begin_where_objdump_says_also_after_those_that_capstone_lacks)
{
    require(HAS_X86_64);
    write_text("code.s", ".globl _start\n_start: vptestnmb %ymm17, %ymm17, %k1\n"
                         "kmovd %k1, %eax\nvpcmpb $4, 4096(%rdi,%rax), %zmm16, %k2\n"
                         "vpternlogd $0xde, 64(%rsi), %ymm17, %ymm18\nkortestd %k1, %k2\n"
                         "vpdpbusd 0x100(%rip), %zmm1, %zmm2\ncall _start\nret\n");
    shell_ok("cc -nostdlib -static code.s -o code");
    AUTO_ELF struct elf_file *file = NULL;
    cr_assert_null(elf_file_open("code", ELF_MAP, &file));
    const struct elf_section *text = elf_file_section(file, ".text");
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VEC instruction_list code = {0};
    cr_assert(disassemble(file, elf_file_bytes_at(file, text->address, text->size), false, &arena,
                          &code));

    AUTO_BUFFER struct buffer starts = {0};
    VEC_FOREACH(instruction, &code)
        buffer_format(&starts, "%llx:\n", (unsigned long long)instruction->address);
    cr_assert_str_eq(buffer_text(&starts),
                     shell_ok("objdump -d --no-show-raw-insn code | awk '/^ / { print $1 }'"));
    const struct instruction *call = &code.items[code.count - 2];
    cr_assert(call->has_target && call->target == text->address);
}

static const char *line_of(const struct source_text *file, uint32_t number)
{
    static struct buffer text;
    text.size = 0;
    return source_text_line(file, number, &text) ? buffer_text(&text) : "(none)";
}

Test(annotate_source, line_endings_and_a_byte_order_mark_make_no_difference)
{
    static const char *const forms[] = {"a\n\n\tb\n", "a\r\n\r\n\tb\r\n", "a\r\r\tb",
                                        "\357\273\277a\n\n\tb"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        write_text("file.c", forms[i]);
        CLEANUP(sources_deinit) struct sources sources = {0};
        const struct source_text *file = sources_find(&sources, "file.c");
        cr_assert_str_eq(line_of(file, 1), "a");
        cr_assert_str_eq(line_of(file, 3), "    b");
        cr_assert_str_eq(line_of(file, 4), "(none)");
    }
}

Test(annotate_source, a_mapping_replaces_whole_folders_and_a_fifo_is_not_opened)
{
    shell_ok("mkdir new && echo moved >new/a.c && mkfifo pipe.c");
    CLEANUP(sources_deinit)
    struct sources sources = {.mappings = (const char *[]){"/old=missing", "/old/=new"},
                              .mapping_count = 2};
    cr_assert_str_eq(line_of(sources_find(&sources, "/old/a.c"), 1), "moved");
    cr_assert_not_null(sources_find(&sources, "/olda.c")->trouble);
    assert_contains(sources_find(&sources, "pipe.c")->trouble, "not a regular file");
}
