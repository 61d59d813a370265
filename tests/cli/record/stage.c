/* What the tests of the perf route share. */
#include "tests/cli/record/stage.h"

void stage_init(void)
{
    require(HAS_PERF_EVENTS);
    shell_ok("cp \"$BUILD/test-inputs/scenes\" .");
}

void build_plugin(const char *file, const char *function)
{
    shell_ok(
        "gcc -O1 -shared -fPIC -DNAME=%s \"$SOURCE/tests/cli/record/programs/plugin.c\" -o '%s'",
        function, file);
}

const char *folded(const char *options)
{
    return shell_ok("microshot fold --no-inline %s", options);
}

double fact(const char *expression)
{
    return shell_number("microshot info --json | jq '%s'", expression);
}
