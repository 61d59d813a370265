/* ELF files, against what binutils says of them. */
#include "formats/elf/file.h"
#include "formats/elf/section.h"
#include "formats/elf/symbols.h"
#include "tests/support/shell.h"

static struct elf_file *open_elf(const char *path, enum elf_access access)
{
    struct elf_file *file;
    cr_assert_null(elf_file_open(path, access, &file));
    return file;
}

Test(elf, every_class_and_byte_order_is_read)
{
    static const struct {
        const char *target;
        unsigned word_bytes;
        bool big_endian;
    } kinds[] = {{"thumbv7m-none-eabi", 4, false},
                 {"powerpc-linux-gnu", 4, true},
                 {"x86_64-linux-gnu", 8, false},
                 {"aarch64_be-linux-gnu", 8, true}};
    require_program("ld.lld");
    write_text("a.c", "const char text[] = \"hello\"; int work(void) { return 1; }\n");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        shell_ok(
            "clang --target=%s -g -fno-asynchronous-unwind-tables -fno-unwind-tables -c a.c && "
            "ld.lld -e work --build-id=0x0123abcd --compress-debug-sections=zlib a.o -o a",
            kinds[i].target);
        AUTO_ELF struct elf_file *file = open_elf("a", i % 2 ? ELF_MAP : ELF_COPY);
        struct elf_symbol symbol;
        cr_assert(file->word_bytes == kinds[i].word_bytes &&
                  file->big_endian == kinds[i].big_endian);
        cr_assert_str_eq(build_id_hex(&file->build_id).text, "0123abcd");
        cr_assert(elf_file_find_symbol(file, "text", &symbol));
        cr_assert_str_eq((const char *)elf_file_bytes_at(file, symbol.address, symbol.size).data,
                         "hello");
        struct elf_bytes frames;
        cr_assert_null(elf_section_read(file, elf_file_debug_section(file, "frame"), &frames));
        cr_assert_eq(frames.size,
                     shell_number("llvm-objcopy --decompress-debug-sections a && "
                                  "llvm-size -A a | awk '/debug_frame/ { print $2 }'"));
    }
}

Test(elf, mapping_gets_the_address_of_its_code_with_each_linker)
{
    static const char *const linkers[] = {"bfd", "gold", "lld", "mold"};
    require_program("mold");
    for (size_t i = 0; i < COUNT_OF(linkers); i++) {
        shell_ok("gcc -fuse-ld=%s $SOURCE/tests/programs/shares.c -o a", linkers[i]);
        AUTO_ELF struct elf_file *file = open_elf("a", ELF_COPY);
        const struct elf_section *text = elf_file_section(file, ".text");
        uint64_t address;
        cr_assert(elf_file_mapping_address(file, text->offset & ~0xfff, 0x1000, true, &address));
        cr_assert_eq(address, text->address & ~0xfff, "%s", linkers[i]);
    }
}

Test(elf, build_id_is_found_without_section_headers)
{
    require_program("llvm-objcopy");
    shell_ok("llvm-objcopy --strip-sections /bin/sh bare");
    AUTO_ELF struct elf_file *whole = open_elf("/bin/sh", ELF_MAP);
    AUTO_ELF struct elf_file *bare = open_elf("bare", ELF_MAP);
    cr_assert(bare->build_id.size && build_id_equal(&bare->build_id, &whole->build_id));
}

Test(elf, file_rewritten_in_place_gives_no_bytes)
{
    shell_ok("cp /bin/sh a");
    AUTO_ELF struct elf_file *file = open_elf("a", ELF_COPY);
    cr_assert_not_null(elf_file_bytes(file, 0, 100));
    shell_ok("cat /bin/true >a");
    cr_assert_null(elf_file_bytes(file, 0, 100));
}
