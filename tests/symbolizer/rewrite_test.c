/* Files that are cut or overwritten while they are in use. */
#include "symbolizer/symbolizer.h"
#include "tests/symbolizer/support/subject.h"

static void build_two(void)
{
    write_text("app.c", "int FIRST(void) { return 1; }\nint main(void) { return FIRST(); }\n");
    shell_ok("gcc -g -DFIRST=right app.c -o app && gcc -g -DFIRST=wrong_one app.c -o other && "
             "mkdir kept && cp app kept");
}

static const char *name_of_right(struct symbolizer *symbolizer, struct profile *profile,
                                 const struct module_description *description, uint64_t offset)
{
    uint64_t start = (uint64_t)shell_number("nm -t d kept/app | awk '/ right/ { print $1 + 0 }'");
    uint32_t location =
        profile_location(profile, profile_module(profile, description, 0), start + offset, 0);
    symbolizer_name_profile(symbolizer, profile);
    return profile->functions.items[profile_lines(profile, location)->function].name;
}

Test(rewrite, module_keeps_the_names_of_its_own_build)
{
    static const char *const changes[] = {"cp other app", ": >app"};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        build_two();
        AUTO_ELF struct elf_file *file = NULL;
        cr_assert_null(elf_file_open("kept/app", ELF_COPY, &file));
        struct module_description module = {
            .kind = MSHOT_MODULE_PROGRAM, .path = "./app", .build_id = file->build_id};
        const char *folder = "kept";
        struct symbolizer *symbolizer = symbolizer_new(
            &(struct symbolizer_options){.debug_dirs = &folder, .debug_dir_count = 1});
        AUTO_PROFILE struct profile profile;
        profile_init(&profile);
        cr_assert_str_eq(name_of_right(symbolizer, &profile, &module, 0), "right");
        shell_ok("%s", changes[i]);
        cr_assert_str_eq(name_of_right(symbolizer, &profile, &module, 1), "right");
        assert_contains(VEC_LAST(&profile.modules).names_from, "DWARF in kept/");
        symbolizer_free(symbolizer);
        shell_ok("rm -r kept");
    }
}

Test(rewrite, mapped_file_that_is_cut_reads_as_zeros)
{
    build_two();
    AUTO_ELF struct elf_file *file = NULL;
    cr_assert_null(elf_file_open("app", ELF_MAP, &file));
    cr_assert(!elf_file_changed(file));
    shell_ok(": >app");
    cr_assert(elf_file_changed(file));
    cr_assert_eq(*elf_file_bytes(file, 0, 1), 0);
}

Test(rewrite, symbolize_stops_rather_than_answer_from_another_build)
{
    build_two();
    struct ran ran = shell("mkfifo questions answers\n"
                           "microshot symbolize -e app <questions >answers &\n"
                           "exec 3>questions 4<answers\n"
                           "echo 1 >&3 && read -r _ <&4 && cp other app && echo 2 >&3\n"
                           "exec 3>&- && cat <&4 && wait $!");
    cr_assert_eq(ran.status, 1);
    cr_assert_str_empty(ran.out);
    assert_contains(ran.err, "app was written to while it was being read");
}
