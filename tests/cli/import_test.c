/* pprof, compressed input, and the formats that are only named. */
#include "tests/support/shell.h"

Test(pprof_input, our_own_export_reads_back_the_same)
{
    shell_ok("$BUILD/tests/scene ring; microshot export ring --format pprof -o out.pb.gz");
    const char *const weights[] = {"samples", "events"};
    for (size_t i = 0; i < COUNT_OF(weights); i++)
        cr_assert_str_eq(shell_ok("microshot fold out.pb.gz --weight %s", weights[i]),
                         shell_ok("microshot fold ring --weight %s", weights[i]));
    cr_assert_str_eq(shell_ok("zcat out.pb.gz | microshot fold -"),
                     shell_ok("microshot fold ring"));
    assert_contains(shell_ok("microshot info out.pb.gz"), "out.pb.gz: pprof");
    shell_ok("microshot flame out.pb.gz && microshot report out.pb.gz && microshot diff out.pb.gz "
             "out.pb.gz");
    assert_contains(shell("zcat out.pb.gz | head -c -3 | microshot fold -").err, "cut short");
}

Test(pprof_input, a_count_beyond_32_bits_is_kept)
{
    write_text("in", "a;b 10000000000\na;c 1\n");
    cr_assert_str_eq(shell_ok("microshot export in --format pprof -o - | microshot fold -"),
                     shell_ok("cat in"));
}

Test(compressed, every_kind_of_input_reads_as_it_does_plain)
{
    shell_ok("$BUILD/tests/scene ring; seq -f 'app;f%%g 2' 40000 >folded; "
             "microshot export ring --format pprof -o pprof");
    const char *const files[] = {"ring", "folded", "pprof"};
    const char *const ways[] = {
        "gzip -1 <$f", "zstd -q <$f", "printf 'P*M\\030\\4\\0\\0\\0size'; zstd -q <$f",
        "head -c 99 $f | gzip; tail -c +100 $f | gzip -1; head -c 9 /dev/zero",
        "head -c 99 $f | zstd -q; tail -c +100 $f | zstd -q"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        shell_ok("microshot fold %s >plain", files[i]);
        for (size_t way = 0; way < COUNT_OF(ways); way++)
            shell_ok("f=%s; { %s; } >in; microshot fold in | cmp - plain", files[i], ways[way]);
    }
}

Test(compressed, what_is_cut_or_endless_is_refused)
{
    const char *const methods[] = {"gzip", "zstd"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        struct ran ran =
            shell("seq -f 'app;f%%g 2' 999 | %s | head -c -9 | microshot fold -", methods[i]);
        cr_assert_eq(ran.status, 1);
        assert_contains(ran.err, "is cut short");
        assert_contains(shell("seq inf | %s -1 | microshot fold -", methods[i]).err,
                        "is not a recording");
    }
    assert_contains(shell("echo 'a 1' | zstd --long=30 | microshot fold -").err, "--long=31 -dc");
}

Test(other_formats, each_is_named_with_what_converts_it)
{
    const struct {
        const char *make, *what, *way_out;
    } cases[] = {
        {"python3 -c 'import struct, sys; sys.stdout.buffer.write(struct.pack(\"8Q\", 0, 3, 0, "
         "10000, 0, 0, 1, 0))'",
         "gperftools", "pprof -proto"},
        {"printf 'FLR\\0\\0\\2\\0\\1'; head -c 999999 /dev/zero", "JFR", "jfrconv"},
        {"printf 'FLR\\0\\0\\2\\0\\1' | gzip", "JFR", "jfrconv"},
        {"echo 'a 1' | xz", "xz", "xzcat"},
        {"printf '#\\n# Total Lost Samples: 0\\n 9%% a b\\n'", "perf report", "perf script"},
        {"echo 'a 1' | microshot export - --format speedscope -o -", "speedscope", "recording"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = shell("{ %s; } >in; microshot fold in", cases[i].make);
        cr_assert_eq(ran.status, 1, "%s", cases[i].make);
        assert_contains(ran.err, cases[i].what);
        assert_contains(ran.err, cases[i].way_out);
    }
}
