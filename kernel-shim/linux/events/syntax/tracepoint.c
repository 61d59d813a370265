/* The kernel's tracepoints, named "system:name" in tracefs. */
#include "kernel-shim/linux/events/syntax/tracepoint.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/units.h"

bool tracepoint_id(const char *name, const struct event_source *source, uint64_t *id)
{
    const char *colon = strchr(name, ':');
    if (!colon)
        return false;
    AUTO_FREE char *text = machine_read("%s/events/%.*s/%s/id", machine_tracefs(source),
                                        (int)(colon - name), name, colon + 1);
    return text && units_parse_count(text, id);
}

void tracepoint_match(const char *pattern, const struct event_source *source, name_list *names)
{
    const char *tracefs = machine_tracefs(source);
    AUTO_FREE char *system_pattern = alloc_copy(pattern, strcspn(pattern, ":"));
    AUTO_NAME_LIST name_list systems = {0};
    machine_list(&systems, "%s/events", tracefs);
    VEC_FOREACH(system, &systems) {
        AUTO_NAME_LIST name_list points = {0};
        if (fnmatch(system_pattern, *system, 0) == 0)
            machine_list(&points, "%s/events/%s", tracefs, *system);
        VEC_FOREACH(point, &points) {
            AUTO_FREE char *name = alloc_format("%s:%s", *system, *point);
            uint64_t id;
            if (fnmatch(pattern, name, 0) == 0 && tracepoint_id(name, source, &id))
                VEC_PUSH(names, TAKE(name));
        }
    }
}

struct error *tracepoint_check_access(const struct event_source *source)
{
    const char *tracefs = machine_tracefs(source);
    AUTO_FREE char *events = alloc_format("%s/events", tracefs);
    if (access(events, R_OK | X_OK) == 0)
        return NULL;
    if (errno == ENOENT)
        return error_hint(error_new("tracefs is not mounted at %s", tracefs),
                          "try: sudo mount -t tracefs nodev %s", tracefs);
    return error_hint(error_new("only root may read %s", tracefs), "run microshot with sudo");
}
