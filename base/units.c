/* Counts, sizes and times as people write and read them. */
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/macros.h"

struct unit {
    const char *name;
    uint64_t scale;
};

bool units_parse_count(const char *text, uint64_t *count)
{
    if (!isdigit((unsigned char)*text))
        return false;
    char *end;
    errno = 0;
    *count = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return !errno && !*end;
}

/* Reads digits by hand: strtod follows the locale of the program that the library is in. */
static bool parse_scaled(const char *text, const struct unit *units, size_t count, uint64_t *value)
{
    unsigned __int128 digits = 0, divisor = 1;
    bool any = false, fraction = false;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !fraction); text++) {
        if (*text == '.') {
            fraction = true;
            continue;
        }
        digits = digits * 10 + (unsigned)(*text - '0');
        divisor *= fraction ? 10 : 1;
        any = true;
        if (digits > UINT64_MAX || divisor > UINT64_MAX)
            return false;
    }
    text += *text == ' ';
    for (size_t i = 0; any && i < count; i++) {
        if (strcasecmp(text, units[i].name) == 0) {
            unsigned __int128 scaled = digits * units[i].scale / divisor;
            *value = (uint64_t)scaled;
            return scaled <= UINT64_MAX;
        }
    }
    return false;
}

bool units_parse_size(const char *text, uint64_t *bytes)
{
    enum {
        K = 1 << 10,
        M = 1 << 20,
        G = 1 << 30
    };
    static const struct unit units[] = {{"", 1},    {"B", 1},  {"K", K},  {"KB", K},
                                        {"KiB", K}, {"M", M},  {"MB", M}, {"MiB", M},
                                        {"G", G},   {"GB", G}, {"GiB", G}};
    return parse_scaled(text, units, COUNT_OF(units), bytes);
}

bool units_parse_duration(const char *text, uint64_t *ns)
{
    static const struct unit units[] = {{"ns", 1},
                                        {"us", 1000},
                                        {"ms", NS_PER_MS},
                                        {"", NS_PER_SECOND},
                                        {"s", NS_PER_SECOND},
                                        {"m", 60 * NS_PER_SECOND},
                                        {"min", 60 * NS_PER_SECOND},
                                        {"h", 3600 * NS_PER_SECOND},
                                        {"d", 86400 * NS_PER_SECOND}};
    return parse_scaled(text, units, COUNT_OF(units), ns);
}

struct units_text units_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct units_text result = {{0}};
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            result.text[to++] = ',';
        result.text[to++] = digits[from];
    }
    return result;
}

/* Three significant digits in the largest unit that fits. `units` ascend from a scale of 1. */
static struct units_text format_scaled(uint64_t value, const struct unit *units, size_t count)
{
    size_t i = count - 1;
    while (i && value < units[i].scale)
        i--;
    double scaled = (double)value / (double)units[i].scale;
    int decimals = !i || scaled >= 100 ? 0 : scaled >= 10 ? 1 : 2;
    struct units_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, scaled, units[i].name);
    return result;
}

struct units_text units_size(uint64_t bytes)
{
    static const struct unit units[] = {
        {"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}};
    return format_scaled(bytes, units, COUNT_OF(units));
}

struct units_text units_duration(uint64_t ns)
{
    static const struct unit units[] = {
        {"ns", 1}, {"us", 1000}, {"ms", NS_PER_MS}, {"s", NS_PER_SECOND}};
    return format_scaled(ns, units, COUNT_OF(units));
}

struct units_text units_share(uint64_t part, uint64_t whole)
{
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;
    if (part && percent < 0.05)
        return (struct units_text){"<0.1%"};
    if (part < whole && percent >= 99.95)
        return (struct units_text){">99.9%"};
    struct units_text result;
    snprintf(result.text, sizeof result.text, "%.1f%%", percent);
    return result;
}

static uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

struct units_text units_date(uint64_t unix_ns)
{
    struct units_text result = {{0}};
    struct tm parts;
    time_t seconds = (time_t)(unix_ns / NS_PER_SECOND);
    if (localtime_r(&seconds, &parts) &&
        !strftime(result.text, sizeof result.text, "%F %T %Z", &parts))
        strftime(result.text, sizeof result.text, "%F %T %z", &parts);
    return result;
}

uint64_t units_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t units_unix_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t units_uptime_ns(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

uint64_t units_thread_cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

bool units_process_cpu_ns(pid_t pid, uint64_t *cpu_ns)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return false;
    *cpu_ns = timespec_ns(used);
    return true;
}

void units_sleep_until(uint64_t now_ns)
{
    struct timespec until = {(time_t)(now_ns / NS_PER_SECOND), (long)(now_ns % NS_PER_SECOND)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}
