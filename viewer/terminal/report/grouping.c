/* What the rows of a report can be. */
#include "viewer/terminal/report/grouping.h"

#include <string.h>

#include "formats/profile/wall_clock.h"

const char *const grouping_names[GROUPINGS] = {"function", "line",    "module", "thread", "process",
                                               "data",     "command", "cgroup", "wait"};

struct error *report_parse_grouping(const char *name, enum grouping *grouping)
{
    for (*grouping = BY_FUNCTION; *grouping < GROUPINGS; ++*grouping)
        if (!name || strcmp(name, grouping_names[*grouping]) == 0)
            return NULL;
    return error_usage("--by is function, line, module, thread, process, command, cgroup, data, "
                       "wait or time, not '%s'",
                       name);
}

static bool has_data_addresses(const struct profile *profile)
{
    VEC_FOREACH(extra, &profile->extras)
        if (extra->data_location)
            return true;
    return false;
}

struct error *report_check_grouping(const struct profile *profile, enum grouping grouping)
{
    bool only_folded = true, has_commands = false, has_cgroups = false;
    VEC_FOREACH(thread, &profile->threads) {
        only_folded &= !thread->process_name;
        has_commands |= thread->command != NULL;
        has_cgroups |= thread->cgroup != NULL;
    }
    if (only_folded && grouping != BY_FUNCTION)
        return error_hint(error_new("folded text knows only functions, so it cannot go by %s",
                                    grouping_names[grouping]),
                          "read the recording itself, or see its first frames with --tree");
    if ((grouping == BY_COMMAND && !has_commands) || (grouping == BY_CGROUP && !has_cgroups))
        return error_hint(error_new("no sample has its process's %s",
                                    grouping == BY_COMMAND ? "command line" : "cgroup"),
                          "use --by process, or record again with microshot record%s",
                          grouping == BY_COMMAND ? ", without --no-command-lines" : "");
    if (grouping == BY_WAIT && !wall_clock_is_among_events(profile))
        return error_hint(error_new("only wall-clock samples show waits"),
                          "record with -e wall-clock");
    if (grouping == BY_DATA && !has_data_addresses(profile))
        return error_hint(error_new("no sample has a data address"),
                          "record with --via sim, or with -d on page-faults or a precise event of "
                          "loads or stores");
    return NULL;
}
