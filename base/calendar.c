/* Dates and times of day, as people write them. */
#include "base/calendar.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/macros.h"

enum {
    FIRST_YEAR = 1971,
    LAST_YEAR = 2200,
    SECONDS_PER_DAY = 24 * 60 * 60,
    /* A time of day recurs within two days, though summer time may skip it on one. */
    DAYS_AROUND = 2
};

static bool take_digits(const char **text, int least, int most, int *value)
{
    int count = 0;
    for (*value = 0; count < most && isdigit((unsigned char)(*text)[count]); count++)
        *value = *value * 10 + (*text)[count] - '0';
    *text += count;
    return count >= least;
}

static bool take(const char **text, const char *one_of)
{
    bool found = **text && strchr(one_of, **text);
    *text += found;
    return found;
}

static bool take_date(const char **text, struct calendar_time *time)
{
    take_digits(text, 4, 4, &time->year);
    bool dashes = take(text, "-");
    if (!take_digits(text, 2, 2, &time->month) || take(text, "-") != dashes ||
        !take_digits(text, 2, 2, &time->day))
        return false;
    /* timegm() carries a day that the month lacks into the next. */
    struct tm parts = {
        .tm_year = time->year - 1900, .tm_mon = time->month - 1, .tm_mday = time->day};
    timegm(&parts);
    return time->year >= FIRST_YEAR && time->year <= LAST_YEAR && parts.tm_mday == time->day &&
           parts.tm_mon == time->month - 1;
}

static bool take_clock(const char **text, struct calendar_time *time)
{
    if (!take_digits(text, 1, 2, &time->hour))
        return false;
    bool colons = take(text, ":");
    if ((!colons && !time->year) || !take_digits(text, 2, 2, &time->minute))
        return false;
    if (colons ? take(text, ":") : isdigit((unsigned char)**text)) {
        if (!take_digits(text, 2, 2, &time->second))
            return false;
        if (take(text, ".,"))
            for (uint64_t scale = NS_PER_SECOND; isdigit((unsigned char)**text); ++*text)
                time->fraction_ns += (scale /= 10) * (uint64_t)(**text - '0');
    }
    return time->hour < 24 && time->minute < 60 && time->second < 60;
}

static bool parse_zone(const char *text, struct calendar_time *time)
{
    take(&text, " ");
    time->has_offset =
        strcasecmp(text, "Z") == 0 || strcasecmp(text, "UTC") == 0 || strcasecmp(text, "GMT") == 0;
    if (time->has_offset || !*text)
        return true;
    int sign = *text == '-' ? -1 : 1, hours, minutes = 0;
    if (!take(&text, "+-")) {
        tzset();
        snprintf(time->zone, sizeof time->zone, "%s", text);
        return strcmp(text, tzname[0]) == 0 || strcmp(text, tzname[1]) == 0;
    }
    if (!take_digits(&text, 2, 2, &hours) ||
        ((take(&text, ":") || *text) && !take_digits(&text, 2, 2, &minutes)))
        return false;
    time->has_offset = true;
    time->offset_seconds = sign * (hours * 60L + minutes) * 60;
    return !*text && hours < 24 && minutes < 60;
}

bool calendar_parse(const char *text, struct calendar_time *time)
{
    *time = (struct calendar_time){0};
    if (strspn(text, "0123456789") >= 4) {
        if (!take_date(&text, time))
            return false;
        if (!*text)
            return true;
        if (!take(&text, "Tt _"))
            return false;
    }
    return take_clock(&text, time) && parse_zone(text, time);
}

/* The Unix time at which clocks on summer time, or not on it, showed the time on that day; or 0. */
static uint64_t occurrence(const struct calendar_time *time, struct tm day, int is_summer)
{
    day.tm_hour = time->hour;
    day.tm_min = time->minute;
    day.tm_sec = time->second;
    day.tm_isdst = is_summer;
    time_t seconds = time->has_offset ? timegm(&day) - time->offset_seconds : mktime(&day);
    if (seconds <= 0 || day.tm_hour != time->hour || day.tm_min != time->minute ||
        (time->zone[0] && strcmp(time->zone, day.tm_zone) != 0))
        return 0;
    return (uint64_t)seconds * NS_PER_SECOND + time->fraction_ns;
}

static uint64_t find(const struct calendar_time *time, uint64_t limit_ns, bool after)
{
    uint64_t best = 0;
    int around = time->year ? 0 : DAYS_AROUND;
    for (int days = -around; days <= around; days++) {
        struct tm day = {
            .tm_year = time->year - 1900, .tm_mon = time->month - 1, .tm_mday = time->day};
        if (!time->year)
            gmtime_r(&(time_t){(time_t)(limit_ns / NS_PER_SECOND) + (time_t)days * SECONDS_PER_DAY},
                     &day);
        for (int is_summer = 0; is_summer <= 1; is_summer++) {
            uint64_t found = occurrence(time, day, is_summer);
            if (found && (found > limit_ns) == after && (!best || (found < best) == after))
                best = found;
        }
    }
    return best;
}

uint64_t calendar_latest(const struct calendar_time *time, uint64_t limit_ns)
{
    return find(time, limit_ns, false);
}

uint64_t calendar_next(const struct calendar_time *time, uint64_t limit_ns)
{
    return find(time, limit_ns, true);
}

static struct tm local_parts(uint64_t unix_ns)
{
    struct tm parts = {0};
    localtime_r(&(time_t){(time_t)(unix_ns / NS_PER_SECOND)}, &parts);
    return parts;
}

__attribute__((format(strftime, 2, 0))) struct units_text calendar_format(uint64_t unix_ns,
                                                                          const char *format)
{
    struct units_text result;
    struct tm parts = local_parts(unix_ns);
    result.text[strftime(result.text, sizeof result.text, format, &parts)] = '\0';
    return result;
}

struct units_text calendar_time_of_day(uint64_t unix_ns, uint64_t step_ns)
{
    struct units_text result = calendar_format(unix_ns, step_ns % NS_PER_MINUTE ? "%T" : "%R");
    size_t length = strlen(result.text);
    uint64_t scale = NS_PER_SECOND;
    if (step_ns % scale)
        result.text[length++] = '.';
    while (step_ns % scale) {
        scale /= 10;
        result.text[length++] = (char)('0' + unix_ns / scale % 10);
    }
    result.text[length] = '\0';
    return result;
}

int64_t calendar_offset_ns(uint64_t unix_ns)
{
    return local_parts(unix_ns).tm_gmtoff * (int64_t)NS_PER_SECOND;
}
