/* The pack command. */
#include "tests/symbolizer/support/subject.h"

Test(pack, copy_reads_the_same_without_any_binary)
{
    subject_build("app", "g++", "-g");
    subject_record("app");
    struct ran ran = shell(
        "views() { microshot fold $1; microshot fold --full-names $1; microshot fold --no-inline "
        "$1; "
        "microshot info --json $1 | jq .samples; }\n"
        "views profile.mshot >before && microshot pack profile.mshot -o packed 2>/dev/null && "
        "rm app && zstd -qt packed && views packed | diff before - && cat before");
    cr_assert(ran.status == 0 && !count_messages(ran.err), "%s%s", ran.out, ran.err);
    assert_contains(ran.out, SUBJECT_STACK);
    assert_contains(ran.out, "engine::run(long)");
    assert_contains(shell_ok("microshot info packed"), "the recording, packed from DWARF in ");
}

Test(pack, missing_module_is_told_and_can_be_added_later)
{
    subject_build("app", "g++", "-g");
    subject_record("app");
    struct ran ran = shell("mkdir away && mv app away && microshot pack -o packed");
    cr_assert_eq(ran.status, 0);
    assert_contains(ran.err, "no names for app");
    assert_contains(ran.err, "1 still lacks names");
    shell_ok("microshot pack packed --debug-dir away -o packed && rm -r away && "
             "microshot pack packed -o again && cmp packed again");
    assert_contains(shell_ok("microshot fold packed"), SUBJECT_STACK);
}

Test(pack, stripped_module_gains_its_debug_file_later)
{
    subject_build("app", "g++", "-g");
    shell_ok("mkdir kept && objcopy --only-keep-debug app kept/app.debug && strip app");
    subject_record("app");
    assert_contains(shell("microshot pack -o packed").err, "1 still lacks names");
    assert_contains(shell_ok("rm app && microshot fold packed"), ";app+0x");
    shell_ok("microshot fold --debug-dir kept >expected && "
             "microshot fold --debug-dir kept packed | diff expected - && "
             "microshot pack packed --debug-dir kept -o packed && rm -r kept && "
             "microshot fold packed | diff expected - && grep -qF '" SUBJECT_STACK "' expected");
}

Test(pack, failure_leaves_an_earlier_copy_alone)
{
    struct ran ran =
        shell("echo earlier >packed && echo 'a;b 1' >folded && microshot pack folded -o packed");
    cr_assert_eq(ran.status, 1);
    cr_assert_eq(count_messages(ran.err), 1);
    cr_assert_str_eq(shell_ok("cat packed"), "earlier\n");
}
