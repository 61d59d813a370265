/* Made-up machines, as trees of files in the test's folder. */
#include "tests/kernel-shim/linux/events/fixture.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/cleanup.h"

#define PMUS "sys/bus/event_source/devices/"

static const struct event_source tree = {.sysfs = "sys", .tracefs = "tracing", .procfs = "proc"};
static struct arena results;

void machine_has(const char *path, const char *content)
{
    scratch();
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *folder = alloc_copy(path, (size_t)(slash - path));
        mkdir(folder, 0755);
    }
    write_text(path, content);
}

const struct event_source *virtual_machine(void)
{
    machine_has("proc/cpuinfo", "flags : fpu hypervisor sse\n");
    machine_has("proc/sys/kernel/perf_event_max_sample_rate", "5000\n");
    machine_has(PMUS "software/type", "1\n");
    machine_has("tracing/events/sched/sched_switch/id", "316\n");
    machine_has("tracing/events/sched/sched_wakeup/id", "318\n");
    machine_has("tracing/events/sched/enable", "0\n");
    return &tree;
}

const struct event_source *server(void)
{
    virtual_machine();
    machine_has("proc/cpuinfo", "flags : fpu sse\n");
    machine_has(PMUS "cpu/type", "4\n");
    machine_has(PMUS "cpu/format/event", "config:0-7,32-35\n");
    machine_has(PMUS "cpu/format/umask", "config:8-15\n");
    machine_has(PMUS "cpu/format/inv", "config:23\n");
    machine_has(PMUS "cpu/format/ldlat", "config1:0-15\n");
    machine_has(PMUS "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n");
    for (int i = 0; i < 2; i++) {
        static const char *const files[][2] = {{"cpumask", "0\n"},
                                               {"format/event", "config:0-7\n"},
                                               {"events/reads", "event=4\n"},
                                               {"events/reads.scale", "0.5\n"},
                                               {"events/reads.unit", "MiB\n"},
                                               {"type", NULL}};
        for (size_t j = 0; j < COUNT_OF(files); j++) {
            AUTO_FREE char *path = alloc_format(PMUS "uncore_imc_%d/%s", i, files[j][0]);
            machine_has(path, files[j][1] ? files[j][1] : i ? "21\n" : "20\n");
        }
    }
    return &tree;
}

const struct event_source *hybrid_laptop(void)
{
    virtual_machine();
    machine_has(PMUS "cpu_core/type", "4\n");
    machine_has(PMUS "cpu_core/cpus", "0-11\n");
    machine_has(PMUS "cpu_core/format/event", "config:0-7\n");
    machine_has(PMUS "cpu_atom/type", "10\n");
    machine_has(PMUS "cpu_atom/cpus", "12-15,18\n");
    machine_has(PMUS "cpu_atom/format/event", "config:0-7\n");
    return &tree;
}

const char *error_text(struct error *error)
{
    cr_assert_not_null(error);
    AUTO_FREE char *text = alloc_format("%s\n%s", error->message, error->hint ? error->hint : "");
    error_free(error);
    return arena_string(&results, text);
}

const struct event_list *parsed(const char *text, const struct event_source *source)
{
    struct event_list *list = arena_alloc(&results, sizeof *list);
    struct error *error = event_list_parse(list, text, source);
    cr_assert_null(error, "%s: %s", text, error->message);
    return list;
}

const char *parse_error(const char *text, const struct event_source *source)
{
    AUTO_EVENT_LIST struct event_list list = {0};
    struct error *error = event_list_parse(&list, text, source);
    cr_assert_not_null(error, "'%s' was accepted", text);
    return error_text(error);
}
