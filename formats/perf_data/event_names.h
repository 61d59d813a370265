/* Names for the events of a perf.data file that does not give them. */
#ifndef FORMATS_PERF_DATA_EVENT_NAMES_H
#define FORMATS_PERF_DATA_EVENT_NAMES_H

#include "formats/perf_data/file.h"

/* As perf would call it. The caller frees it. */
char *perf_data_name_event(const struct perf_data_event *event);

#endif
