/* Finding a cgroup by its name, in a made-up hierarchy. */
#include "sampler/live/cgroups.h"

#include "base/cleanup.h"
#include "tests/support/shell.h"

#define ID "0123456789abcdef0123456789abcdef"

static void make_hierarchy(void)
{
    shell_ok("mkdir -p top/system.slice/{nginx.service/workers,dbus.service,docker-" ID ".scope} "
             "top/user.slice/{dbus.service,libpod-conmon-" ID ".scope}");
}

TestSuite(cgroups, .init = make_hierarchy);

static void assert_found(const char *name, const char *expected)
{
    AUTO_FREE char *folder = NULL;
    struct error *error = cgroups_find("top", name, &folder);
    cr_assert_null(error, "%s", error ? error->message : "");
    cr_assert_str_eq(folder, expected);
}

static void assert_refused(const char *name, const char *words)
{
    char *folder;
    struct error *error = cgroups_find("top", name, &folder);
    cr_assert_not_null(error, "%s", name);
    assert_contains(error->message, words);
    error_free(error);
}

Test(cgroups, a_service_is_found_by_any_of_its_names)
{
    const char *names[] = {"nginx", "nginx.service", "system.slice/nginx.service",
                           "/system.slice/nginx.service/", "top/system.slice/nginx.service"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_found(names[i], "top/system.slice/nginx.service");
    assert_found("0123456789ab", "top/system.slice/docker-" ID ".scope");
}

Test(cgroups, a_doubtful_name_is_refused)
{
    assert_refused("dbus", "several");
    assert_refused("ngin", "there is no cgroup");
    assert_refused("0123", "there is no cgroup");
}

Test(cgroups, its_processes_include_those_below_it)
{
    shell_ok("cd top/system.slice/nginx.service; echo 7 >cgroup.procs; printf '0\\n8\\n' "
             ">workers/cgroup.procs");
    AUTO_VEC pid_list pids = {0};
    cgroups_list_processes("top/system.slice/nginx.service", &pids);
    cr_assert_eq(pids.count, 2);
    cr_assert_eq(pids.items[0] + pids.items[1], 15);
}
