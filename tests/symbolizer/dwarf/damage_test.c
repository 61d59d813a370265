/* Damaged files cost their module its detail, and nothing else. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/elf/file.h"
#include "tests/support/random.h"
#include "tests/symbolizer/support/subject.h"

static struct elf_file *open_subject(const char *flags)
{
    struct elf_file *file;
    subject_build("sound", "g++", flags);
    subject_list_addresses("sound");
    cr_assert_null(elf_file_open("sound", ELF_MAP, &file));
    return file;
}

static struct ran symbolize_copy(const uint8_t *bytes, size_t size)
{
    write_file("damaged", bytes, size);
    struct ran ran = shell("microshot symbolize -e damaged <sound.addresses");
    cr_assert(ran.status <= 1 && count_messages(ran.err) <= 1 && !strstr(ran.err, "Sanitizer") &&
                  !strstr(ran.err, "runtime error"),
              "status %d: %s", ran.status, ran.err);
    return ran;
}

/* $DAMAGE_ROUNDS asks for a longer search. */
static void damage_at_random(const char *flags, uint64_t seed)
{
    AUTO_ELF struct elf_file *file = open_subject(flags);
    const char *wanted = getenv("DAMAGE_ROUNDS");
    for (long round = wanted ? atol(wanted) : 25; round--;) {
        AUTO_FREE uint8_t *bytes = alloc_copy(file->image, file->file_bytes);
        const struct elf_section *section =
            &file->sections.items[random_below(&seed, file->sections.count)];
        bool anywhere = section->type == SHT_NOBITS || !section->size;
        for (uint64_t count = 1 + random_below(&seed, 20); count--;)
            bytes[anywhere ? file->file_bytes - 1 -
                                 random_below(&seed, file->sections.count * sizeof(Elf64_Shdr))
                           : section->offset + random_below(&seed, section->size)] =
                (uint8_t)random_next(&seed);
        symbolize_copy(bytes, file->file_bytes);
    }
}

Test(damage, random_bytes_never_stop_the_run)
{
    damage_at_random("-g", 1);
}

Test(damage, random_bytes_in_compressed_dwarf_4_never_stop_the_run)
{
    damage_at_random("-gdwarf-4 -gz", 2);
}

Test(damage, each_spoilt_section_gives_one_warning_and_keeps_the_symbols)
{
    static const char *const names[] = {".debug_info", ".debug_abbrev", ".debug_line",
                                        ".debug_rnglists"};
    AUTO_ELF struct elf_file *file = open_subject("-g");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE uint8_t *bytes = alloc_copy(file->image, file->file_bytes);
        const struct elf_section *section = elf_file_section(file, names[i]);
        memset(bytes + section->offset, 0xee, section->size);
        struct ran ran = symbolize_copy(bytes, file->file_bytes);
        cr_assert_eq(ran.status, 0);
        assert_contains(ran.err, "is damaged");
        assert_contains(ran.out, " engine::run");
    }
}

Test(damage, cut_file_gives_one_message)
{
    AUTO_ELF struct elf_file *file = open_subject("-g");
    for (size_t size = file->file_bytes - 1; size; size /= 3)
        cr_assert_eq(count_messages(symbolize_copy(file->image, size).err), 1, "%zu bytes", size);
}
