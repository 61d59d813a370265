/* libmicroshot as programs link it and preload it. */
#include "tests/sampler/signal/workloads.h"

#define API WORKLOAD("api")
#define COMPILE_API                                                                                \
    "-O1 -g -D_GNU_SOURCE -Wall -Werror -I\"$SOURCE\" -I\"$SOURCE/include\" "                      \
    "\"$SOURCE/tests/sampler/signal/programs/signal_api.c\" -x none -o api "

static void assert_annotated(void)
{
    const char *folded = shell_ok("microshot fold");
    assert_contains(folded, ";first_part");
    assert_contains(folded, ";second_part");
    assert_lacks(folded, "while_paused");
    cr_assert_str_eq(FACT("[.marks[].label, .closed_cleanly, .truncated] | tojson"),
                     "[\"a <pause>\",true,0]");

    const char *snapshot = shell_ok("zstd -qt snapshot.mshot && microshot fold snapshot.mshot");
    assert_contains(snapshot, ";first_part");
    assert_lacks(snapshot, "second_part");
}

static void assert_whole_cycle(const char *program)
{
    shell_ok("%s whole_cycle", program);
    assert_annotated();
    const char *folded = shell_ok("microshot fold");
    assert_contains(folded, ";in_newer_thread");
    assert_lacks(folded, "before_start");
    assert_lacks(folded, "after_stop");
}

Test(library, shared_starts_pauses_marks_snapshots_and_stops)
{
    assert_whole_cycle(API);
}

Test(library, static_does_the_same_from_cxx)
{
    shell_ok("g++ -x c++ " COMPILE_API "\"$BUILD/libmicroshot.a\"");
    assert_whole_cycle("./api");
}

Test(library, works_in_a_fully_static_program)
{
    shell_ok("gcc -static " COMPILE_API "\"$BUILD/libmicroshot.a\"");
    assert_whole_cycle("./api");
}

Test(library, linked_in_copy_samples_the_programs_constructors)
{
    shell_ok("gcc " COMPILE_API
             "\"$SOURCE/tests/sampler/signal/programs/signal_plugin.c\" \"$BUILD/libmicroshot.a\"");
    shell_ok("PLUGIN_CONSTRUCTOR_MS=60 " RECORD "-- ./api annotate");
    assert_contains(shell_ok("microshot fold"), ";slow_constructor;");
}

Test(library, calls_go_to_the_recorder_if_there_is_one)
{
    shell_ok(RECORD "-- " API "annotate");
    assert_annotated();
}

Test(library, linked_in_copy_takes_the_place_of_the_preloaded_one)
{
    shell_ok("gcc " COMPILE_API "\"$BUILD/libmicroshot.a\" && " RECORD "-- ./api annotate");
    assert_annotated();
    cr_assert_str_eq(
        FACT("[.unsampled_threads, .events[0].weight / 1e9 < 1.5 * .cpu_seconds] | tojson"),
        "[0,true]");
}

Test(library, starts_again_and_finds_older_threads)
{
    shell_ok(API "twice");
    const char *first = shell_ok("microshot fold first.mshot");
    const char *second = shell_ok("microshot fold second.mshot");
    assert_contains(first, ";older_thread;in_older_thread;");
    assert_contains(second, ";older_thread;in_older_thread;");
    assert_lacks(first, "second_part");
    assert_lacks(second, "first_part");
}

Test(library, child_records_only_if_the_path_names_each_process)
{
    shell_ok(API "forks one.mshot");
    cr_assert_str_eq(shell_ok("ls *.mshot*"), "one.mshot\n");
    assert_lacks(shell_ok("microshot fold one.mshot"), "in_child");
    shell_ok(API "forks 'each.%%p'");
    cr_assert_eq(shell_number("ls each.* | wc -l"), 2);
    assert_contains(shell_ok("microshot fold each.*"), ";in_child;");
}

Test(library, timers_can_be_asked_for_and_exit_closes_the_file)
{
    shell_ok(API "timers");
    cr_assert_str_eq(FACT(".events[0].timer_paced and .closed_cleanly"), "true");
    assert_lacks(shell_ok("microshot fold"), "while_paused");
}

