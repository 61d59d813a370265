/* microshot top: the hottest functions, live. */
#include <string.h>

#include "base/units.h"
#include "cli/support/command.h"
#include "cli/top/display.h"

/* The ring need only hold the samples between two updates. */
#define DEFAULT_RING_BYTES (8 << 20)
#define DEFAULT_BATCH_ROWS 15
#define MIN_INTERVAL_MS    50

struct values {
    struct option_number interval, updates, limit;
    const char *by, *sort;
    bool batch, cumulative;
    struct record_options record;
    struct input_options input;
};

#define AT(member) offsetof(struct values, member)

static const struct option_spec specs[] = {
    {'I', "interval", OPTION_DURATION, AT(interval), "TIME", "between updates (default: 1s)"},
    {0, "by", OPTION_TEXT, AT(by), "WHAT",
     "function (default), line, module, thread, process, command, cgroup, data or wait (default "
     "for wall-clock)"},
    {0, "sort", OPTION_TEXT, AT(sort), "self|total", "the order (default: self)"},
    {0, "cumulative", OPTION_FLAG, AT(cumulative), NULL, "show all samples so far, not the latest"},
    {'b', "batch", OPTION_FLAG, AT(batch), NULL,
     "print each update below the last, as into a pipe"},
    {0, "updates", OPTION_COUNT, AT(updates), "N", "stop after N updates"},
    {'n', "limit", OPTION_COUNT, AT(limit), "ROWS",
     "of a printed table; 0 shows all (default: 15)"},
    {0, "focus", OPTION_TEXT, AT(input.selection.focus), "REGEX",
     "only stacks with a frame that matches"},
    {0, "ignore", OPTION_TEXT, AT(input.selection.ignore), "REGEX",
     "no stacks with a frame that matches"},
    {0, "hide", OPTION_LIST, AT(input.selection.hide), "REGEX",
     "give the cost of functions that match to their callers"},
    {0, "collapse-recursion", OPTION_FLAG, AT(input.selection.collapses_recursion), NULL,
     "show each function once in a stack"},
    {0, "tid", OPTION_TEXT, AT(input.selection.tids), "TID,…", "only these threads"},
    {0, "threads", OPTION_FLAG, AT(input.threads), NULL,
     "let --focus and --ignore match the names of threads"},
    {0, "no-inline", OPTION_FLAG, AT(input.no_inline), NULL, "leave inlined functions out"},
    {0},
};

static struct error *check(const struct values *values, char *const *command,
                           enum grouping *grouping)
{
    if (!record_options_have_target(&values->record, command))
        return error_usage("nothing to watch: give a command, -p PID or -a");
    if (values->interval.given && values->interval.value < MIN_INTERVAL_MS * NS_PER_MS)
        return error_usage("--interval must be at least %dms", MIN_INTERVAL_MS);
    if (values->sort && strcmp(values->sort, "self") != 0 && strcmp(values->sort, "total") != 0)
        return error_usage("--sort is self or total, not '%s'", values->sort);
    TRY(report_parse_grouping(values->by, grouping));
    if (*grouping == BY_WAIT && !record_options_have_wall_clock(&values->record))
        return error_usage("only wall-clock samples show waits: add -e wall-clock");
    return input_check_options(&values->input);
}

static struct error *run(void *untyped, const struct arguments *arguments, int *status)
{
    struct values *values = untyped;
    enum grouping grouping = BY_FUNCTION;
    TRY(check(values, arguments->command, &grouping));
    /* A list of functions would give all waiting to [sleeping]. */
    const struct option_list *events = &values->record.events;
    if (!values->by && !values->sort && events->count == 1 && !strchr(events->items[0], ',') &&
        record_options_have_wall_clock(&values->record))
        grouping = BY_WAIT;
    values->input.threads |= grouping == BY_THREAD; /* so that --focus finds their names */
    values->record.data_addresses |= grouping == BY_DATA;
    if (!values->record.ring.given)
        values->record.ring = (struct option_number){DEFAULT_RING_BYTES, true};

    CLEANUP(display_deinit)
    struct display display = {
        .observer.interval_ns = values->interval.given ? values->interval.value : NS_PER_SECOND,
        .full_screen = !values->batch && screen_is_available(),
        .cumulative = values->cumulative,
        .by_total = values->sort && strcmp(values->sort, "total") == 0,
        .batch_rows = values->limit.given ? values->limit.value : DEFAULT_BATCH_ROWS,
        .updates_left = values->updates.value,
    };
    TRY(display_init(&display, &values->input, grouping));
    struct record_job job = {
        .options = &values->record,
        .command = arguments->command,
        .firmware = values->input.naming.elf_files,
        .output = display.ring.path,
        .output_is_disposable = true,
        .observer = &display.observer,
        .notifier = display.full_screen ? &display.deferred.notifier : NULL,
        .streams = display.full_screen ? display.deferred.streams : NULL,
    };
    struct record_result result;
    struct error *error = record_session_run(&job, &result);
    *status = result.status;
    return error ? error : display_finish(&display);
}

const struct command top_command = {
    .name = "top",
    .summary = "Watch the hottest functions live",
    .usage = "[OPTIONS] -- COMMAND…\n[OPTIONS] -p PID\n[OPTIONS] -a",
    .details =
        "Keys: q quits, space pauses, s changes the order, c shows all samples so far.\n"
        "The arrows move the cursor, Enter shows its callers, / searches, and Esc goes back.\n"
        "Quitting ends a command that top started. What the command writes to the terminal\n"
        "is held back, and its end is printed afterwards, with a table of the whole run.",
    .topic = TOPIC_RECORDING,
    .options =
        (const struct option_group[]){
            {"Display", specs, 0},
            RECORD_OPTION_GROUPS(AT(record)),
            {"Names", naming_option_specs, AT(input.naming)},
            {0},
        },
    .values_size = sizeof(struct values),
    .program = PROGRAM_AT_OPERAND,
    .run = run,
};
