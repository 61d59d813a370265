/* Names from symbol tables, and for code that has none. */
#include "symbolizer/symbolizer.h"
#include "tests/symbolizer/support/subject.h"

static const char *name_at(const char *elf, const char *unstripped, const char *symbol, int offset)
{
    return shell_ok("printf '%%x' $((0x$(nm %s | awk '$3 == \"%s\" { print $1 }') + %d)) | "
                    "microshot symbolize --json -e %s | jq -j '.frames[-1].function'",
                    unstripped, symbol, offset, elf);
}

static void build_library(const char *flags)
{
    write_text("lib.c",
               "volatile int sink;\nvoid __impl_take(int n) { sink = n; }\n"
               "void take(int) __attribute__((weak, alias(\"__impl_take\")));\n"
               "void take_64(int) __attribute__((alias(\"__impl_take\")));\n"
               "__attribute__((used)) static void hidden(int n) { sink = n; sink = 2; }\n");
    shell_ok("gcc -O0 -shared -fPIC %s lib.c -o lib.so", flags);
}

Test(symbols, alias_is_the_one_that_callers_write)
{
    build_library("-g");
    cr_assert_str_eq(name_at("lib.so", "lib.so", "__impl_take", 1), "take");
}

Test(symbols, function_without_a_name_does_not_borrow_one)
{
    build_library("");
    const char *expected = shell_ok("strip lib.so -o bare.so && printf 'bare.so+0x%%x' 0x$(nm "
                                    "lib.so | awk '/ hidden/ { print $1 }')");
    cr_assert_str_eq(name_at("bare.so", "lib.so", "hidden", 5), expected);
    cr_assert_str_eq(name_at("bare.so", "lib.so", "hidden", 1 << 20), "[unknown]");
}

Test(symbols, minidebuginfo_names_what_stripping_removed)
{
    build_library("");
    shell_ok("objcopy --only-keep-debug lib.so mini && objcopy -S -K hidden mini && xz mini && "
             "strip lib.so -o bare.so && objcopy --add-section .gnu_debugdata=mini.xz bare.so");
    cr_assert_str_eq(name_at("bare.so", "lib.so", "hidden", 5), "hidden");
    cr_assert_str_eq(name_at("bare.so", "lib.so", "take", 5), "take");
}

Test(symbols, label_without_a_size_reaches_to_the_next_symbol)
{
    write_text(
        "a.s",
        ".text\nfirst: .skip 8\n.type second, %function\nsecond: .skip 8\n.size second, 4\n");
    shell_ok("gcc -shared -nostdlib a.s -o a.so");
    cr_assert_str_eq(name_at("a.so", "a.so", "first", 7), "first");
    cr_assert_str_eq(name_at("a.so", "a.so", "second", 3), "second");
    cr_assert_str_eq(name_at("a.so", "a.so", "second", 4), "[unknown]");
}

/* The disassembly of the caller says where each stub is. */
Test(symbols, plt_stubs_of_each_linker_are_named)
{
    static const char *const linkers[] = {"gcc",
                                          "gcc -Wl,-z,now,-z,ibtplt",
                                          "gcc -fuse-ld=gold",
                                          "gcc -fuse-ld=lld",
                                          "gcc -fuse-ld=mold",
                                          "clang --target=aarch64-linux-gnu -fuse-ld=lld"};
    require_program("mold");
    require_program("llvm-objdump");
    write_text("a.c", "void one(void), two(void), three(void);\n"
                      "void *caller(void) { one(); two(); three(); return two; }\n");
    for (size_t i = 0; i < COUNT_OF(linkers); i++) {
        const char *names = shell_ok("%s -shared -nostdlib -fPIC a.c -o a.so && llvm-objdump "
                                     "--disassemble-symbols=caller a.so | "
                                     "grep -oP '\\t(callq?|bl)\\t\\K0x\\w+' | while read -r at; do "
                                     "printf '%%x\\n' $((at + 4)); done | "
                                     "microshot symbolize -e a.so | cut -d' ' -f2",
                                     linkers[i]);
        cr_assert_str_eq(names, "one@plt\ntwo@plt\nthree@plt\n", "%s: %s", linkers[i], names);
    }
}

