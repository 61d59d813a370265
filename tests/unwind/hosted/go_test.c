/* Go programs, which have no .eh_frame, and no CFI at all once they are stripped. */
#include <inttypes.h>

#include "tests/unwind/support/modules.h"
#include "tests/unwind/support/tracee.h"
#include "unwind/freestanding/rules/compile.h"

static void build(const char *environment)
{
    require_that("[ -n \"$TEST_GO\" ]", "it needs the Go toolchain: make test-unwind-go");
    shell_ok("export GOCACHE=$BUILD/go-cache GOPATH=$PWD/go CGO_ENABLED=0 %s\n"
             "go build -o full $SOURCE/tests/unwind/programs/busy.go && "
             "go build -ldflags='-s -w' -o stripped $SOURCE/tests/unwind/programs/busy.go",
             environment);
}

static bool is_landmark(const struct unwind_module *module, uint64_t address)
{
    for (size_t i = 0; i < module->landmark_count; i++)
        if (address >= module->landmarks[i].start && address < module->landmarks[i].end)
            return true;
    return false;
}

/* Go's table is read wherever there is one, so the oracle must be without it. Its CFI knows nothing
 * of the frame pointer or of moves between stacks, and calls the signal handler a root. */
static void compare_rules(void)
{
    shell_ok("sed -i s/[.]gopclntab/.elsewhere/g full");
    const struct unwind_module *full = &read_module("full")->file.module;
    const struct unwind_module *stripped = &read_module("stripped")->file.module;
    cr_assert_eq(full->landmark_count, 0);
    size_t count = 0;
    struct cfi_function function;
    for (uint64_t cursor = 0; cfi_next_function(full, &cursor, &function);) {
        struct cfi_rows rows;
        for (cfi_rows_init(&rows, full, &function); cfi_rows_next(&rows); count++) {
            struct unwind_rule theirs = unwind_compile(full, rows.row.start);
            struct unwind_rule ours = unwind_compile(stripped, rows.row.start);
            ours.fp_slot = theirs.fp_slot;
            if (theirs.kind != UNWIND_RULE_ROOT && !is_landmark(stripped, rows.row.start) &&
                memcmp(&ours, &theirs, sizeof(ours)) != 0)
                cr_assert_fail("the rules at %#" PRIx64 " differ", rows.row.start);
        }
    }
    cr_assert_gt(count, 3000);
}

Test(go, a_stripped_x86_64_program_has_the_rules_of_its_own_cfi)
{
    build("GOARCH=amd64");
    compare_rules();
}

Test(go, a_stripped_arm64_program_has_the_rules_of_its_own_cfi)
{
    build("GOARCH=arm64");
    compare_rules();
}

static void build_with(const char *flags, const char *program)
{
    require_that("[ -n \"$TEST_GO\" ]", "it needs the Go toolchain: make test-unwind-go");
    shell_ok("GOCACHE=$BUILD/go-cache %s -o full $SOURCE/tests/unwind/programs/%s.go && "
             "strip -o stripped full",
             flags, program);
}

static void assert_roots_and_names(void)
{
    const char *address = shell_ok("nm full | awk '$3 ~ /^runtime.goexit(.abi0)?$/ { printf $1 }'");
    const struct unwind_module *module = &read_module("stripped")->file.module;
    cr_assert_eq(unwind_compile(module, strtoull(address, NULL, 16)).kind, UNWIND_RULE_ROOT);
    assert_contains(shell_ok("echo %s | microshot symbolize -e stripped", address),
                    "runtime.goexit");
}

/* Its table is in a section of another name, and is subject to relocation. */
Test(go, a_stripped_position_independent_program_has_its_roots_and_names)
{
    build_with("CGO_ENABLED=0 go build -buildmode=pie", "busy");
    assert_roots_and_names();
}

/* Its table has no section, and lld leaves its pointers blank. */
Test(go, so_has_one_that_was_linked_with_c)
{
    build_with("go build -buildmode=pie -ldflags=-extldflags=-fuse-ld=lld", "crosses");
    assert_roots_and_names();
}

