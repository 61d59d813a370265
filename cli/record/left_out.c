/* Says when the children that -p leaves out are busy. */
#include "cli/record/left_out.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "sampler/live/family_time.h"

#define NOTABLE_NS           (50 * NS_PER_MS)
#define SHORTEST_INTERVAL_NS NS_PER_SECOND

enum {
    NOTABLE_ONE_IN = 10, /* of the CPU time that is recorded */
    LOOK_ONE_IN = 10000, /* of a CPU */
};

static uint64_t family_cpu_ns(pid_t pid)
{
    struct family_time family = {0};
    family_time_read(&(pid_list){.items = &pid, .count = 1}, &family);
    VEC_FREE(&family.members);
    return family.usage.cpu_ns;
}

void left_out_init(struct left_out *left_out, const struct route_request *request)
{
    if (request->adopts || request->tids.count)
        return;
    AUTO_VEC pid_list children = {0};
    VEC_FOREACH(pid, &request->pids)
        procfs_list_all_children(*pid, &children);
    VEC_FOREACH(child, &children) {
        if (*child == getpid() || pid_list_has(&request->pids, *child))
            continue;
        uint64_t cpu_ns = family_cpu_ns(*child);
        VEC_PUSH(&left_out->children, (struct older_child){*child, cpu_ns, cpu_ns});
    }
}

void left_out_deinit(struct left_out *left_out)
{
    VEC_FREE(&left_out->children);
}

struct error *left_out_check(struct left_out *left_out, struct assembler *assembler, bool is_last)
{
    uint64_t now_ns = units_now_ns(), used_ns = 0;
    if (!left_out->children.count || (!is_last && now_ns < left_out->next_look_ns))
        return NULL;
    size_t busy = 0;
    VEC_FOREACH(child, &left_out->children) {
        uint64_t cpu_ns = child->pid ? family_cpu_ns(child->pid) : 0;
        if (!cpu_ns)
            child->pid = 0; /* the number may go to another */
        child->latest_ns = MAX_OF(child->latest_ns, cpu_ns);
        used_ns += child->latest_ns - child->first_ns;
        busy += child->latest_ns > child->first_ns;
    }
    left_out->next_look_ns =
        now_ns + MAX_OF(SHORTEST_INTERVAL_NS, (units_now_ns() - now_ns) * LOOK_ONE_IN);
    if (used_ns < MAX_OF(NOTABLE_NS, assembler_books(assembler)->cpu_ns / NOTABLE_ONE_IN))
        return NULL;

    left_out_deinit(left_out);
    left_out->has_told = true;
    AUTO_FREE char *text = alloc_format(
        "-p leaves out %s older %s, which used %s of CPU time meanwhile\n"
        "  add --descendants to record the children that a process already has",
        units_count(busy).text, busy == 1 ? "child" : "children", units_duration(used_ns).text);
    return assembler_take(assembler, &(struct source_event){SOURCE_NOTE, now_ns, .text = text});
}
