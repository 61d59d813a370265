/* The table of processes, fed as the kernel would feed it. */
#include "sampler/assembler/process.h"

#include "base/units.h"
#include "tests/support/shell.h"

/* Above the highest number that Linux gives a process. */
enum {
    PARENT = 5000000,
    CHILD,
};

static struct target knows_nothing;
static struct module_table modules = {.target = &knows_nothing};
static struct process_table table = {.modules = &modules};

static void start_parent(void)
{
    process_table_exec(&table, PARENT, "parent");
    process_table_map(
        &table, PARENT,
        &(struct mapping_report){0x1000, 0x2000, .path = "/no/such/parent", .executable = true});
}

static void finish(void)
{
    cr_assert_null(process_table_finish(&table));
    module_table_deinit(&modules);
}

static bool has_parents_code(pid_t pid)
{
    return address_space_find(&process_table_process(&table, pid)->space, 0x1800);
}

TestSuite(processes, .init = start_parent, .fini = finish);

Test(processes, a_child_has_its_parents_mappings_until_it_execs)
{
    process_table_fork(&table, CHILD, CHILD, PARENT, PARENT);
    cr_assert(has_parents_code(CHILD));
    process_table_exec(&table, CHILD, "child");
    cr_assert_not(has_parents_code(CHILD));
    cr_assert(has_parents_code(PARENT));
}

Test(processes, a_number_used_again_is_not_forgotten_with_its_first_owner)
{
    process_table_fork(&table, CHILD, CHILD, PARENT, PARENT);
    process_table_exit(&table, CHILD, CHILD, 1);
    process_table_fork(&table, CHILD, CHILD, PARENT, PARENT);
    process_table_forget_exited(&table, 60 * NS_PER_SECOND);
    cr_assert(has_parents_code(CHILD));
}

Test(processes, memory_stays_flat_while_processes_and_threads_come_and_go)
{
    for (pid_t id = CHILD; id < CHILD + 20000; id++) {
        uint64_t now = (uint64_t)id * 10 * NS_PER_MS;
        pid_t pid = id % 2 ? id : PARENT;
        process_table_fork(&table, pid, id, PARENT, PARENT);
        process_table_exit(&table, pid, id, now);
        process_table_forget_exited(&table, now);
    }
    cr_assert_lt(table.processes.count, 100);
    cr_assert_lt(table.exits.count, 100);
    cr_assert_lt(process_table_thread(&table, PARENT, PARENT)->process->threads.count, 100);
}
