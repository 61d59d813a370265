/* When --snapshot-on wants a snapshot. */
#include "cli/record/snapshots.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/record/naming.h"
#include "sampler/live/family_time.h"

#define DEFAULT_LIMIT       10
#define DEFAULT_INTERVAL_NS (60 * NS_PER_SECOND)
#define SHORTEST_BUSY_NS    (100 * NS_PER_MS)

/* A program may handle its own fault and go on, and processes often crash together. */
#define CRASH_SETTLES_NS (500 * NS_PER_MS)

#define LONGEST_STEP_NS NS_PER_SECOND
#define STEPS_IN_STREAK 4

#define AT(member) offsetof(struct snapshot_options, member)

const struct option_spec snapshot_option_specs[] = {
    {0, "snapshot-on", OPTION_LIST, AT(triggers), "WHEN",
     "crash, or cpu=80%/30s: a process stays that busy that long"},
    {0, "snapshot-limit", OPTION_COUNT, AT(limit), "N",
     "write none while N are there (default: 10)"},
    {0, "snapshot-interval", OPTION_DURATION, AT(interval), "TIME",
     "at least this far apart (default: 1m)"},
    {0},
};

struct streak {
    uint64_t first_ns, first_cpu_ns;
    uint64_t last_ns, last_cpu_ns;
    bool has_fired;
};

static struct error *parse_trigger(struct snapshot_triggers *triggers, const char *text)
{
    if (strcmp(text, "crash") == 0) {
        triggers->on_crash = true;
        return NULL;
    }
    char *end = NULL;
    double percent = text_starts_with(text, "cpu=") ? strtod(text + strlen("cpu="), &end) : 0;
    if (end && *end == '%')
        end++;
    if (triggers->busy_ns && end)
        return error_usage("--snapshot-on takes only one cpu= trigger");
    if (!end || !(percent > 0) || isinf(percent) || *end != '/' ||
        !units_parse_duration(end + 1, &triggers->busy_ns))
        return error_usage("--snapshot-on takes crash, or a share of one core and a time as in "
                           "cpu=80%%/30s, not '%s'",
                           text);
    if (triggers->busy_ns < SHORTEST_BUSY_NS)
        return error_usage("the time in --snapshot-on %s must be at least 100ms", text);
    triggers->busy_cores = percent / 100;
    return NULL;
}

struct error *snapshot_triggers_init(struct snapshot_triggers *triggers,
                                     const struct snapshot_options *options, const char *output,
                                     bool appends)
{
    *triggers = (struct snapshot_triggers){
        .limit = options->limit.given ? options->limit.value : DEFAULT_LIMIT,
        .interval_ns = options->interval.given ? options->interval.value : DEFAULT_INTERVAL_NS,
        .output = output,
    };
    if (!options->triggers.count && (options->limit.given || options->interval.given))
        return error_usage(
            "--snapshot-limit and --snapshot-interval bound --snapshot-on: give that too");
    if (!triggers->limit)
        return error_usage("--snapshot-limit must be at least 1");
    for (size_t i = 0; i < options->triggers.count; i++) {
        AUTO_FREE char *list = alloc_string(options->triggers.items[i]);
        for (char *rest = list, *text; (text = strsep(&rest, ","));)
            TRY(parse_trigger(triggers, text));
    }
    triggers->interval_ns = MIN_OF(triggers->interval_ns, INT64_MAX);
    if (appends && options->triggers.count) {
        uint64_t now_ns = units_unix_ns();
        uint64_t age_ns = now_ns - MIN_OF(now_ns, survey_snapshots(output).newest_unix_ns);
        if (age_ns < triggers->interval_ns && age_ns < now_ns)
            triggers->allowed_ns = units_now_ns() + triggers->interval_ns - age_ns;
    }
    return NULL;
}

static void forget_streaks(struct map *streaks)
{
    for (struct map_entry *entry = NULL; (entry = map_next(streaks, entry));)
        free(entry->pointer);
    map_deinit(streaks);
}

void snapshot_triggers_deinit(struct snapshot_triggers *triggers)
{
    forget_streaks(&triggers->streaks);
    free(triggers->reason);
}

static void owe(struct snapshot_triggers *triggers, char *reason)
{
    if (triggers->reason)
        free(reason);
    else
        triggers->reason = reason;
}

