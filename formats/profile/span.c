/* Finds a span of time in a recording. */
#include "formats/profile/span.h"

/* `--from 23:50 --to 00:10` crosses midnight, but `--from 15:10 --to 15:00` is a slip. */
#define LONGEST_PAST_THE_END_NS (12 * NS_PER_HOUR)

bool span_parse_edge(const char *text, struct span_edge *edge)
{
    *edge = (struct span_edge){.text = text};
    if (!text || units_parse_duration(text, &edge->after_start_ns))
        return true;
    edge->is_on_calendar = true;
    return calendar_parse(text, &edge->time);
}

static struct error *backwards(const struct span_request *request)
{
    return error_usage("the span's end must be later than its start: %s is not later than %s",
                       request->to.text, request->from.text ? request->from.text : "0");
}

static struct error *never_was(const struct span_edge *edge)
{
    return error_hint(error_usage("clocks here did not show %s on that day", edge->text),
                      "summer time may have skipped it; give the offset, as in 02:30+01:00");
}

struct error *span_check(const struct span_request *request)
{
    const struct span_edge *from = &request->from, *to = &request->to;
    if (to->text && !span_is_on_calendar(request) && to->after_start_ns <= from->after_start_ns)
        return backwards(request);
    if (from->time.year && to->time.year && calendar_next(&to->time, 0) &&
        calendar_latest(&to->time, UINT64_MAX) <= calendar_next(&from->time, 0))
        return backwards(request);
    return NULL;
}

/* The latest occurrence between the two Unix times, or else the nearest outside them; or 0. */
static uint64_t occurrence(const struct calendar_time *time, uint64_t first, uint64_t last)
{
    uint64_t before = calendar_latest(time, last), after = calendar_next(time, last);
    return before && (before >= first || !after || first - before <= after - last) ? before : after;
}

static struct error *find_unix_time(const struct span_edge *edge,
                                    const struct profile_source *source, uint64_t *unix_ns)
{
    uint64_t zero = source->zero_unix_ns, last = zero + MAX_OF(source->extent.to_ns, 1) - 1;
    if (!edge->is_on_calendar) {
        *unix_ns = zero + MIN_OF(edge->after_start_ns, UINT64_MAX - zero);
        return NULL;
    }
    *unix_ns = occurrence(&edge->time, MIN_OF(zero + source->extent.from_ns, last), last);
    return *unix_ns ? NULL : never_was(edge);
}

static struct error *find_on_calendar(const struct span_request *request,
                                      const struct profile_source *source, struct time_span *span)
{
    uint64_t zero = source->zero_unix_ns, from = 0, to = UINT64_MAX;
    if (!zero)
        return error_hint(
            error_new("%s does not say on which day and at what time it was made", source->name),
            "give times since its start, such as --from 10s");
    if (request->from.text)
        TRY(find_unix_time(&request->from, source, &from));
    if (request->to.text)
        TRY(find_unix_time(&request->to, source, &to));
    if (to <= from && request->to.is_on_calendar) {
        uint64_t next = calendar_next(&request->to.time, from);
        to = next && next - from <= LONGEST_PAST_THE_END_NS ? next : to;
    }
    if (to <= from)
        return backwards(request);
    *span = (struct time_span){MAX_OF(from, zero) - zero,
                               request->to.text ? MAX_OF(to, zero) - zero : UINT64_MAX};
    return NULL;
}

struct error *span_choose(const struct span_request *request, struct profile_source *source)
{
    struct time_span span = {request->from.after_start_ns,
                             request->to.text ? request->to.after_start_ns : UINT64_MAX};
    if (span_is_on_calendar(request))
        TRY(find_on_calendar(request, source, &span));
    uint64_t last = MAX_OF(source->extent.to_ns, 1) - 1;
    if (request->has_last && request->last_ns < last)
        span.from_ns = MAX_OF(span.from_ns, last - request->last_ns);
    source->span = span;
    source->is_one_span = (source->is_on_calendar || span_is_on_calendar(request)) &&
                          (span.from_ns || span.to_ns != UINT64_MAX);
    return NULL;
}
