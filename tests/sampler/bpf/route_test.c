/* The BPF route from end to end. On a busy machine the rules may come late, so no test asks for
 * more than that most samples were walked in the kernel. */
#include "tests/support/shell.h"

#define RECORD "microshot record --via bpf -e cpu-clock "

static void prepare(const char *program)
{
    require_bpf_route();
    shell_ok("gcc -O2 -g -fomit-frame-pointer $SOURCE/tests/sampler/bpf/programs/%s.c -o %s",
             program, program);
}

static double fact(const char *expression)
{
    return shell_number("microshot info --json | jq '%s'", expression);
}

static void assert_mostly_in_kernel(void)
{
    cr_assert_gt(fact(".unwound_in_kernel / .samples"), 0.5);
}

/* The samples that have exactly so many frames of descend(), between main and `below`. */
static double at_depth(int frames, const char *below)
{
    return shell_number("microshot fold | awk '/;_start;.*;main;descend;.*%s/ && "
                        "gsub(/;descend/, \"\") == %d { sum += $NF } END { print sum + 0 }'",
                        below, frames);
}

Test(bpf, a_stack_of_900_frames_and_a_megabyte_is_whole)
{
    prepare("deep_loop");
    shell_ok(RECORD "-- ./deep_loop 900 1024 500");
    assert_mostly_in_kernel();
    cr_assert_geq(at_depth(900, "spin"), fact(".unwound_in_kernel") - 20);
    cr_assert_leq(fact(".truncated"), fact(".samples - .unwound_in_kernel"));
}

Test(bpf, a_stack_past_the_limit_is_marked_truncated)
{
    prepare("deep_loop");
    assert_contains(shell(RECORD "-- ./deep_loop 3000 0 300").err, "more frames than");
    assert_mostly_in_kernel();
    cr_assert_eq(at_depth(3000, "spin"), 0);
    cr_assert_geq(fact(".truncated / .samples"), 0.9);
}

Test(bpf, page_faults_have_the_stacks_and_counts_of_the_perf_route)
{
    prepare("faults");
    const char *stacks[2], *routes[] = {"perf", "bpf"};
    for (int i = 0; i < 2; i++)
        stacks[i] =
            shell_ok("microshot record --via %s -e page-faults:u -c 1 -- ./faults && "
                     "microshot fold | awk '/;touch [0-9]+$/ { $NF = int($NF / 10); print }'",
                     routes[i]);
    cr_assert_str_eq(stacks[0], stacks[1]);
    cr_assert_eq(folded_count(stacks[1], ""), 25, "%s", stacks[1]);
    assert_lacks(stacks[1], "truncated");
    cr_assert_gt(fact(".unwound_in_kernel"), 0);
    cr_assert_eq(fact(".samples"), fact(".events[0].count"));
}

Test(bpf, each_event_keeps_its_own_samples)
{
    prepare("faults");
    shell_ok("microshot record --via bpf -e minor-faults/period=1/u,page-faults/period=1000000/u "
             "-- ./faults");
    cr_assert_geq(fact(".events[0].samples"), 250);
    cr_assert_eq(fact(".events[1].samples"), 0);
}

/* Returns the folded stacks. The kernel has the first plugin's rules when the second begins. */
static const char *swap_plugins(const char *first_flags)
{
    prepare("swap");
    shell_ok(
        "plugin() { gcc -O2 -shared -fPIC \"$@\" $SOURCE/tests/sampler/bpf/programs/swap.c; }\n"
        "plugin -DWORK=work_1 %s -o first.so && plugin -DWORK=work_2 -o second.so",
        first_flags);
    assert_contains(shell_ok(RECORD "-- ./swap"), "same address");
    return shell_ok("microshot fold");
}

Test(bpf, a_walk_by_the_other_rules_of_a_replaced_library_is_not_trusted)
{
    const char *folded = swap_plugins("-DCLAIMS_TO_BE_ROOT");
    cr_assert_eq(folded_count(folded, "swap;work_2"), 0, "%s", folded);
    cr_assert_gt(folded_count(folded, "[truncated];work_2"), 25, "%s", folded);
    cr_assert_gt(folded_count(folded, ";main;run;work_2"), 100, "%s", folded);
}

Test(bpf, a_library_that_replaces_one_with_the_same_rules_has_whole_stacks)
{
    const char *folded = swap_plugins("");
    cr_assert_eq(folded_count(folded, "[truncated];work_"), 0, "%s", folded);
    cr_assert_gt(folded_count(folded, ";main;run;work_2"), 100, "%s", folded);
}

