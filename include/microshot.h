/* libmicroshot: a program records its own profile. Link with -lmicroshot; see docs/library.md.
 *
 * A function that returns int gives 0, or an errno negated; mshot_last_error() then has the words.
 * Any thread may call any of them. None changes errno, prints or exits. */
#ifndef MICROSHOT_H
#define MICROSHOT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MSHOT_API __attribute__((visibility("default")))

/* Values of mshot_options.flags. */
#define MSHOT_START_PAUSED     0x1u /* take no sample before mshot_resume() */
#define MSHOT_NO_CRASH_CAPTURE 0x2u /* record no crash */
#define MSHOT_TIMERS_ONLY      0x4u /* never call perf_event_open; the event is cpu-clock */

/* Zero means the default in every member but `size`. Members are only ever added at the end. */
struct mshot_options {
    size_t size;           /* sizeof(struct mshot_options) */
    const char *path;      /* "profile.mshot"; %p becomes the process ID, and %% a percent sign */
    const char *event;     /* as `record -e` has it; cycles, or cpu-clock where there is no PMU */
    uint64_t frequency_hz; /* samples for each second of CPU time; 999 */
    uint64_t period;       /* or one sample every so many events */
    uint64_t ring_bytes;   /* the file grows to this, then the oldest samples go; 256 MiB */
    uint64_t flags;
};

/* Begins to sample every thread, present and future. `options` may be NULL, and nothing of it is
 * kept. Fails with -EALREADY if the process is being recorded, by whatever means. */
MSHOT_API int mshot_start(const struct mshot_options *options);

/* Ends what mshot_start() or MICROSHOT_OUT began, and closes the file; so does the program's exit.
 * Reports a write that failed meanwhile. Fails with -ESRCH if there is nothing to stop. */
MSHOT_API int mshot_stop(void);

/* For the whole process; they do not nest. These and mshot_mark() may be called from a signal
 * handler, and do nothing while there is no recording. */
MSHOT_API void mshot_pause(void);
MSHOT_API void mshot_resume(void);

/* Labels this moment, also while paused. A label is cut to 1,024 bytes. */
MSHOT_API void mshot_mark(const char *label);

/* Writes what the ring holds now to a file of its own, and goes on recording. %p works as above. */
MSHOT_API int mshot_snapshot(const char *path);

/* Why this thread's last call failed, or "". Valid until its next call that fails. */
MSHOT_API const char *mshot_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
