/* The symbolize command. */
#include "tests/symbolizer/support/subject.h"

/* $at is the address of path_60, without 0x. */
#define SHARES                                                                                     \
    "gcc -O2 -g $SOURCE/tests/programs/shares.c -o a && at=$(nm a | awk '/path_60/ { print $1 "    \
    "}') && "

Test(symbolize, json_is_one_line_for_each_address)
{
    const char *out = shell_ok(SHARES "microshot symbolize -e a --json 0x$at 0xffffffffffffffff | "
                                      "jq -c '.frames[] | [.function, .file, .line]'");
    assert_contains(out, "[\"path_60\",\"" TEST_SOURCE_DIR "/tests/programs/shares.c\",2");
    assert_contains(out, "\n[\"[unknown]\",null,0]\n");
}

Test(symbolize, input_as_people_save_it_gives_the_same_answers)
{
    shell_ok(SHARES "microshot symbolize -e a $at $at >expected && "
                    "same() { microshot symbolize -e a | cmp - expected; } && "
                    "printf '\\xef\\xbb\\xbf0X%%s \\r\\n\\r\\n\\t%%s' $at $at | same && "
                    "printf '%%s,%%s\\n' $at $at | iconv -t UTF-16 | same");
}

Test(symbolize, bad_input_gets_one_clear_error)
{
    struct ran ran = shell(SHARES "printf '%%s\\nmain\\n' $at | microshot symbolize -e a");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.out, " path_60 at ");
    assert_contains(ran.err, "line 2 of standard input: 'main' is not an address");
    cr_assert_eq(shell("microshot symbolize -e a 10000000000000000").status, 2);
    cr_assert_eq(shell("microshot symbolize 10").status, 2);
    assert_contains(shell("microshot symbolize -e $SOURCE/Makefile 10").err, "is not an ELF file");
    assert_contains(shell("mkfifo f && microshot symbolize -e f 10").err, "not a regular file");
    assert_contains(shell("microshot symbolize -e a --debug-dir typo 10").err, "--debug-dir typo");
    cr_assert_eq(shell("microshot symbolize -e a 10 >/dev/full").status, 1);
}

Test(symbolize, odd_bytes_in_a_name_stay_text)
{
    const char *out =
        shell_ok(SHARES "objcopy -g --redefine-sym path_60=$'a\"\\e\\xff' a && "
                        "microshot symbolize -e a --json $at | jq -r '.frames[0].function'");
    cr_assert_str_eq(out, "a\"\\x1b\\xff\n");
}