static void check_crashes(struct snapshot_triggers *triggers, const struct books *books,
                          bool is_last)
{
    uint64_t now_ns = units_now_ns();
    if (books->crashes <= triggers->crashes) {
        triggers->crash_ns = 0;
    } else if (is_last || (triggers->crash_ns && now_ns >= triggers->crash_ns + CRASH_SETTLES_NS)) {
        owe(triggers,
            alloc_format("%s (process %d) crashed", books->last_crash.name, books->last_crash.pid));
        triggers->crashes = books->crashes;
        triggers->crash_ns = 0;
    } else if (!triggers->crash_ns) {
        triggers->crash_ns = now_ns;
    }
    if (is_last)
        triggers->crashes = 0;
}

static double cores_between(uint64_t cpu_ns, uint64_t earlier_cpu_ns, uint64_t wall_ns)
{
    return (double)(cpu_ns - MIN_OF(cpu_ns, earlier_cpu_ns)) / (double)wall_ns;
}

/* A streak lasts while its average reaches the mark, and no step falls below half of it. */
static void extend(struct snapshot_triggers *triggers, struct streak *streak,
                   const struct process_time *time, uint64_t now_ns)
{
    double average = cores_between(time->cpu_ns, streak->first_cpu_ns, now_ns - streak->first_ns);
    double latest = cores_between(time->cpu_ns, streak->last_cpu_ns, now_ns - streak->last_ns);
    if (!streak->first_ns || average < triggers->busy_cores || latest < triggers->busy_cores / 2)
        *streak = (struct streak){.first_ns = now_ns, .first_cpu_ns = time->cpu_ns};
    streak->last_ns = now_ns;
    streak->last_cpu_ns = time->cpu_ns;
    if (streak->has_fired || now_ns - streak->first_ns < triggers->busy_ns)
        return;
    streak->has_fired = true;
    owe(triggers,
        alloc_format("%s (process %d) used %.0f%% of a core for %s", time->name, time->pid,
                     100 * average, units_duration(now_ns - streak->first_ns).text));
}

/* The samples say which processes are worth asking about, and the scheduler how busy they are. */
static void check_load(struct snapshot_triggers *triggers, struct assembler *assembler)
{
    uint64_t now_ns = units_now_ns();
    if (now_ns < triggers->looked_ns + MIN_OF(triggers->busy_ns / STEPS_IN_STREAK, LONGEST_STEP_NS))
        return;
    triggers->looked_ns = now_ns;
    AUTO_VEC pid_list pids = {0};
    assembler_list_sampled(assembler, now_ns - MIN_OF(now_ns, triggers->busy_ns), &pids);
    struct map earlier = triggers->streaks;
    triggers->streaks = (struct map){0};
    VEC_FOREACH(pid, &pids) {
        struct process_time time;
        if (!process_time_read(*pid, &time))
            continue;
        struct streak *streak = map_pointer(&earlier, (uint64_t)*pid);
        map_remove(&earlier, (uint64_t)*pid);
        if (!streak)
            streak = ALLOC(struct streak);
        map_insert(&triggers->streaks, (uint64_t)*pid)->pointer = streak;
        extend(triggers, streak, &time, now_ns);
    }
    forget_streaks(&earlier);
}

char *snapshot_triggers_check(struct snapshot_triggers *triggers, struct assembler *assembler,
                              struct notifier *notifier, bool is_last)
{
    if (triggers->on_crash)
        check_crashes(triggers, assembler_books(assembler), is_last);
    if (triggers->busy_ns)
        check_load(triggers, assembler);
    /* One that must wait loses nothing by it, since it will hold that moment too. */
    bool is_allowed = units_now_ns() >= triggers->allowed_ns;
    if (!triggers->reason || (!is_allowed && !is_last))
        return NULL;
    AUTO_FREE char *reason = TAKE(triggers->reason);
    if (!is_allowed) {
        notify(notifier, "%s, too soon after the last snapshot for another: see %s", reason,
               triggers->output);
        return NULL;
    }
    triggers->allowed_ns = units_now_ns() + triggers->interval_ns;
    bool is_full = survey_snapshots(triggers->output).count >= triggers->limit;
    if (is_full && !triggers->told_of_limit)
        notify(notifier,
               "%s, but the limit on snapshots (%s) is reached: no more are written\n"
               "  move or remove some, or raise --snapshot-limit",
               reason, units_count(triggers->limit).text);
    triggers->told_of_limit = is_full;
    return is_full ? NULL : TAKE(reason);
}
