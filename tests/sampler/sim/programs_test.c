/* Programs of every build and habit on the simulator. */
#include <signal.h>

#include "tests/sampler/sim/support.h"

TestSuite(sim_programs, .init = require_simulator);

Test(sim_programs, threads_forks_execs_and_libraries_get_their_shares)
{
    shell_ok("for n in one two; do cc -O1 -shared -fPIC -DLIBRARY=in_$n " PROGRAMS
             "/family.c -o $n.so; done && cc -O1 -D_GNU_SOURCE -pthread " PROGRAMS
             "/family.c -o family && " RECORD "-e instructions -c 2000 ./family ./one.so ./two.so");
    const char *folded = shell_ok("microshot fold --threads --weight events");
    double each = folded_count(folded, ";main;in_one ");
    cr_assert_gt(each, 5e5);
    const char *const parts[] = {";in_thread ", ";in_child ", ";after_exec ", ";in_one ",
                                 ";in_two "};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        cr_expect_float_eq(folded_count(folded, parts[i]) / each, 1, 0.02, "%s\n%s", parts[i],
                           folded);
    assert_contains(folded, "helper");
    shell_ok("microshot report --by process | grep -c 'family (process' | grep -x 2");
    shell_ok(
        "microshot info --json | jq -e '.events[0] | .weight / .count | . > 0.99 and . < 1.01'");
}

Test(sim_programs, stacks_pass_through_a_signal_handler_on_another_stack)
{
    write_text("handler.c",
               "#include <signal.h>\n"
               "static char other[65536];\n"
               "void handle(int n) { for (volatile int i = 0; i < 50000; i++) continue; }\n"
               "int main(void) {\n"
               "    sigaltstack(&(stack_t){.ss_sp = other, .ss_size = sizeof other}, 0);\n"
               "    sigaction(SIGUSR1, &(struct sigaction){{handle}, .sa_flags = SA_ONSTACK}, 0);\n"
               "    return raise(SIGUSR1) + 1 != 1;\n"
               "}\n");
    shell_ok("cc -O1 handler.c -o handler && " RECORD "-e instructions -c 5000 ./handler");
    shell_ok("microshot fold | grep -E '^handler;_start;.*;main;.*;handle [0-9]{2}$'");
}

Test(sim_programs, stacks_are_whole_from_clang_and_in_static_and_stripped_programs)
{
    /* Valgrind 3.19 by itself gives up on the DWARF 5 of a second file. */
    write_text("second.c", "int second(int x) { return x + 1; }\n");
    const char *const builds[] = {"clang -O2 -g second.c", "cc -O2 -static", "cc -O2 -s -no-pie"};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        shell_ok("%s " PROGRAMS "/steady.c -o steady && " RECORD "-e instructions -c 5000 ./steady",
                 builds[i]);
        shell_ok("microshot info --json | jq -e '.samples > 1000 and .truncated < .samples / 200'");
    }
}

static void assert_owners(const char *recording)
{
    shell_ok("microshot report %s --by data --focus read_all -n 0 >report", recording);
    const char *report = shell_ok("cat report");
    const char *const calls[] = {"malloc", "calloc", "realloc", "posix_memalign",
                                 "new",    "strdup", "vector"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        int line =
            (int)shell_number("grep -n '// %s$' " PROGRAMS "/owners.cc | cut -d: -f1", calls[i]);
        cr_expect_eq(
            shell("grep -E ' 1,0[12][0-9] .*allocated by main at owners.cc:%d$' report", line)
                .status,
            0, "%s\n%s", calls[i], report);
    }
    assert_contains(report, "in_bss");
    assert_contains(report, "[stack]");
    assert_contains(report, "[anon]");
}

/* With so small a cache, nearly every line of each block misses in read_all(). */
#define RECORD_OWNERS RECORD "--sim-cache L1d=1K:8 -e L1-dcache-load-misses -c 1 ./owners"

Test(sim_programs, data_is_named_by_its_variable_or_by_the_call_that_allocated_it)
{
    shell_ok("g++ -O0 -g " PROGRAMS "/owners.cc -o owners && " RECORD_OWNERS);
    assert_owners("profile.mshot");
    shell_ok("microshot pack profile.mshot -o packed && rm -r owners \"$XDG_CACHE_HOME\"");
    assert_owners("packed");
}

