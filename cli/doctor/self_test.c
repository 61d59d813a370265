/* Records workloads with known answers, as `record` does, and judges what the readers get. */
#include "cli/doctor/self_test.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/signals.h"
#include "cli/doctor/workload.h"
#include "cli/record/scratch.h"
#include "cli/record/session.h"
#include "cli/support/input.h"

/* A share may be off by this many standard errors, and this much more for skid and for the part of
 * a fixed count that is the workload's own overhead. */
#define STANDARD_ERRORS 4
#define SLACK           0.02
#define FEWEST_SAMPLES  30

static const struct check {
    const char *event, *workload;
    uint64_t period;     /* or 0 for the default rate */
    uint64_t sim_period; /* 0 if the simulator has no such event */
    bool with_addresses, is_precise;
} checks[] = {
    {.event = "cpu-clock", .workload = "compute"},
    {.event = "page-faults", .workload = "faults", .period = 1, .with_addresses = true},
    {.event = "cycles", .workload = "compute"},
    {.event = "cycles:P", .workload = "compute", .is_precise = true},
    {.event = "instructions", .workload = "compute", .sim_period = 20000},
    {.event = "cache-misses", .workload = "memory", .sim_period = 200},
    {.event = "branch-misses", .workload = "branches", .sim_period = 500},
    {.event = "mem-loads", .workload = "memory", .with_addresses = true, .is_precise = true},
};

struct tester {
    struct findings *findings;
    char *program;
    struct scratch_recording recording;
    unsigned held, failed;
    bool interrupted;
};

/* Of the samples that fell in the workload's parts. */
struct outcome {
    uint64_t samples, whole, with_address;
    double weight, weights[WORKLOAD_PARTS];
};

static int part_of(const struct profile *profile, uint32_t stack)
{
    int part = -1;
    for (; stack && part < 0; stack = profile->stacks.items[stack].parent) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        if (location->module &&
            profile->modules.items[location->module].description.kind == MSHOT_MODULE_PROGRAM)
            part = workload_part_at(location->address);
    }
    return part;
}

static struct error *read_outcome(const char *path, struct outcome *outcome)
{
    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &(struct input_options){0}, &path, 1, INPUT_QUIET | INPUT_ALLOW_EMPTY));
    VEC_FOREACH(sample, &input.profile.samples) {
        int part = part_of(&input.profile, sample->stack);
        if (part < 0)
            continue;
        outcome->samples++;
        outcome->whole += !(sample->flags & MSHOT_SAMPLE_TRUNCATED);
        outcome->with_address += input.profile.extras.items[sample->extra].data_location != 0;
        outcome->weights[part] += (double)sample->weight;
        outcome->weight += (double)sample->weight;
    }
    return NULL;
}

static bool shares_hold(const struct outcome *outcome)
{
    for (int part = 0; part < WORKLOAD_PARTS; part++) {
        double known = workload_shares[part];
        double allowed =
            SLACK + STANDARD_ERRORS * sqrt(known * (1 - known) / (double)outcome->samples);
        if (fabs(outcome->weights[part] / outcome->weight - known) > allowed)
            return false;
    }
    return true;
}

/* NULL if all held. Code that runs for the first time may fault once in each part. */
static const char *find_fault(const struct check *check, const struct record_options *options,
                              const struct outcome *outcome, uint64_t lost)
{
    if (outcome->samples < FEWEST_SAMPLES)
        return "too few samples";
    if (check->period == 1 && (outcome->samples + lost < WORKLOAD_FAULTS ||
                               outcome->samples > WORKLOAD_FAULTS + 2 * WORKLOAD_PARTS))
        return "there should be one sample for each of 1,000 faults";
    if (!shares_hold(outcome))
        return "the shares should be 60/30/10/0";
    if (options->data_addresses && outcome->with_address * 10 < outcome->samples * 9)
        return "data addresses are missing";
    /* A precise sample may have no registers, and its stack is then honestly cut. */
    if (!check->is_precise && outcome->whole * 100 < outcome->samples * 98)
        return "stacks should be whole";
    return NULL;
}

