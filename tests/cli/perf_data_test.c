/* perf's own file as input: recorded by perf, which judges, or made up. */
#include "tests/support/shell.h"

#define MADE_UP "\"$SOURCE/tests/cli/programs/perf_data.py\" "

/* A recent kernel refuses an ordinary user any call chain that does not leave the kernel out. */
#define PERF "perf --buildid-dir $PWD/kept record -q --no-bpf-event --user-callchains -F 999 "

static void build_workload(void)
{
    require_program("perf");
    require(HAS_PERF_EVENTS);
    shell_ok("cc -O1 \"$SOURCE/tests/programs/shares.c\" -o t");
}

static const char *our_totals(const char *file)
{
    return shell_ok("microshot info --json %s | jq -r '.events[] | select(.samples > 0) | "
                    "\"\\(.name): \\(.samples) \\(.weight)\"' | sort",
                    file);
}

Test(perf_data, samples_and_periods_of_each_event_are_those_of_perf)
{
    build_workload();
    const char *const ways[] = {
        "-e cpu-clock:u,page-faults:u -g -o data ./t 20",
        "-e '{cpu-clock,task-clock}:uS' -o data ./t 20",
        "-e cpu-clock:u -z --call-graph dwarf -o data ./t 20",
        "-e cpu-clock:u,page-faults/period=3/u -d --sample-cpu -o - ./t 20 >data",
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        shell_ok("rm -f data; " PERF "-B -N %s", ways[i]);
        const char *theirs =
            shell_ok("perf script -i data -G -F event,period | awk '{ n[$2]++; sum[$2] += $1 } "
                     "END { for (e in n) print e, n[e], sum[e] }' | sort");
        assert_contains(theirs, "cpu-clock");
        cr_assert_str_eq(our_totals("data"), theirs, "%s", ways[i]);
    }
}

Test(perf_data, copies_are_unwound_even_if_only_perfs_cache_has_the_binary)
{
    build_workload();
    shell_ok(PERF "-e cpu-clock:u --call-graph dwarf ./t 60");
    const char *folded = shell_ok("microshot fold perf.data");
    cr_assert_gt(folded_count(folded, "t;_start;"), 0.8 * folded_count(folded, ""), "%s", folded);
    assert_contains(folded, ";main;path_60;spin ");
    cr_assert_str_eq(shell_ok("gzip -1 <perf.data | microshot fold -"), folded);
    shell_ok("microshot pack perf.data -o packed; mv t moved; cp /bin/true t");
    cr_assert_str_eq(shell_ok("microshot fold packed"), folded);
    cr_assert_str_eq(shell_ok("PERF_BUILDID_DIR=kept microshot fold perf.data"), folded);
    cr_assert_str_eq(shell_ok("microshot fold perf.data --elf moved"), folded);
    struct ran ran = shell("microshot fold perf.data");
    assert_lacks(ran.out, "spin");
    assert_contains(ran.err, "is not the build that was recorded");
    assert_contains(shell("microshot fold").err, "there is a perf.data here");
}

Test(perf_data, without_a_build_id_a_binary_that_was_rebuilt_is_not_used)
{
    build_workload();
    shell_ok(PERF "-e cpu-clock:u -g -o - ./t 30 >data");
    assert_contains(shell_ok("microshot fold data"), "spin");
    shell_ok("touch -d tomorrow t");
    assert_lacks(shell_ok("microshot fold data"), "spin");
    assert_contains(shell_ok("microshot fold data --elf t"), "spin");
}

Test(perf_data, every_form_and_byte_order_gives_the_same_stacks_and_losses)
{
    const char *const forms[] = {"", "pipe", "big", "big pipe"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct ran ran = shell(MADE_UP "hybrid %s | tee data | microshot fold -", forms[i]);
        cr_assert_str_eq(ran.out, "app;new.so+0x10 1\napp;old.so+0x20;old.so+0x10 1\n", "%s: %s%s",
                         forms[i], ran.out, ran.err);
        assert_contains(ran.err, "processor trace is left out");
        assert_contains(ran.err, "in a guest");
        cr_assert_str_eq(our_totals("data"), "cpu_atom/cycles/: 2 6\ncpu_core/cycles/: 2 30\n");
        cr_assert_str_eq(shell_ok("microshot info --json data | jq -c '[.lost, .route, .started]'"),
                         "[5,\"perf.data\",null]\n");
    }
}

Test(perf_data, a_group_member_gets_what_it_counted_since_the_last_sample)
{
    shell_ok(MADE_UP "group >data");
    cr_assert_str_eq(our_totals("data"), "cache-misses: 2 9\ncycles: 3 300\n");
}

Test(perf_data, a_stack_of_branch_records_is_truncated_when_they_are_all_in_use)
{
    cr_assert_str_eq(shell_ok(MADE_UP "calls | microshot fold -"),
                     "app;[truncated];old.so+0x30;old.so+0x20;old.so+0x10 1\n"
                     "app;old.so+0x20;old.so+0x10 1\n");
}

