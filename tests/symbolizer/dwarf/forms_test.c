/* One program in every form of debug information. The plain form is checked against LLVM, and a
 * form that leaves the code alone must then give the very same text for every address. */
#include "tests/symbolizer/support/subject.h"

static void assert_agrees_with_llvm(const char *name)
{
    require_program("llvm-symbolizer");
    subject_list_addresses(name);
    struct ran ran = shell(COMPARE_PY " check %s %s.addresses", name, name);
    cr_assert_str_eq(ran.out, "100.00\n", "%s%s", ran.out, ran.err);
    assert_contains(subject_symbolize(name, name), "inlined in engine::Mixer::operator() at ");
}

/* `then` is a line of shell that changes the file `form`. */
static void assert_same_as_plain(const char *compiler, const char *flags, const char *then)
{
    subject_build("plain", compiler, "-g");
    subject_list_addresses("plain");
    if (flags)
        subject_build("form", compiler, flags);
    shell_ok("%s%s", flags ? "" : "cp plain form && ", then);
    write_text("plain.out", subject_symbolize("plain", "plain"));
    write_text("form.out", subject_symbolize("form", "plain"));
    struct ran ran = shell("grep -q 'inlined in' plain.out && diff plain.out form.out | head");
    cr_assert(ran.status == 0, "%s", ran.out);
}