Test(bpf, a_fixed_period_is_exact)
{
    prepare("faults");
    shell_ok("taskset -c $(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status) "
             "microshot record --via bpf -e page-faults -c 100 -- ./faults 20000");
    assert_mostly_in_kernel();
    cr_assert_eq(fact(".lost"), 0);
    cr_assert_eq(fact(".samples"), fact(".events[0].count / 100 | floor"));
}

Test(bpf, every_hit_of_a_breakpoint_has_its_stack_and_its_data_address)
{
    prepare("faults");
    shell_ok("gcc -O2 -no-pie $SOURCE/tests/sampler/bpf/programs/faults.c -o faults");
    const char *event = "-e mem:0x$(nm faults | awk '$3 == \"touched\" { print $1 }'):w:u";
    require(HAS_BREAKPOINTS);
    shell_ok("microshot record --via bpf -d %s -- ./faults 300", event);
    cr_assert_gt(fact(".unwound_in_kernel"), 0);
    cr_assert_eq(fact(".samples"), 300);
    cr_assert_eq(folded_count(shell_ok("microshot fold"), ";main;touch"), 300);
    assert_contains(shell_ok("microshot report --by data | grep touched"), " 300 ");
}

Test(bpf, a_delayed_start_follows_an_exec_and_joins_kernel_stacks)
{
    prepare("faults");
    shell_ok(RECORD "-D 50ms -- sh -c 'sleep 0.1; exec ./faults 100000'");
    assert_mostly_in_kernel();
    cr_assert_gt(shell_number("microshot fold | grep -c '^faults;_start;.*;main;touch;.*_\\[k\\]'"),
                 0);
}

/* Whether the kernel skips any depends on its version and on the machine. */
Test(bpf, samples_that_the_kernel_skips_are_not_blamed_on_the_buffers)
{
    prepare("deep_loop");
    struct ran ran =
        shell(RECORD "-c 66000 --stack-size 1K --buffer 16M -- ./deep_loop 900 1024 200");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_lacks(ran.err, "faster than they were read");
    if (fact(".lost / .samples") > 0.02)
        assert_contains(ran.err, "the kernel skipped them");
}

Test(bpf, attaches_to_a_running_process)
{
    prepare("deep_loop");
    shell_ok("./deep_loop 300 200 60000 signal & trap 'kill $!' EXIT; sleep 0.2; " RECORD
             "-p $! --duration 700ms");
    assert_mostly_in_kernel();
    cr_assert_geq(at_depth(300, "raise.*spin"), fact(".unwound_in_kernel") - 5);
}

Test(bpf, works_in_a_pid_namespace)
{
    prepare("deep_loop");
    require(HAS_PID_NAMESPACES);
    shell_ok("unshare --pid --fork --mount-proc " RECORD "-- ./deep_loop 30 12 300");
    assert_mostly_in_kernel();
}

Test(bpf, nothing_stays_loaded_after_sigkill)
{
    prepare("deep_loop");
    require_program("bpftool");
    shell_ok(RECORD
             "-- sh -c 'echo $$ >child; exec sleep 60' & recorder=$!\n"
             "until [ -s child ]; do sleep 0.02; done; trap 'kill $(cat child)' EXIT\n"
             "sed -nE 's/^(prog|map)_id:/\\1 show id/p' /proc/$recorder/fdinfo/* >ours\n"
             "loaded() { xargs -L1 bpftool <ours 2>/dev/null | grep -c mshot; }\n"
             "[ $(loaded) -ge 4 ] || exit 1\n"
             "kill -KILL $recorder\n"
             "for try in $(seq 500); do [ $(loaded) = 0 ] && exit; sleep 0.05; done; exit 1");
}

Test(bpf, without_permission_it_says_why_and_auto_falls_back_quietly)
{
    require(HAS_NO_BPF_UNPRIVILEGED);
    struct ran ran = shell_unprivileged(RECORD "-- true");
    cr_assert_eq(ran.status, 125, "%s", ran.err);
    assert_contains(ran.err, "cannot take the BPF route: ");
    cr_assert(strstr(ran.err, "CAP_BPF") || strstr(ran.err, "without clang"), "%s", ran.err);

    ran = shell_unprivileged("microshot record -e cpu-clock -- true");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_lacks(ran.err, "BPF");
}
