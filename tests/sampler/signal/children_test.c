/* Every kind of program runs as a child on the signal route: sampled if it can take the library,
 * and otherwise without it, and reported. */
#include "tests/sampler/signal/workloads.h"

#define CHILD_SOURCE                                                                               \
    " -g -pthread -I\"$SOURCE\" \"$SOURCE/tests/sampler/signal/programs/signal_child.c\" "
#define EVERY_WAY LAUNCHES "every_way "

static void build_child(const char *compiler)
{
    shell_ok("mkdir -p bin && %s" CHILD_SOURCE "-o bin/child", compiler);
}

/* The status of a child that the loader only complains about would not show the complaint. */
static void assert_starts_without_library(const char *line, const char *reason)
{
    const char *said = assert_same_output(RECORD "--", line);
    assert_contains(said, "could not be sampled");
    assert_contains(said, reason);
    assert_lacks(said, "ld.so");
}

Test(signal_children, static_program_starts_without_the_library)
{
    build_child("gcc -static");
    assert_starts_without_library(EVERY_WAY "child 0", "child (it is statically linked)");
    cr_assert_str_eq(FACT(".unsampled_threads"), "12");
}

Test(signal_children, static_launcher_passes_the_library_on_only_when_asked)
{
    build_child("gcc");
    write_text("launcher.c", "#include <sys/wait.h>\n#include <unistd.h>\n"
                             "int main(int count, char **words)\n"
                             "{ return fork() ? wait(0) < 0 : execv(words[1], words + 1); }\n");
    shell_ok("gcc -static launcher.c -o launcher");
    const char *line = "sh -c './launcher bin/child 40; exit'";
    assert_contains(assert_same_output(RECORD "--", line), "set MICROSHOT_THROUGH_STATIC=1");
    assert_lacks(shell("microshot fold").out, "work_in_child");

    const char *asked = "MICROSHOT_THROUGH_STATIC=1 " RECORD "--";
    const char *said = assert_same_output(asked, line);
    assert_contains(said, "launcher (it is statically linked)");
    assert_lacks(said, "set MICROSHOT_THROUGH_STATIC=1");
    assert_contains(shell_ok("microshot fold"), ";work_in_child;");
    assert_same_output(asked, "./launcher bin/child 40");
    assert_contains(shell_ok("microshot fold"), ";work_in_child;");
}

Test(signal_children, musl_program_starts_without_the_library)
{
    require_program("musl-gcc");
    build_child("musl-gcc");
    assert_starts_without_library(EVERY_WAY "child 0", "child (it uses musl");
    shell_ok("echo '#!bin/child' > bin/script && chmod +x bin/script");
    assert_starts_without_library("sh -c 'bin/script'", "bin/script (it uses musl");
}

Test(signal_children, other_preloaded_libraries_stay)
{
    build_child("gcc -static");
    cr_assert_str_eq(shell_ok("LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0 " RECORD
                              "-- sh -c 'LD_PRELOAD=\"libdl.so.2 $LD_PRELOAD\" bin/child 0'"),
                     "LD_PRELOAD=libdl.so.2 libm.so.6\nran\n");
}

Test(signal_children, program_of_another_glibc_is_judged_by_its_loader)
{
    shell_ok("cp -L \"$(ldd /bin/sh | grep -o '/[^ ]*ld-linux[^ ]*')\" loader");
    build_child("gcc -Wl,--dynamic-linker=\"$PWD/loader\"");
    assert_same_output(RECORD "--", "sh -c 'bin/child 30'");
    assert_contains(shell_ok("microshot fold"), ";work_in_child;");
    shell_ok("LC_ALL=C sed -i 's/release version 2\\.[0-9][0-9]/release version 2.33/' loader");
    assert_starts_without_library("sh -c 'bin/child 0'", "older glibc");
}

Test(signal_children, program_of_another_word_size_starts_without_the_library)
{
    write_text("exit.s", ".globl _start\n_start: mov $1, %eax; xor %ebx, %ebx; int $0x80\n");
    require_that("gcc -m32 -nostdlib -static exit.s -o narrow && ./narrow",
                 "this machine runs no i386 programs");
    assert_starts_without_library("sh -c ./narrow", "another kind of machine");
}

Test(signal_children, root_that_lacks_the_library_hears_no_complaint)
{
    require(HAS_ROOT);
    build_child("gcc");
    shell_ok("mkdir root && cp -r bin root && "
             "cp -L --parents /bin/sh $(ldd /bin/sh bin/child | grep -o '/[^ ]*\\.so[^ ]*') root");
    const char *said = assert_same_output(RECORD "--", LAUNCHES "in_new_root root child 0");
    assert_contains(said, "cannot reach the library");
    assert_lacks(said, "ld.so");
}

static void assert_sanitized_child_is_sampled(const char *compiler)
{
    build_child(compiler);
    require_that("bin/child 1", "this kernel's address space does not suit the sanitizer");
    assert_same_output(RECORD "--", "sh -c 'ASAN_OPTIONS=exitcode=3 bin/child 40'");
    assert_contains(shell_ok("microshot fold"), ";work_in_child;");
    assert_same_output(WITHOUT_PERF RECORD "--", "sh -c 'bin/child 20; env -i bin/child 1'");
}

#define SANITIZED(compiler, sanitizer)                                                             \
    Test(signal_children, compiler##_##sanitizer##_sanitizer_is_sampled)                           \
    {                                                                                              \
        require_program(#compiler);                                                                \
        assert_sanitized_child_is_sampled(#compiler " -fsanitize=" #sanitizer);                    \
    }

SANITIZED(gcc, address)
SANITIZED(gcc, thread)
SANITIZED(gcc, leak)
SANITIZED(gcc, undefined)
SANITIZED(clang, address)
SANITIZED(clang, thread)
SANITIZED(clang, memory)

Test(signal_children, shared_address_sanitizer_starts_in_every_way)
{
    build_child("gcc -fsanitize=address");
    assert_same_output(RECORD "--", LAUNCHES "by_system_call bin/child 1");
    build_child("gcc -fsanitize=address -DOWN_ASAN_OPTIONS");
    assert_same_output(RECORD "--", "sh -c 'ASAN_OPTIONS=exitcode=3 bin/child 1'");
    assert_lacks(assert_same_output(RECORD "--", EVERY_WAY "child 1"), "could not be sampled");
    shell_ok(RECORD
             "-- sh -c 'LD_PRELOAD=$LD_PRELOAD:$(gcc -print-file-name=libasan.so) /bin/true'");
}

Test(signal_children, valgrind_finds_no_error_as_the_command_or_as_a_child)
{
    require_program("valgrind");
    build_child("gcc");
    const char *line = "valgrind -q --error-exitcode=9 bin/child 20";
    assert_contains(assert_same_output(WITHOUT_PERF RECORD "--", line), "memcheck");
    shell_ok(RECORD "-- sh -c '%s; exit'", line);
}