#define SAME_AS_PLAIN(name, compiler, flags, then)                                                 \
    Test(forms, name##_names_like_the_plain_build)                                                 \
    {                                                                                              \
        assert_same_as_plain(compiler, flags, then);                                               \
    }

#define AGREES_WITH_LLVM(name, compiler, flags)                                                    \
    Test(forms, name##_agrees_with_llvm)                                                           \
    {                                                                                              \
        subject_build("form", compiler, flags);                                                    \
        assert_agrees_with_llvm("form");                                                           \
    }

#define DISCARD "-g -ffunction-sections -Wl,--gc-sections"

AGREES_WITH_LLVM(gcc, "g++", "-g")
AGREES_WITH_LLVM(clang, "clang++", "-g")
AGREES_WITH_LLVM(gcc_lto, "g++", "-g -flto")
AGREES_WITH_LLVM(clang_lto, "clang++", "-g -flto -fuse-ld=lld")

SAME_AS_PLAIN(gcc_dwarf_2, "g++", "-gdwarf-2", "true")
SAME_AS_PLAIN(gcc_dwarf_3, "g++", "-gdwarf-3", "true")
SAME_AS_PLAIN(gcc_dwarf_4, "g++", "-gdwarf-4", "true")
SAME_AS_PLAIN(clang_dwarf_4, "clang++", "-gdwarf-4", "true")
SAME_AS_PLAIN(dwarf_64, "g++", "-g -gdwarf64", "true")
SAME_AS_PLAIN(type_units, "g++", "-g -fdebug-types-section", "true")
SAME_AS_PLAIN(no_aranges, "g++", NULL, "objcopy -R .debug_aranges form")
SAME_AS_PLAIN(zlib, "g++", NULL, "objcopy --compress-debug-sections=zlib form")
SAME_AS_PLAIN(old_zlib, "g++", NULL, "objcopy --compress-debug-sections=zlib-gnu form")
SAME_AS_PLAIN(zstd, "g++", NULL, "objcopy --compress-debug-sections=zstd form")
SAME_AS_PLAIN(dwz_alone, "g++", NULL, "dwz form")
SAME_AS_PLAIN(dwz_supplement, "g++", NULL,
              "cp form twin && dwz -m common form twin && test -f common")
SAME_AS_PLAIN(dwz_standard_supplement, "g++", NULL,
              "cp form twin && dwz -5 -m common form twin && test -f common")
SAME_AS_PLAIN(gcc_dwo_4, "g++", "-gdwarf-4 -gsplit-dwarf", "test -f engine.dwo")
SAME_AS_PLAIN(gcc_dwo_5, "g++", "-gdwarf-5 -gsplit-dwarf", "test -f engine.dwo")
SAME_AS_PLAIN(clang_dwo_4, "clang++", "-gdwarf-4 -gsplit-dwarf", "test -f engine.dwo")
SAME_AS_PLAIN(clang_dwo_5, "clang++", "-gdwarf-5 -gsplit-dwarf", "test -f engine.dwo")
SAME_AS_PLAIN(gcc_dwp_4, "g++", "-gdwarf-4 -gsplit-dwarf", "dwp -e form && rm *.dwo")
SAME_AS_PLAIN(clang_dwp_5, "clang++", "-gdwarf-5 -gsplit-dwarf",
              "llvm-dwp -e form -o form.dwp && rm *.dwo")
SAME_AS_PLAIN(thousandfold_compression, "g++", NULL,
              "objcopy --dump-section .debug_str=text form && truncate -s 8M text && "
              "objcopy --update-section .debug_str=text form && "
              "objcopy --compress-debug-sections=zstd form && test $(stat -c %s form) -lt 100000")

Test(forms, cold_part_belongs_to_its_function)
{
    subject_build("form", "g++", "-g");
    const char *out =
        shell_ok("nm form | awk '/run.*cold/ { print $1 }' | microshot symbolize -e form");
    assert_contains(out, " engine::(anonymous namespace)::check at ");
    assert_contains(out, "inlined in engine::run at ");
}

Test(forms, discarded_function_claims_no_code)
{
    static const char *const flags[] = {DISCARD, DISCARD " -gdwarf-4 -fuse-ld=gold",
                                        DISCARD " -fuse-ld=lld"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        subject_build("form", "g++", flags[i]);
        subject_list_addresses("form");
        const char *out = subject_symbolize("form", "form");
        assert_contains(out, " _start\n");
        assert_contains(out, "inlined in engine::run::Local::spin at ");
        assert_lacks(out, "never_called");
    }
}

Test(forms, missing_dwo_leaves_the_symbol_table)
{
    subject_build("form", "g++", "-g -gsplit-dwarf");
    subject_list_addresses("form");
    struct ran ran =
        shell("mkdir away && mv *.dwo away && microshot symbolize -e form <form.addresses");
    assert_contains(ran.out, " engine::run at ");
    assert_lacks(ran.out, "inlined in");
    assert_contains(ran.err, ".dwo is missing");
    cr_assert_eq(count_messages(ran.err), 1);
    assert_contains(shell_ok("microshot symbolize -e form --debug-dir away <form.addresses"),
                    "inlined in");
}

Test(forms, dwo_of_another_build_is_not_used)
{
    subject_build("form", "g++", "-g -gsplit-dwarf");
    subject_build("other", "g++", "-g -gsplit-dwarf -Dengine=wrong -Dchurn=wrong_too");
    subject_list_addresses("form");
    struct ran ran = shell("microshot symbolize -e form <form.addresses");
    assert_lacks(ran.out, "wrong");
    assert_contains(ran.err, "of another build");
}

Test(forms, other_architectures_agree_with_llvm)
{
    static const char *const targets[] = {"aarch64-linux-gnu", "thumbv7m-none-eabi",
                                          "riscv32-none-elf -mno-relax", "powerpc-linux-gnu"};
    require_program("ld.lld");
    require_program("llvm-symbolizer");
    write_text("far.c",
               "volatile int sink;\nstatic inline void inner(int n) { while (n--) sink = n; }\n"
               "void outer(int n) { inner(n); sink = 1; }\n");
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        shell_ok("clang --target=%s -O1 -g -c far.c && ld.lld -e outer -Ttext=0 "
                 "--unresolved-symbols=ignore-all far.o -o far && " COMPARE_PY
                 " pick far 100 >addresses",
                 targets[i]);
        struct ran ran = shell(COMPARE_PY " check far addresses");
        cr_assert_str_eq(ran.out, "100.00\n", "%s: %s", targets[i], ran.err);
        assert_contains(shell_ok("microshot symbolize -e far <addresses"), "inlined in outer at ");
    }
}

/* Link-time optimisation moves the code, so here the recorded stacks are compared. */
Test(forms, lto_gives_the_stacks_of_the_plain_build)
{
    subject_build("form", "g++", "-g -flto");
    subject_record("form");
    const char *folded = shell_ok("microshot fold");
    assert_contains(folded, SUBJECT_STACK);
    assert_contains(folded, "main;engine::run;engine::run::Local::spin;engine::Mixer::operator()");
}
