/* Text of unknown origin, and outputs that appear whole or not at all. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/shell.h"

Test(text, controls_and_broken_utf8_are_escaped_and_the_rest_is_kept)
{
    const char *cases[][2] = {
        {"größe 函数 🔥", "größe 函数 🔥"},    {"a\nb\033", "a\\x0ab\\x1b"},
        {"\xc2\x9b", "\\xc2\\x9b"},          /* a terminal's one-character escape */
        {"\xc0\xaf", "\\xc0\\xaf"},          /* a slash, spelt too long */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"}, /* half of a surrogate pair */
        {"\xe5\x87", "\\xe5\\x87"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer out = {0};
        text_append_printable(&out, cases[i][0], strlen(cases[i][0]));
        cr_assert_str_eq(buffer_text(&out), cases[i][1]);
    }
}

Test(text, spellings_of_one_path_become_one)
{
    const char *cases[][2] = {
        {"/a/./b//c.h", "/a/b/c.h"},  {"/a/x/y/../../c.h", "/a/c.h"},
        {"./elf/../c.h", "c.h"},      {"../../a/../c.h", "../../c.h"},
        {"a/../../c.h", "../c.h"},    {"/a/..", "/"},
        {".a/..b/...", ".a/..b/..."}, {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer out = {0};
        text_append_plain_path(&out, cases[i][0]);
        cr_assert_str_eq(buffer_text(&out), cases[i][1]);
    }
}

Test(file, an_output_replaces_the_old_one_only_when_committed)
{
    shell_ok("printf old >real; ln -s real link");
    for (int commit = 0; commit < 2; commit++) {
        struct output_file file;
        cr_assert_null(output_file_open(&file, "link", 0666));
        fputs("new", file.stream);
        if (commit)
            cr_assert_null(output_file_commit(&file));
        output_file_deinit(&file);
        cr_assert_str_eq(shell_ok("cat real; ls -AF"),
                         commit ? "newlink@\nreal\n" : "oldlink@\nreal\n");
    }
}

Test(file, a_fifo_is_refused_without_being_opened)
{
    shell_ok("mkfifo fifo");
    int fd;
    struct error *error = file_open_regular("fifo", &fd);
    assert_contains(error->message, "not a regular file");
    error_free(error);
}
