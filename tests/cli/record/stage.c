/* What the tests of the perf route share. */
#include "tests/cli/record/stage.h"

#include <linux/hw_breakpoint.h>

#include "base/cleanup.h"
#include "kernel-shim/linux/events/open.h"
#include "kernel-shim/linux/perf/attributes.h"

static void require_event(struct perf_event_attr attr, const char *what)
{
    AUTO_CLOSE int fd = event_open(&attr, 0, -1, -1);
    if (fd < 0)
        cr_skip_test("%s cannot be opened here: %s", what, strerror(-fd));
}

void stage_init(void)
{
    require_event(perf_attr_dummy(), "perf events");
    shell_ok("cp \"$BUILD/test-inputs/scenes\" .");
}

void require_breakpoints(void)
{
    static long word;
    struct perf_event_attr attr = perf_attr_dummy();
    attr.type = PERF_TYPE_BREAKPOINT;
    attr.config = 0;
    attr.bp_type = HW_BREAKPOINT_W;
    attr.bp_addr = (uintptr_t)&word;
    attr.bp_len = sizeof word;
    require_event(attr, "breakpoints");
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
