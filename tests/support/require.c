/* The only ways to skip a test. */
#include "tests/support/require.h"

#include <unistd.h>

#include "tests/support/shell.h"

void require(enum machine_feature feature)
{
    if (!machine_offers(feature))
        cr_skip_test("%s", machine_probes[feature].reason);
}

void require_program(const char *name)
{
    if (shell("command -v %s", name).status != 0)
        cr_skip_test("%s is not installed", name);
}

void require_file(const char *path)
{
    if (access(path, F_OK) != 0)
        cr_skip_test("%s is not installed", path);
}

void require_that(const char *line, const char *reason)
{
    cr_assert_null(strstr(line, "microshot"), "a test may not ask the product whether it can run");
    if (shell("%s", line).status != 0)
        cr_skip_test("%s", reason);
}

void require_simulator(void)
{
    require(HAS_X86_64);
    require_that("[ ! -e \"$BUILD/sim-is-out\" ]", "this build has no simulated PMU");
}

void require_bpf_route(void)
{
    require(HAS_BPF);
    require_that("[ ! -e \"$BUILD/bpf-is-out\" ]", "this build has no BPF route");
}