static void judge(struct tester *tester, const struct check *check,
                  const struct record_options *options, const struct outcome *outcome,
                  uint64_t lost)
{
    const char *fault = find_fault(check, options, outcome, lost);
    *(fault ? &tester->failed : &tester->held) += 1;
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "%s%s: %s samples", check->event, options->data_addresses ? " -d" : "",
                  units_count(outcome->samples).text);
    for (int part = 0; outcome->samples && part < WORKLOAD_PARTS; part++)
        buffer_format(&text, "%s%.0f", part ? "/" : ", shares ",
                      100 * outcome->weights[part] / outcome->weight);
    if (outcome->samples)
        buffer_format(&text, ", %s whole", units_share(outcome->whole, outcome->samples).text);
    if (lost)
        buffer_format(&text, ", %s lost", units_count(lost).text);
    findings_add(tester->findings, options->via, fault ? VERDICT_FAILS : VERDICT_WORKS, fault, "%s",
                 buffer_text(&text));
}

static struct error *probe(const struct record_options *options, char *const *command)
{
    CLEANUP(record_request_deinit) struct route_request request = {0};
    struct route *route;
    TRY(record_request_init(&request, options, command));
    request.program = command[0];
    TRY(route_choose(options->via, &request, &route));
    route->class->destroy(route);
    return NULL;
}

static void ignore_notice(struct notifier *self, const char *text)
{
    (void)self;
    (void)text;
}

static struct error *record_and_judge(struct tester *tester, const struct check *check,
                                      const struct record_options *options, char *const *command)
{
    struct record_result result;
    struct outcome outcome = {0};
    unlink(tester->recording.path); /* or the last one would be kept beside the new */
    TRY(record_session_run(
        &(struct record_job){.options = options,
                             .command = command,
                             .output = tester->recording.path,
                             .notifier = &(struct notifier){.notice = ignore_notice}},
        &result));
    tester->interrupted = result.status > 128 && signal_is_routine(result.status - 128);
    if (result.status)
        return error_new("the workload ended with status %d", result.status);
    if (result.statistics.samples)
        TRY(read_outcome(tester->recording.path, &outcome));
    judge(tester, check, options, &outcome, result.lost);
    return NULL;
}

/* An error means that the machine cannot do it at all. */
static struct error *run_check(struct tester *tester, const char *via, const struct check *check)
{
    bool is_simulated = strcmp(via, "sim") == 0;
    uint64_t period = is_simulated ? check->sim_period : check->period;
    const struct record_options options = {
        .events = {(const char *[]){check->event}, 1},
        .period = {period, period != 0},
        .via = via,
        .data_addresses = check->with_addresses && strcmp(via, "signal") != 0,
        .no_cache = true,
    };
    char *const command[] = {tester->program, "doctor", "--workload", (char *)check->workload,
                             NULL};
#ifdef __SANITIZE_ADDRESS__
    if (is_simulated)
        return error_new("the workloads are in this program, whose sanitizer cannot be simulated");
#endif
    TRY(probe(&options, command));
    struct error *error = record_and_judge(tester, check, &options, command);
    tester->failed += error != NULL;
    if (error)
        findings_add_outcome(tester->findings, via, error_wrap(error, "%s", check->event), NULL);
    return NULL;
}

static bool is_for_route(const struct check *check, const char *via)
{
    if (strcmp(via, "sim") == 0)
        return check->sim_period;
    return !check->is_precise || strcmp(via, "signal") != 0;
}

static void test_route(struct tester *tester, const char *via)
{
    AUTO_BUFFER struct buffer missing = {0};
    struct error *refusal = NULL;
    size_t findings_before = tester->findings->list.count;
    for (const struct check *check = checks;
         check < checks + COUNT_OF(checks) && !tester->interrupted; check++) {
        struct error *error = is_for_route(check, via) ? run_check(tester, via, check) : NULL;
        if (error)
            buffer_format(&missing, "%s%s", missing.size ? ", " : "", check->event);
        error_keep_first(&refusal, error);
    }
    if (refusal && tester->findings->list.count == findings_before)
        findings_add(tester->findings, via, VERDICT_LIMITED, NULL, "not tested: %s",
                     refusal->message);
    else if (refusal)
        findings_add(tester->findings, via, VERDICT_LIMITED, NULL, "not here: %s",
                     buffer_text(&missing));
    error_free(refusal);
}

struct error *doctor_test_recording(struct findings *findings, bool *all_held)
{
    static const char *const routes[] = {"bpf", "perf", "signal", "sim"};
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return error_from_errno(errno, "cannot find our own program, which has the workloads");
    struct tester tester = {.findings = findings, .program = program};
    struct error *error = scratch_recording_init(&tester.recording);
    for (size_t i = 0; i < COUNT_OF(routes) && !error; i++)
        test_route(&tester, routes[i]);
    scratch_recording_deinit(&tester.recording);
    *all_held = tester.held && !tester.failed;
    return error;
}
