/* Counts, sizes and times as people write and read them. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>
#include <sys/types.h>

#define NS_PER_MS     UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* Each returns false for other text, and for a value past 64 bits. */
bool units_parse_count(const char *text, uint64_t *count); /* 1000, 0x10 */
bool units_parse_size(const char *text, uint64_t *bytes);  /* 4096, 64K, 1.5MiB, 2G */
bool units_parse_duration(const char *text, uint64_t *ns); /* 500ms, 10s, 2m, 1h; 1.5 is seconds */

/* Returned by value, so that units_size(n).text can be an argument. */
struct units_text {
    char text[32];
};

struct units_text units_count(uint64_t count);  /* 1,234,567 */
struct units_text units_size(uint64_t bytes);   /* 12.3 KiB */
struct units_text units_duration(uint64_t ns);  /* 1.25 s */
struct units_text units_date(uint64_t unix_ns); /* 2026-03-01 15:10:00 CET, in local time */

/* 12.3%. A part that is neither nothing nor all never reads 0.0% or 100.0%. */
struct units_text units_share(uint64_t part, uint64_t whole);

/* CLOCK_MONOTONIC. May be called from a signal handler. */
uint64_t units_now_ns(void);
void units_sleep_until(uint64_t now_ns);

static inline uint64_t units_timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

/* CLOCK_REALTIME. */
uint64_t units_unix_ns(void);

/* CLOCK_BOOTTIME, on which the kernel dates the start of a process. */
uint64_t units_uptime_ns(void);

/* The CPU time of this thread. Work that is paced by it is not put off by a busy machine. */
uint64_t units_thread_cpu_ns(void);

/* The CPU time of all threads of a process, also those that have ended. False if it is gone. */
bool units_process_cpu_ns(pid_t pid, uint64_t *cpu_ns);

#endif
