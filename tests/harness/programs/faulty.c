/* Tests that go wrong in each way that could be mistaken for a pass. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/shell.h"

static void crash(void)
{
    raise(SIGSEGV);
}

Test(sound, passes)
{
    shell_ok("true");
}

Test(faulty, crashes)
{
    crash();
}

Test(faulty, crashes_in_its_teardown, .fini = crash)
{
    shell_ok("true");
}

/* The sanitizer reports a leak once the test has passed. This program is built without it. */
static void report_leak(void)
{
    fputs("==1==ERROR: LeakSanitizer: detected memory leaks\n", stderr);
}

Test(faulty, leaks)
{
    atexit(report_leak);
}

Test(faulty, runs_a_command_that_a_sanitizer_stops)
{
    shell("echo '==1==ERROR: LeakSanitizer: detected memory leaks' >&2; exit 1");
}

Test(faulty, exits_halfway)
{
    exit(0);
}

Test(faulty, kills_its_runner)
{
    kill(getppid(), SIGKILL);
}

Test(faulty, never_ends)
{
    pause();
}

Test(faulty, ignores_a_command_that_never_ends)
{
    setenv("COMMAND_SECONDS", "1", 1);
    shell("sleep 600");
}

Test(faulty, asks_the_product)
{
    require_that("microshot --version", "it does not run");
}

Test(faulty, leaves_a_process)
{
    shell_ok("exec 9>\"$LOCK\"; flock 9; sleep 600 & false");
}

Test(skipping, lacks_a_program)
{
    require_program("no-such-program");
}
