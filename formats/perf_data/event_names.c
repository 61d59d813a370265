/* Names for the events of a perf.data file that does not give them. */
#include "formats/perf_data/event_names.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "base/buffer.h"

static const char *const hardware[] = {"cycles",
                                       "instructions",
                                       "cache-references",
                                       "cache-misses",
                                       "branches",
                                       "branch-misses",
                                       "bus-cycles",
                                       "stalled-cycles-frontend",
                                       "stalled-cycles-backend",
                                       "ref-cycles"};
static const char *const software[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};

char *perf_data_name_event(const struct perf_data_event *event)
{
    struct buffer name = {0};
    if (event->type == PERF_TYPE_HARDWARE && event->config < COUNT_OF(hardware))
        buffer_append_text(&name, hardware[event->config]);
    else if (event->type == PERF_TYPE_SOFTWARE && event->config < COUNT_OF(software))
        buffer_append_text(&name, software[event->config]);
    else if (event->type == PERF_TYPE_RAW)
        buffer_format(&name, "r%" PRIx64, event->config);
    else
        buffer_format(&name, "type-%" PRIu32 "-config-0x%" PRIx64, event->type, event->config);
    const char *mode = event->excludes_kernel ? "u" : event->excludes_user ? "k" : "";
    if (*mode || event->precision)
        buffer_format(&name, ":%s%.*s", mode, (int)event->precision, "ppp");
    return buffer_take(&name);
}
