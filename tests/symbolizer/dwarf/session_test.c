/* Workers that crash, loop or stand still. */
#include "tests/symbolizer/support/subject.h"

/* clang writes no .debug_aranges, so a worker meets the mishap before it reads any question. */
static void prepare(void)
{
    subject_build("app", "clang++", "-g");
    subject_list_addresses("app");
    shell_ok("gcc -shared -fPIC $SOURCE/tests/symbolizer/programs/mishap.c -o mishap.so");
}

#define WITH_MISHAP(name)                                                                          \
    "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD=./mishap.so MISHAP=" name      \
    " microshot symbolize -e app"

static void assert_only_dwarf_is_lost(struct ran ran)
{
    cr_assert(ran.status == 0 && count_messages(ran.err) == 1, "%s", ran.err);
    assert_contains(ran.err, "is damaged");
    assert_contains(ran.out, " engine::run\n");
    assert_lacks(ran.out, " at ");
}

Test(dwarf_session, crash_costs_only_the_dwarf)
{
    prepare();
    assert_only_dwarf_is_lost(shell(WITH_MISHAP("crash") " <app.addresses"));
}

Test(dwarf_session, endless_loop_costs_only_the_dwarf)
{
    prepare();
    assert_only_dwarf_is_lost(shell(WITH_MISHAP("loop") " <app.addresses"));
}

Test(dwarf_session, interrupt_is_left_to_the_parent)
{
    prepare();
    cr_assert_str_eq(shell_ok(WITH_MISHAP("interrupt") " <app.addresses && test -d happened"),
                     subject_symbolize("app", "app"));
}

Test(dwarf_session, stalled_worker_is_replaced_even_if_the_questions_fill_its_socket)
{
    prepare();
    shell_ok("printf '%%x\\n' {1..50000} >many && microshot symbolize -e app <many >expected && "
             "grep -q ' at ' expected");
    shell_ok(WITH_MISHAP("stall") " <many | cmp expected - && test -d happened");
}

Test(dwarf_session, long_wait_shows_progress_on_a_terminal)
{
    require_program("script");
    prepare();
    const char *screen =
        shell_ok("script -qec '" WITH_MISHAP("stall") " <app.addresses >/dev/null' /dev/null");
    assert_contains(screen, "\rmicroshot: naming addresses in app: ");
    assert_contains(screen, "%\033[K\r\033[K");
}