Test(library, mistakes_get_an_errno_and_words)
{
    struct ran ran = shell(API "mistakes");
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    cr_assert_str_empty(ran.err);
    assert_contains(ran.out, "ESRCH: this process is not being recorded\nESRCH");
    assert_contains(ran.out, "ENOENT: cannot write");
    assert_contains(ran.out, "cpu-clok");
    assert_contains(ran.out, "EINVAL: the options' size");
    assert_contains(ran.out, "EALREADY");
    assert_contains(shell_ok("microshot fold"), ";first_part;");
}

Test(library, preloaded_writes_a_file_for_each_process)
{
    shell_ok("MICROSHOT_OUT=p.%%p MICROSHOT_RING=64K " PRELOAD LIVES "forks");
    cr_assert_eq(shell_number("zstd -qt p.* && ls p.* | wc -l"), 3);
    assert_contains(shell_ok("microshot fold p.*"), ";work_in_child;");
}

Test(library, preloaded_child_never_takes_its_parents_file)
{
    shell_ok("MICROSHOT_OUT=p " PRELOAD LIVES "spawns " LIVES "threads");
    assert_lacks(shell_ok("microshot fold p"), "work_in_thread");
    assert_contains(shell_ok("microshot fold p.[0-9]*"), "work_in_thread");
}

Test(library, preloaded_wrapper_that_only_execs_costs_no_earlier_recording)
{
    shell_ok("echo earlier > p && MICROSHOT_OUT=p MICROSHOT_PERIOD=1000000000000 " PRELOAD LIVES
             "executes_itself 3");
    cr_assert_str_eq(shell_ok("ls -A; cat p.old"), "p\np.old\nearlier\n");
}

Test(library, preloaded_with_a_bad_setting_says_so_and_lets_the_program_run)
{
    struct ran ran = shell("MICROSHOT_OUT=p MICROSHOT_RING=big " PRELOAD "/bin/echo ran");
    cr_assert_str_eq(ran.out, "ran\n");
    assert_contains(ran.err, "microshot: MICROSHOT_RING is 'big'");
    cr_assert_str_eq(shell_ok(PRELOAD "/bin/ls"), "");
}

Test(library, exports_only_its_own_names_and_libcs_and_needs_only_libc)
{
    shell_ok(
        "names() { nm --defined-only \"$@\" | awk 'NF == 3 { sub(/@.*/, \"\", $3); print $3 }'; };"
        "names -D $(gcc -print-file-name=libc.so.6) > libc;"
        "{ names -D \"$BUILD/libmicroshot.so\"; names -g \"$BUILD/libmicroshot.a\"; } > ours");
    cr_assert_str_eq(shell("grep -vxFf libc ours | grep -v '^mshot_'").out,
                     "__asan_default_options\n");
    cr_assert_eq(shell_number("grep -c '^mshot_' ours"), 14);
    cr_assert_str_eq(shell_ok("objdump -p \"$BUILD/libmicroshot.so\" |"
                              "awk '/NEEDED|SONAME/ && !/ld-linux/ { print $2 }'"),
                     "libc.so.6\nlibmicroshot.so.0\n");
}

/* The linker keeps just what the handlers can reach, and what is left undefined is what they call.
 */
Test(library, handlers_call_only_what_is_safe_in_a_handler)
{
    shell_ok(
        "cd \"$BUILD/obj/pic\" && gcc -shared -nostdlib -Wl,--gc-sections,-u,sample_handler,"
        "-u,crash_install,-u,crash_settle sampler/library/handler/*.o parts.a -o \"$OLDPWD/h\"");
    const char *unsafe =
        shell("nm -Du h | awk '{ print $2 }' | grep -Evx '__errno_location|__libc_stack_end|"
              "__sigaction|__stack_chk_(fail|guard)|_dl_find_object|clock_gettime|"
              "getcontext|getpagesize|getpid|getrlimit|gettid|kill|(__)?mem(cmp|cpy|set|move)(_chk)"
              "?|bcmp|mmap|"
              "mprotect|munmap|pthread_self|sched_getcpu|shmat|strn?len|syscall'")
            .out;
    cr_assert_str_eq(unsafe, "");
    assert_contains(shell_ok("nm -Du h"), "_dl_find_object");
}
