/* microshot cache, and what record says of the cache. */
#include "tests/support/shell.h"

#define FILL                                                                                       \
    "export XDG_CACHE_HOME=$PWD/mine; mkdir -p mine/microshot; cd mine/microshot; "                \
    "for day in 1 2 3; do truncate -s 1M $day.elf; touch -d 2026-03-0$day $day.elf; done; "        \
    "echo >notes.txt; "

Test(cache, shows_what_it_holds_and_removes_nothing)
{
    const char *text = shell_ok(FILL "MICROSHOT_CACHE_SIZE=1M microshot cache; ls");
    assert_contains(text, "3.00 MiB in 3 files");
    assert_contains(text, "last used 2026-03-01");
    assert_contains(text, "1.elf\n2.elf\n3.elf\n");
}

Test(cache, pruning_removes_its_own_files_that_were_used_longest_ago)
{
    cr_assert_str_eq(shell_ok(FILL "microshot cache --prune 2.5M >&2; echo *; "
                                   "microshot cache --prune 0 >&2; echo *"),
                     "2.elf 3.elf notes.txt\nnotes.txt\n");
}

Test(cache, one_that_was_never_made_is_empty)
{
    assert_contains(
        shell_ok("XDG_CACHE_HOME=$PWD/none microshot cache --prune 1G && [ ! -e none ]"),
        "in 0 files");
}

Test(cache, record_says_when_it_has_added_much)
{
    const char *line = "microshot record -e cpu-clock -- ./large -c "
                       "'for ((i = 0; i < 50000; i++)); do :; done' 2>&1";
    shell_ok("cp /bin/bash large; truncate -s 101M large");
    assert_contains(shell_ok("%s", line), "MiB to the build-ID cache");
    assert_lacks(shell_ok("%s", line), "build-ID cache");
}