/* Debian's Go is older, so the program is given that form. */
Test(go, so_has_one_whose_table_does_not_say_where_its_code_starts_as_since_1_26)
{
    build_with("go build", "crosses");
    shell_ok("text=$(nm full | awk '$3 == \"runtime.text\" { print $1 }') && "
             "perl -e 'print pack \"x176 Q\", hex shift' $text >module && "
             "objcopy --dump-section .gopclntab=table stripped && "
             "dd if=/dev/zero of=table bs=8 seek=3 count=1 conv=notrunc status=none && "
             "objcopy --update-section .gopclntab=table --add-section .go.module=module stripped");
    assert_roots_and_names();
}

Test(go, a_goroutines_stack_is_whole_without_the_frame_pointer)
{
    enum {
        DEPTH_IN_LEAF = 5
    }; /* leaf, middle, main.main, runtime.main and runtime.goexit */
    build("");
    struct tracee tracee;
    require(HAS_PTRACE);
    cr_assert(tracee_start(&tracee, (const char *[]){"./stripped", NULL}));
    int in_leaf = 0;
    for (int tries = 0; in_leaf < 20; tries++) {
        cr_assert(tries < 5000 && tracee_run_for(&tracee, 1000));
        struct unwind_frame frames[64];
        struct stack_copy copy = tracee_copy_stack(&tracee, 65536);
        struct unwind_result result =
            unwind_walk(&tracee.space, &copy.registers, &copy.stack, frames, COUNT_OF(frames));
        cr_assert_not(result.used_frame_pointer);
        in_leaf += result.end == UNWIND_ROOT && result.depth == DEPTH_IN_LEAF;
        free((void *)copy.stack.bytes);
    }
    tracee_deinit(&tracee);
}

static const char *fold_on_route(const char *program, const char *route)
{
    require_that("[ -n \"$TEST_GO\" ]", "it needs the Go toolchain: make test-unwind-go");
    require(HAS_X86_64);
    shell_ok("GOCACHE=$BUILD/go-cache go build $SOURCE/tests/unwind/programs/%s.go", program);
    return shell_ok("microshot record --via %s -e cpu-clock -- ./%s && microshot fold --no-inline",
                    route, program);
}

static void assert_under(const char *outer, const char *inner)
{
    double count = folded_count(shell_ok("microshot fold --no-inline | grep -F ';%s'", inner), "");
    const char *under =
        shell_ok("microshot fold --no-inline | grep ';runtime.main;.*;%s;.*%s'", outer, inner);
    cr_assert_geq(folded_count(under, ""), 0.8 * count, "%s is not under %s", inner, outer);
}

static void crosses_back_to_the_goroutine(const char *route)
{
    const char *folded = fold_on_route("crosses", route);
    cr_assert_lt(folded_count(folded, "[truncated]") * 10, folded_count(folded, ""), "%s", folded);
    assert_under("main.callsC", "runtime.asmcgocall;");
    assert_under("main.readsClock", "time.now");
    shell_ok("microshot fold --no-inline | grep ';main.allocates;.*;runtime.systemstack;runtime'");
}

Test(go, the_bpf_route_crosses_back_to_the_goroutine)
{
    require_bpf_route();
    crosses_back_to_the_goroutine("bpf");
}

Test(go, the_signal_route_crosses_back_to_the_goroutine)
{
    crosses_back_to_the_goroutine("signal");
}

Test(go, the_perf_route_says_that_it_copies_one_stack)
{
    require(HAS_PERF_EVENTS);
    const char *folded = fold_on_route("crosses", "perf");
    cr_assert_gt(folded_count(folded, "[truncated];runtime.asmcgocall"), 0, "%s", folded);
    cr_assert_geq(shell_number("microshot info --json | jq '.truncated_by.other_stack'"),
                  0.9 * folded_count(folded, "[truncated]"));
}

Test(go, the_growth_of_a_stack_is_whole)
{
    require(HAS_PERF_EVENTS);
    const char *folded = fold_on_route("allocates", "perf");
    cr_assert_gt(folded_count(folded, "allocates;runtime.morestack;runtime.newstack"), 0);
    assert_lacks(folded, "[truncated];runtime.morestack;runtime.newstack");
}