Test(symbols, vdso_is_named)
{
    write_text("a.c",
               "#include <time.h>\nint main(void) { struct timespec t;\n"
               "for (int i = 0; i < 3000000; i++) clock_gettime(CLOCK_MONOTONIC_COARSE, &t);\n"
               "return 0; }\n");
    shell_ok("gcc -O2 a.c -o a && microshot record --no-cache -e cpu-clock -F 9999 -- ./a");
    cr_assert_gt(folded_count(shell_ok("microshot fold"), "_clock_gettime "), 0);
}

Test(symbols, different_run_and_load_addresses_give_the_right_names)
{
    shell_ok(
        "ld --verbose -shared | sed -n '/^====/,/^====/p' | sed '/^====/d' | "
        "sed 's/^  \\.text  *:/  .text 0x20000 : AT(0x900000)/' >script && grep -q AT script && "
        "gcc -O2 -g -shared -fPIC -Dmain=work -Wl,-T,script $SOURCE/tests/programs/shares.c -o "
        "libw.so && "
        "echo 'int work(int, char **); int main(int c, char **v) { return !!work(c, v); }' | "
        "gcc -xc - -L. -lw -Wl,-rpath,$PWD -o a && microshot record -e cpu-clock -- ./a 100");
    assert_contains(shell_ok("microshot fold"), "main;work;path_60;spin ");
}

Test(symbols, data_address_is_named_by_its_variable_or_its_memory)
{
    build_library("");
    AUTO_ELF struct elf_file *file = NULL;
    cr_assert_null(elf_file_open("lib.so", ELF_MAP, &file));
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    uint32_t library = profile_module(
        &profile, &(struct module_description){.path = "lib.so", .build_id = file->build_id},
        file->machine);
    uint32_t heap = profile_module(
        &profile, &(struct module_description){.path = "[heap]", .kind = MSHOT_MODULE_MEMORY},
        file->machine);
    profile_location(
        &profile, library,
        (uint64_t)shell_number("echo $((0x$(nm lib.so | awk '/ sink/ { print $1 }') + 3))"), 0);
    profile_location(&profile, library, elf_file_section(file, ".got")->address, 0);
    profile_location(&profile, heap, 64, 0);
    VEC_FOREACH(location, &profile.locations)
        location->is_data = true;

    struct symbolizer *symbolizer = symbolizer_new(&(struct symbolizer_options){0});
    symbolizer_name_profile(symbolizer, &profile);
    symbolizer_free(symbolizer);
    static const char *const expected[] = {"sink", "[lib.so .got]", "[heap]"};
    for (uint32_t i = 0; i < COUNT_OF(expected); i++)
        cr_assert_str_eq(profile.functions.items[profile_lines(&profile, i + 1)->function].name,
                         expected[i]);
}

/* These are the symbols that NASM makes. */
Test(symbols, local_labels_belong_to_their_function)
{
    write_text("a.s",
               ".text\n.globl rows\nrows: .skip 4\nrows.loop: .skip 4\n\"..@7.skip\": .skip 4\n"
               "lone.part: .skip 4\n");
    shell_ok("gcc -shared -nostdlib a.s -o a.so");
    cr_assert_str_eq(name_at("a.so", "a.so", "rows", 5), "rows");
    cr_assert_str_eq(name_at("a.so", "a.so", "rows", 9), "rows");
    cr_assert_str_eq(name_at("a.so", "a.so", "rows", 13), "lone.part");
}

Test(symbols, exported_names_need_no_section_headers)
{
    static const char *const styles[] = {"-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv"};
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        build_library(styles[i]);
        shell_ok("llvm-objcopy --strip-sections lib.so bare.so");
        cr_assert_str_eq(name_at("bare.so", "lib.so", "take", 5), "take");
    }
}

Test(symbols, only_an_ada_program_has_ada_names)
{
    write_text("a.c", "void grid__step(void) {}\nvoid MAIN(void) {}\n");
    shell_ok("gcc -shared -DMAIN=adainit a.c -o ada.so && gcc -shared a.c -o c.so");
    cr_assert_str_eq(name_at("ada.so", "ada.so", "grid__step", 1), "grid.step");
    cr_assert_str_eq(name_at("c.so", "c.so", "grid__step", 1), "grid__step");
}
