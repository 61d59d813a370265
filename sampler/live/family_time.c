/* The CPU time of running processes and their descendants. */
#include "sampler/live/family_time.h"

#include <unistd.h>

#include "base/units.h"

/* Four numbers in a row of /proc/PID/stat. */
#define STAT_FIRST_TIME 14

enum {
    OWN_USER,
    OWN_SYSTEM,
    CHILDRENS_USER,
    CHILDRENS_SYSTEM,
    STAT_TIMES
};

bool process_time_read(pid_t pid, struct process_time *time)
{
    *time = (struct process_time){.pid = pid};
    return procfs_thread_name(pid, pid, time->name) && units_process_cpu_ns(pid, &time->cpu_ns);
}

static void add_member(struct family_time *family, pid_t pid)
{
    struct process_time member;
    uint64_t ticks[STAT_TIMES], tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    if (!process_time_read(pid, &member) ||
        !procfs_stat_fields(pid, STAT_FIRST_TIME, ticks, STAT_TIMES))
        return;
    VEC_PUSH(&family->members, member);
    family->usage.cpu_ns +=
        member.cpu_ns + (ticks[CHILDRENS_USER] + ticks[CHILDRENS_SYSTEM]) * tick_ns;
    family->usage.user_ns += (ticks[OWN_USER] + ticks[CHILDRENS_USER]) * tick_ns;
    family->usage.system_ns += (ticks[OWN_SYSTEM] + ticks[CHILDRENS_SYSTEM]) * tick_ns;
}

/* A parent is read before its children, so a child that is collected meanwhile is not counted
 * twice. */
void family_time_read(const pid_list *roots, struct family_time *family)
{
    family->usage = (struct source_usage){0};
    family->members.count = 0;
    AUTO_VEC pid_list pids = {0};
    VEC_FOREACH(root, roots)
        VEC_PUSH(&pids, *root);
    for (size_t i = 0; i < pids.count; i++) {
        add_member(family, pids.items[i]);
        procfs_list_all_children(pids.items[i], &pids);
    }
}
