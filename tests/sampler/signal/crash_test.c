/* A crash is recorded, and then goes ahead as it does without us. */
#include "tests/sampler/signal/workloads.h"

#define NO_CORE "ulimit -c 0; export MALLOC_ARENA_MAX=1; "

static void assert_recorded(const char *recorder, const char *scenario, const char *cause,
                            const char *frames)
{
    struct ran alone = shell(NO_CORE CRASHES "%s; exit", scenario);
    struct ran recorded = shell(NO_CORE "%s " CRASHES "%s; exit", recorder, scenario);
    cr_assert_neq(alone.status, 0);
    cr_assert_eq(recorded.status, alone.status, "%s", recorded.err);
    cr_assert_str_eq(recorded.out, alone.out);
    const char *crash = FACT(".crash | .cause + \" \" + (.stack | join(\";\"))");
    assert_contains(crash, cause);
    assert_contains(crash, frames);
}

#define CRASH(name, scenario, cause, frames)                                                       \
    Test(signal_crash, name)                                                                       \
    {                                                                                              \
        assert_recorded(RECORD "--", scenario, cause, frames);                                     \
    }

#define BAD_STORE " store_badly;bad_store;"

CRASH(null_call_has_its_caller, "null_call", "SIGSEGV", " [unknown];null_call;")
CRASH(stack_overflow_is_caught, "overflow", "SIGSEGV", "recurse;recurse;")
CRASH(overflow_of_a_thread_is_whole, "overflow_in_thread", "SIGSEGV", "recurse;overflow_routine")
CRASH(bus_error_is_caught, "bus_error", "SIGBUS", " bus_error;")
CRASH(illegal_instruction_is_caught, "illegal_instruction", "SIGILL", " illegal_instruction;")
CRASH(division_by_zero_is_caught, "division", "SIGFPE", "division;")
CRASH(abort_is_caught, "aborts", "SIGABRT", "abort;aborts;")
CRASH(abort_inside_malloc_is_caught, "double_free", "SIGABRT", "free;double_free;")
CRASH(fault_with_signals_blocked_kills, "blocked", "SIGSEGV", BAD_STORE)
CRASH(own_handler_may_exit, "handler_exits", "SIGSEGV", BAD_STORE)
CRASH(own_handler_may_raise_again, "handler_raises", "SIGSEGV", BAD_STORE)
CRASH(own_handler_may_return_to_the_fault, "handler_returns", "SIGSEGV", BAD_STORE)
CRASH(own_handlers_abort_does_not_hide_the_cause, "handler_aborts", "SIGSEGV", BAD_STORE)
CRASH(crash_is_stored_before_the_own_handler, "handler_kills", "SIGSEGV", BAD_STORE)
CRASH(abort_goes_on_after_its_handler, "handled_abort", "SIGABRT", "abort;aborts;")
CRASH(own_alternate_stack_is_used, "handled_overflow", "SIGSEGV", "recurse;recurse;")
CRASH(handler_with_no_stack_left_does_not_run, "handler_without_room", "SIGSEGV", "recurse;recurse")
CRASH(real_one_is_told_from_many_survived, "after_many_survived", "SIGSEGV", BAD_STORE)

Test(signal_crash, library_alone_records_them_too)
{
    const char *preload = "MICROSHOT_OUT=profile.mshot " PRELOAD;
    assert_recorded(preload, "double_free", "SIGABRT", "free;double_free;");
    assert_recorded(preload, "overflow", "SIGSEGV", "recurse;recurse;");
    assert_recorded(preload, "handler_exits", "SIGSEGV", BAD_STORE);
    assert_recorded(preload, "handler_kills", "SIGSEGV", BAD_STORE);
    cr_assert_str_eq(FACT(".cpu_seconds > 0"), "true");
}

Test(signal_crash, info_shows_address_registers_line_and_what_was_hot)
{
    cr_assert_eq(shell(NO_CORE RECORD "--ring 16K -- " CRASHES "bad_store").status, 139);
    cr_assert_str_eq(FACT(".crash.fault_address"), "0x1234");
    cr_assert_str_eq(FACT("any(.crash.registers[]; . == \"0x1234\")"), "true");
    cr_assert_eq(atoi(FACT(".crash.frames[0].line")),
                 shell_number("grep -n 'the faulting line' "
                              "\"$SOURCE/tests/sampler/signal/programs/signal_crashes.c\""));
    assert_contains(shell_ok("microshot info"), "signal_crashes.c:");
}

static void assert_ring_is_in_core(const char *recorder)
{
    require_that("grep -Ex 'core(\\.%[pe])*' /proc/sys/kernel/core_pattern && ulimit -c unlimited",
                 "core files do not go to the working directory");
    shell("ulimit -c unlimited; echo 0x33 > /proc/self/coredump_filter; %s " CRASHES "bad_store",
          recorder);
    const char *written = shell_ok("microshot fold lost.mshot");
    shell_ok("rm lost.mshot && microshot recover core* -o profile.mshot");
    cr_assert_str_eq(shell_ok("microshot fold"), written);
    assert_contains(written, "hot_before_the_crash");
    cr_assert_str_eq(FACT(".crash.stack[0]"), "store_badly");
}

Test(signal_crash, recover_finds_the_recorders_ring_in_the_core)
{
    /* A sanitized recorder would hand down a limit of 0. */
    assert_ring_is_in_core("ASAN_OPTIONS=disable_coredump=0 " RECORD "-o lost.mshot --");
}

Test(signal_crash, recover_finds_the_librarys_ring_in_the_core)
{
    assert_ring_is_in_core("MICROSHOT_OUT=lost.mshot " PRELOAD);
}

Test(signal_crash, stopped_recorder_stalls_nothing_and_gets_the_crash_later)
{
    shell_ok("cp " WORKLOAD("plugin_one.so") "fresh.so");
    cr_assert_str_eq(shell_ok(NO_CORE RECORD "-F 5000 -- " LIMITS "stops_recorder ./fresh.so"),
                     "died of 11\n");
    cr_assert_str_eq(FACT(".crash.stack[0]"), "fault");
}
