/* Tells the assembler how much CPU time the target has used since sampling began. */
#include "cli/record/usage.h"

#include "base/units.h"

/* Looking takes no more than this part of a CPU. */
#define LOOK_ONE_IN          1000
#define LOW_RATE_LOOK_ONE_IN 10000

void usage_meter_start(struct usage_meter *meter, const struct route_request *request,
                       const struct targets *targets)
{
    /* The scheduler does not tell on which CPU the time was used, and we read whole families. */
    if (request->whole_machine || request->cpus || request->tids.count ||
        (request->adopts && !request->pids.count))
        return;
    meter->request = request;
    meter->targets = targets;
    VEC_FOREACH(pid, &request->pids)
        VEC_PUSH(&meter->roots, *pid);
    if (route_request_follows_command(request))
        VEC_PUSH(&meter->roots, targets->command.pid);
    if (request->delayed || request->pids.count)
        family_time_read(&meter->roots, &meter->at_start);
}

void usage_meter_read(struct usage_meter *meter)
{
    if (!meter->request)
        return;
    if (!route_request_follows_command(meter->request) || meter->targets->command_runs) {
        family_time_read(&meter->roots, &meter->latest);
        return;
    }
    meter->latest.usage = meter->targets->command_usage;
    meter->latest.members.count = 0;
    VEC_PUSH(&meter->latest.members, meter->targets->command_time);
}

static struct error *emit_usage(const struct usage_meter *meter, struct assembler *assembler)
{
    struct source_usage usage = source_usage_since(meter->latest.usage, meter->at_start.usage);
    /* Children that a process had before we attached to it are no targets. */
    if (meter->request->pids.count)
        usage.cpu_ns = 0;
    return assembler_take(assembler, &(struct source_event){SOURCE_USAGE, .usage = &usage});
}

struct error *usage_meter_report(struct usage_meter *meter, struct assembler *assembler)
{
    uint64_t now_ns = units_now_ns();
    if (!meter->request || now_ns < meter->next_look_ns)
        return NULL;
    usage_meter_read(meter);
    uint64_t rate_hz = meter->request->frequency_hz;
    uint64_t one_in = rate_hz && rate_hz <= ROUTE_LOW_RATE_HZ ? LOW_RATE_LOOK_ONE_IN : LOOK_ONE_IN;
    meter->next_look_ns = now_ns + (units_now_ns() - now_ns) * one_in;
    return emit_usage(meter, assembler);
}

static bool is_target(const struct usage_meter *meter, pid_t pid)
{
    const struct route_request *request = meter->request;
    if (request->adopts)
        return pid != getpid();
    return !request->pids.count || pid_list_has(&request->pids, pid);
}

static uint64_t used_before_start(const struct usage_meter *meter, pid_t pid)
{
    VEC_FOREACH(member, &meter->at_start.members) {
        if (member->pid == pid)
            return member->cpu_ns;
    }
    return 0;
}

struct error *usage_meter_report_last(const struct usage_meter *meter, struct assembler *assembler)
{
    if (!meter->request)
        return NULL;
    VEC_FOREACH(member, &meter->latest.members) {
        uint64_t before_ns = used_before_start(meter, member->pid);
        if (!is_target(meter, member->pid) || member->cpu_ns <= before_ns)
            continue;
        TRY(assembler_take(
            assembler, &(struct source_event){SOURCE_PROCESS_TIME, units_now_ns(),
                                              .task = {member->pid, .process_name = member->name},
                                              .cpu_ns = member->cpu_ns - before_ns}));
    }
    return emit_usage(meter, assembler);
}

void usage_meter_deinit(struct usage_meter *meter)
{
    VEC_FREE(&meter->roots);
    VEC_FREE(&meter->at_start.members);
    VEC_FREE(&meter->latest.members);
}
