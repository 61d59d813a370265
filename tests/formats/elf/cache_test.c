/* The build-ID cache. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/elf/cache.h"
#include "tests/support/shell.h"

static void use_folder(const char *name)
{
    AUTO_FREE char *path = alloc_format("%s/%s", scratch(), name);
    setenv("XDG_CACHE_HOME", path, true);
}

/* A library of about 100 KiB whose build ID is the one byte `id`. */
static void make_library(const char *name, int id)
{
    shell_ok("echo '.data; .skip 90000' | as -o a.o && ld -shared -z noseparate-code -z "
             "max-page-size=4096 --build-id=0x%02x a.o -o %s",
             id, name);
}

static void store(const char *path)
{
    AUTO_ELF struct elf_file *file = NULL;
    cr_assert_null(elf_file_open(path, ELF_COPY, &file));
    struct build_cache *cache = build_cache_new();
    build_cache_store(cache, file, path);
    build_cache_free(cache);
}

static uint64_t cached_bytes(int id)
{
    AUTO_ELF struct elf_file *file =
        build_cache_open(&(struct module_description){.build_id = {1, {(uint8_t)id}}});
    return file ? file->file_bytes : 0;
}

Test(elf_cache, files_used_longest_ago_make_room)
{
    use_folder("c");
    setenv("MICROSHOT_CACHE_SIZE", "250K", true);
    for (int id = 1; id <= 3; id++) {
        make_library("lib", id);
        store("lib");
        shell_ok("touch -d '%d days ago' c/microshot/0%d.elf", 9 - id, id);
        cr_assert(cached_bytes(1));
    }
    cr_assert(!cached_bytes(2) && cached_bytes(3));
}

Test(elf_cache, copy_with_symbols_wins_over_the_stripped_one)
{
    use_folder("c");
    make_library("lib", 1);
    shell_ok("strip lib -o bare");
    store("bare");
    store("lib");
    store("bare");
    cr_assert_eq(cached_bytes(1), shell_number("stat -c %%s lib"));
}

Test(elf_cache, file_rewritten_before_it_is_copied_is_not_kept)
{
    use_folder("c");
    make_library("lib", 1);
    AUTO_ELF struct elf_file *file = NULL;
    cr_assert_null(elf_file_open("lib", ELF_COPY, &file));
    shell_ok("echo more >>lib");
    struct build_cache *cache = build_cache_new();
    build_cache_store(cache, file, "lib");
    build_cache_free(cache);
    cr_assert_str_empty(shell_ok("ls c/microshot"));
}

Test(elf_cache, writers_at_once_leave_one_whole_entry_and_clear_away_old_parts)
{
    use_folder("c");
    make_library("lib", 1);
    shell_ok("mkdir -p c/microshot && echo killed >c/microshot/abcdef.part");
    AUTO_ELF struct elf_file *file = NULL;
    cr_assert_null(elf_file_open("lib", ELF_COPY, &file));
    struct build_cache *caches[8];
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        build_cache_store(caches[i] = build_cache_new(), file, "lib");
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        build_cache_free(caches[i]);
    cr_assert_str_eq(shell_ok("cmp lib c/microshot/01.elf && ls c/microshot"), "01.elf\n");
}

Test(elf_cache, folder_that_cannot_be_made_keeps_nothing)
{
    make_library("lib", 1);
    use_folder("lib/below");
    store("lib");
    cr_assert_eq(cached_bytes(1), 0);
}
