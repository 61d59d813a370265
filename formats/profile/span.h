/* A span of time as the user names it, and where that lies in a recording. */
#ifndef FORMATS_PROFILE_SPAN_H
#define FORMATS_PROFILE_SPAN_H

#include "base/calendar.h"
#include "base/error.h"
#include "formats/profile/profile.h"

struct span_edge {
    const char *text; /* as it was typed; NULL if this side is open */
    bool is_on_calendar;
    uint64_t after_start_ns;
    struct calendar_time time;
};

/* A zeroed one asks for everything. */
struct span_request {
    struct span_edge from, to;
    bool has_last;
    uint64_t last_ns; /* before the last sample or moment */
};

/* Takes a time since the start, a time of day, or a date and time. `text` must outlive the edge. */
bool span_parse_edge(const char *text, struct span_edge *edge);

static inline bool span_is_limited(const struct span_request *request)
{
    return request->from.text || request->to.text || request->has_last;
}

static inline bool span_is_on_calendar(const struct span_request *request)
{
    return request->from.is_on_calendar || request->to.is_on_calendar;
}

/* Refuses a span that ends before it begins, if that is so in any recording. */
struct error *span_check(const struct span_request *request) MUST_USE;

/* Sets the source's `span`, going by its `extent` and its calendar. */
struct error *span_choose(const struct span_request *request,
                          struct profile_source *source) MUST_USE;

#endif