Test(sim_programs, allocations_are_found_in_an_optimised_static_program_too)
{
    shell_ok("g++ -O1 -g -static " PROGRAMS "/owners.cc -o owners && " RECORD_OWNERS);
    assert_owners("profile.mshot");
}

Test(sim_programs, see_their_own_name_environment_and_input_and_keep_their_status)
{
    const char *script = "env -i PATH=\"$PATH\" LD_PRELOAD=libm.so.6 "
                         "ASAN_OPTIONS=verify_asan_link_order=0 %s sh -c "
                         "'read -r line; echo $0 $line; cat /proc/$$/comm; env; exit 7' <<<input";
    struct ran plain = shell(script, ""),
               simulated = shell(script, RECORD "--no-cache -e instructions");
    cr_assert_eq(simulated.status, 7, "%s", simulated.err);
    cr_assert_str_eq(simulated.out, plain.out);
    cr_assert_str_eq(shell_ok("env -i ONE=1 $BUILD/" RECORD "--no-cache /usr/bin/env"), "ONE=1\n");
}

Test(sim_programs, need_neither_root_nor_perf_events)
{
    shell_ok(BUILD_KNOWN " && cc $SOURCE/tests/cli/programs/without_perf.c -o without_perf");
    struct ran ran =
        shell_unprivileged("./without_perf microshot flame --via sim -c 1 -o f.svg -- ./known");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    shell_ok("grep -q '>step<' f.svg");
}

Test(sim_programs, run_on_when_the_recorder_is_killed)
{
    shell(RECORD "-e instructions -c 1 -- sh -c 'kill -KILL $PPID; i=0; "
                 "while [ $i -lt 50 ]; do i=$((i + 1)); done; /bin/echo done' | cat >out");
    cr_assert_str_eq(shell_ok("cat out"), "done\n");
}

Test(sim_programs, one_that_runs_as_another_user_is_counted_as_missed)
{
    require(HAS_ROOT);
    struct ran ran = shell(RECORD "setpriv --reuid=65534 /bin/echo hello");
    cr_assert_str_eq(ran.out, "hello\n");
    assert_contains(ran.err, "1 program ran outside the simulator");
}

Test(sim_programs, one_that_valgrind_cannot_start_does_not_pass_for_one_that_did_nothing)
{
    struct ran ran = shell("TMPDIR=/nonexistent microshot stat --via sim true");
    cr_assert_neq(ran.status, 0);
    assert_contains(ran.err, "nothing was simulated");
}

static struct ran run_instruction(const char *instruction)
{
    return shell(
        "printf '.globl _start\\n_start: %s\\n' | cc -nostdlib -static -x assembler - -o odd "
        "&& ulimit -c 0 && " RECORD "-e instructions -c 1 ./odd",
        instruction);
}

Test(sim_programs, an_instruction_that_valgrind_lacks_is_named_and_a_trap_is_not)
{
    struct ran wide = run_instruction("nop; vpaddd %%zmm1, %%zmm2, %%zmm3");
    cr_assert_eq(wide.status, 128 + SIGILL);
    assert_contains(wide.err, "one of AVX-512's at 0x401001 in ");
    assert_contains(wide.err, "-march=x86-64-v3");
    assert_contains(shell_ok("microshot info"), "AVX-512");
    struct ran trap = run_instruction("ud2");
    cr_assert_eq(trap.status, 128 + SIGILL);
    assert_lacks(trap.err, "does not have");
}

Test(sim_programs, one_that_cannot_be_simulated_is_refused_or_runs_by_itself_and_is_counted)
{
    shell_ok("cp /bin/echo privileged && chmod u+s privileged");
    struct ran refused = shell(RECORD "./privileged");
    cr_assert_eq(refused.status, 125);
    assert_contains(refused.err, "it is setuid");
    struct ran child = shell(RECORD "sh -c './privileged hello'");
    cr_assert_str_eq(child.out, "hello\n");
    assert_contains(child.err, "1 program ran outside the simulator");
    shell_ok("microshot info --json | jq -e '.unsampled_threads == 1'");
}