Test(perf_data, kernel_names_come_from_that_kernels_list_wherever_it_was_loaded)
{
    struct ran ran = shell(MADE_UP "kernel >data; microshot fold data");
    assert_contains(ran.out, "[kernel]+0xc0001110_[k]");
    assert_contains(ran.err, "kernel functions have no names");
    shell_ok("list=.debug/.build-id/01/02030405060708090a0b0c0d0e0f1011121314; mkdir -p $list; "
             "printf 'c0000000 T _text\\nc0000080 T outer\\nc0000100 T inner\\n' >$list/kallsyms");
    cr_assert_str_eq(shell_ok("env -u PERF_BUILDID_DIR HOME=$PWD microshot fold data"),
                     "app;old.so+0x10;outer_[k];inner_[k] 1\n");
}

Test(perf_data, a_copy_from_arm64_is_unwound_here_and_one_without_rules_is_named)
{
    require_program("clang");
    require_program("ld.lld");
    write_text("a.s",
               ".globl _start\n.type _start,@function\n.type leaf,@function\n"
               "_start: .cfi_startproc\n.cfi_undefined x30\nnop\nbl leaf\nnop\n.cfi_endproc\n"
               ".size _start,.-_start\n"
               "leaf: .cfi_startproc\nret\n.cfi_endproc\n.size leaf,.-leaf\n");
    shell_ok("clang --target=aarch64-linux-gnu -c a.s && ld.lld -z max-page-size=4096 "
             "-z separate-code -Ttext=0x201000 a.o -o app");
    cr_assert_str_eq(shell_ok(MADE_UP "copy /opt/app aarch64 | microshot fold - --elf app"),
                     "app;_start;leaf 1\n");
    struct ran ran = shell(MADE_UP "copy /opt/app ppc64le | microshot fold - --elf app");
    cr_assert_str_eq(ran.out, "app;[truncated];leaf 1\n");
    assert_contains(ran.err, "copies of stacks are left out");
}

Test(perf_data, what_is_left_of_a_cut_file_is_read_and_the_cut_is_told)
{
    struct ran ran = shell(MADE_UP "hybrid pipe | head -c -20 | microshot fold -");
    cr_assert_eq(folded_count(ran.out, "app;"), 2);
    assert_contains(ran.err, "it is cut short");
    /* As when perf is killed: the header has no size. */
    ran = shell(MADE_UP "group >data; dd if=/dev/zero of=data bs=8 seek=6 count=1 conv=notrunc; "
                        "microshot fold data");
    cr_assert_eq(folded_count(ran.out, "app;"), 3);
    assert_contains(ran.err, "its end is missing");
    ran = shell("head -c 120 data | microshot fold -");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "its header is cut or damaged");
}

Test(perf_data, mappings_that_perf_lists_at_its_end_name_the_samples_before)
{
    cr_assert_str_eq(shell_ok(MADE_UP "tail | microshot fold -"), "app;old.so+0x10 3\n");
}

Test(perf_data, an_event_that_was_sampled_twice_does_not_count_double)
{
    shell_ok(MADE_UP "twice >data");
    cr_assert_str_eq(shell_ok("microshot fold data"), "app;old.so+0x10 1\n");
    cr_assert_str_eq(shell_ok("microshot fold data -e 'cycles#2'"), "app;old.so+0x10 1\n");
}

Test(perf_data, a_cut_file_is_not_blamed_on_the_readers_machine)
{
    struct ran ran = shell(MADE_UP "kernel | head -c -200 | microshot fold -");
    assert_contains(ran.err, "only the missing end says which kernel ran");
}

Test(perf_data, no_reader_writes_over_it)
{
    shell_ok(MADE_UP "group | tee data >copy; echo 'a 1' >other; gzip -k data; zstd -q data");
    const char *const lines[] = {"pack data -o data", "fold other -o data",
                                 "pack data.gz -o data.gz", "fold other -o data.zst"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_contains(shell("microshot %s", lines[i]).err, "will not write over");
    shell_ok("cmp data copy");
    assert_contains(shell("microshot annotate -i data").err, "name the function");
}

Test(perf_data, copies_of_a_32_bit_programs_stack_are_unwound)
{
    require_program("perf");
    require(HAS_PERF_EVENTS);
    write_text("a.c", "volatile int sink;\n"
                      "void work(void) { for (int i = 0; i < 30000000; i++) sink += i; }\n"
                      "void _start(void) { asm(\".cfi_undefined eip\"); work();\n"
                      "                    asm(\"int $0x80\" :: \"a\"(1), \"b\"(0)); }\n");
    require_that("cc -m32 -O1 -fno-inline -fno-pie -nostdlib -static a.c -o t && ./t",
                 "this machine runs no i386 programs");
    shell_ok(PERF "-e cpu-clock:u --call-graph dwarf ./t");
    assert_contains(shell_ok("microshot fold perf.data"), "t;_start;work ");
}
