/* What the kernel is told, with plain memory in place of the kernel's. */
#include "sampler/bpf/publisher.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "sampler/live/target.h"
#include "tests/support/shell.h"

static struct rule_publisher publisher;
static struct live_target live;
static struct module_table modules = {.target = &live.target};
static struct process self;
static uint64_t in_libc;

static void prepare(void)
{
    live_target_init(&live, NULL);
    publisher.rules = ALLOC(struct walk_rules);
    cr_assert_null(table_compiler_new(WALK_MAX_WORDS, &publisher.compiler));
    self = (struct process){.pid = getpid(), .space.modules = &modules};
    cr_assert_null(address_space_load(&self.space, self.pid, false));
    in_libc = (uintptr_t)getppid;
}

static void finish(void)
{
    table_compiler_free(publisher.compiler);
}

TestSuite(publisher, .init = prepare, .fini = finish, .timeout = 60);

static const struct walk_mapping *published(pid_t pid, uint64_t address)
{
    union walk_process slot = publisher.rules->processes[pid % WALK_PROCESS_SLOTS];
    for (size_t i = 0; slot.pid == (uint32_t)pid && i < slot.mapping_count; i++) {
        const struct walk_mapping *mapping = &publisher.rules->mappings[slot.first_mapping + i];
        if (mapping->start <= address && address < mapping->end)
            return mapping;
    }
    return NULL;
}

/* Plays the BPF program, which misses until libc has a table or is given up. */
static uint32_t miss_until_settled(uint64_t now_ns)
{
    for (;; usleep(1000)) {
        rule_publisher_collect(&publisher, now_ns);
        rule_publisher_serve(&publisher, &self, in_libc, false);
        uint32_t table = published(self.pid, in_libc)->table;
        if (table == WALK_NEVER || publisher.rules->tables[table].bucket_count)
            return table;
    }
}

Test(publisher, processes_share_a_table_and_expire_alone)
{
    uint32_t table = miss_until_settled(1);
    cr_assert_lt(table, WALK_MAX_TABLES);
    struct process child = self;
    child.pid++;
    rule_publisher_publish(&publisher, &child);
    rule_publisher_withdraw(&publisher, self.pid);
    cr_assert_null(published(self.pid, in_libc));
    cr_assert_eq(published(child.pid, in_libc)->table, table);
}

Test(publisher, more_processes_than_fit_void_the_walks_in_progress_and_are_served)
{
    struct process other = self;
    for (other.pid = 1; other.pid <= (pid_t)WALK_MAX_MAPPINGS; other.pid++) {
        rule_publisher_publish(&publisher, &other);
        if (!published(other.pid, in_libc))
            cr_assert_fail("process %d was not published", other.pid);
    }
    cr_assert_gt(publisher.rules->epoch, 0);
    cr_assert_null(published(1, in_libc));
}

Test(publisher, a_table_that_finds_no_room_gets_some_later)
{
    publisher.words_used = WALK_MAX_WORDS - 1;
    cr_assert_eq(miss_until_settled(1), WALK_NEVER);
    cr_assert_lt(miss_until_settled(10 * NS_PER_SECOND), WALK_MAX_TABLES);
}
