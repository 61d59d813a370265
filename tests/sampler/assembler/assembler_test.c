/* The assembler with no running process behind it, as for events that were saved earlier. */
#include "sampler/assembler/assembler.h"

#include "base/units.h"
#include "sampler/assembler/namespaces.h"
#include "tests/support/shell.h"

#define ZERO_NS NS_PER_SECOND

static struct target offline;
static struct assembler *assembler;

static void open_assembler(void)
{
    static const struct event_description event = {"cycles", .period = 1000};
    scratch();
    cr_assert_null(assembler_open(
        &(struct assembler_options){.ring = {"profile.mshot", .run.route = MSHOT_ROUTE_PERF,
                                             .events = &event, .event_count = 1},
                                    .zero_ns = ZERO_NS,
                                    .target = &offline},
        &assembler));
}

TestSuite(assembler, .init = open_assembler);

static void emit(enum source_event_kind kind, struct source_task task, struct source_event event)
{
    event.kind = kind;
    event.time_ns = ZERO_NS;
    event.task = task;
    cr_assert_null(assembler_take(assembler, &event));
}

static void emit_sample(struct source_task task, uint64_t address)
{
    struct source_sample sample = {.stack = {.form = STACK_WALKED, .frames = &address, .depth = 1}};
    emit(SOURCE_SAMPLE, task, (struct source_event){.sample = &sample});
}

static void emit_program(struct source_task task, const char *name, const char *path)
{
    struct mapping_report code = {0x1000, 0x2000, .inode = 1, .path = path, .executable = true};
    emit(SOURCE_EXEC, task, (struct source_event){.text = name});
    emit(SOURCE_MAP, task, (struct source_event){.mapping = &code});
}

static const char *close_and_run(const char *line)
{
    cr_assert_null(assembler_close(assembler, NULL));
    return shell_ok("%s", line);
}

Test(assembler, each_sample_has_the_mappings_and_names_of_its_own_moment)
{
    struct source_task parent = {.pid = 10, .tid = 10}, child = {.pid = 11, .tid = 11};
    emit_program(parent, "shell", "/no/such/first");
    emit(SOURCE_FORK, child, (struct source_event){.parent = &parent});
    emit_sample(child, 0x1010);
    emit_program(child, "tool", "/no/such/second");
    emit_sample(child, 0x1020);
    emit(SOURCE_RENAME, parent, (struct source_event){.text = "renamed"});
    emit_sample(parent, 0x1030);
    cr_assert_str_eq(close_and_run("microshot fold"),
                     "renamed;first+0x30 1\nshell;first+0x10 1\ntool;second+0x20 1\n");
}

Test(assembler, the_books_go_into_the_recording)
{
    struct source_task task = {.pid = 10, .tid = 10};
    struct source_losses losses = {.samples = 7, .reports = 2, .unknown_ends = 3};
    emit_program(task, "tool", "/no/such/tool");
    emit(SOURCE_LOSSES, task, (struct source_event){.losses = &losses});
    emit(SOURCE_CPU_TIME, task, (struct source_event){.cpu_ns = 2 * NS_PER_SECOND});
    emit(SOURCE_CPU_TIME, task, (struct source_event){.cpu_ns = NS_PER_SECOND});
    emit_sample(task, 0x1010);
    cr_assert_str_eq(
        close_and_run("microshot info --json | jq -c '[.samples, .lost, .lost_records, "
                      ".unknown_ends, .cpu_seconds]'"),
        "[1,7,2,3,2]\n");
}

Test(assembler, processes_of_other_namespaces_that_cannot_be_found_still_stay_apart)
{
    for (uint32_t serial = 1; serial <= 2; serial++)
        emit_sample((struct source_task){1, 1, 4026532000, serial, "init", "init"}, 0x1010);
    const char *report = close_and_run("microshot report --by process");
    _Static_assert(FIRST_STAND_IN_PID == 1000000000, "");
    assert_contains(report, "1000000001");
    assert_contains(report, "1000000002");
}
