/* Dates and times of day, as people write them. Local time follows $TZ. */
#ifndef BASE_CALENDAR_H
#define BASE_CALENDAR_H

#include "base/units.h"

#define NS_PER_MINUTE (60 * NS_PER_SECOND)
#define NS_PER_HOUR   (60 * NS_PER_MINUTE)
#define NS_PER_DAY    (24 * NS_PER_HOUR)

struct calendar_time {
    int year, month, day; /* the year is 0 for a time of day */
    int hour, minute, second;
    uint64_t fraction_ns;
    bool has_offset;
    long offset_seconds; /* east of UTC */
    char zone[8];        /* a name of the local zone, such as CEST, or empty */
};

/* 15:10, 15:10:30.5, 2026-03-01, 2026-03-01 15:10, 2026-03-01T15:10:30Z or 20260301T151030+0100.
 * A time may end in Z, UTC, an offset, or a name of the local zone. */
bool calendar_parse(const char *text, struct calendar_time *time);

/* The latest Unix time up to `limit_ns` at which clocks showed that time, or the earliest after it.
 * 0 if there is none, as when summer time skips it. */
uint64_t calendar_latest(const struct calendar_time *time, uint64_t limit_ns);
uint64_t calendar_next(const struct calendar_time *time, uint64_t limit_ns);

/* 15:10:30 in local time, with the digits that tell it from a time `step_ns` away. */
struct units_text calendar_time_of_day(uint64_t unix_ns, uint64_t step_ns);

/* In local time, by a format of strftime(). */
struct units_text calendar_format(uint64_t unix_ns, const char *format);

/* How far local time was east of UTC then. */
int64_t calendar_offset_ns(uint64_t unix_ns);

#endif
