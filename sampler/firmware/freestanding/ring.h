/* The ring's layout in RAM, and the state that lasts for one run.
 *
 * Each CPU's interrupt rotates through lanes of its own, whether or not they were compressed, for
 * in a hang the newest samples are the evidence. mshot_idle() copies full lanes into the sealed
 * area and never writes to a lane, so the two need no lock. While a crash is kept, nothing is
 * sealed and only the spare lanes are reused, which keeps the samples that led to it. */
#ifndef SAMPLER_FIRMWARE_RING_H
#define SAMPLER_FIRMWARE_RING_H

#include "formats/ring/freestanding/lane.h"
#include "sampler/firmware/freestanding/port.h"

/* A reset may come between any two stores, so no word here depends on another being up to date. */
struct mshot_progress {
    uint32_t run;
    uint32_t cleared_crashes;
    uint32_t sealed_head; /* where the next sealed block goes */
    uint32_t evicted;     /* sealed blocks that were overwritten */
    struct mshot_cpu_progress {
        uint32_t next_sequence;
        uint32_t first_unsealed; /* a sequence number */
        uint32_t dropped;        /* lanes that were reused unsealed */
        uint16_t lane, lane_at_crash;
    } cpus[MSHOT_CPUS];
#if MSHOT_MARKS
    /* They are here so that they outlast a watchdog's reset. */
    struct mshot_marks {
        uint32_t count;
        struct mshot_mark {
            const char *label; /* NULL while the others are being written */
            uint32_t number;
            uint64_t time;
        } latest[MSHOT_MARKS];
    } marks[MSHOT_CPUS];
#endif
};

enum {
    MSHOT_SPARE_LANES = MSHOT_RING_IS_SMALL ? 1 : 2,
    MSHOT_CRASH_WRITER = MSHOT_CPUS,
    MSHOT_STACK_IN_RING_BYTES = MSHOT_RING_IS_SMALL ? 0 : MSHOT_FAULT_STACK_BYTES,
    MSHOT_HEADER_BYTES = (sizeof(struct mshot_ring_header) + _Alignof(struct mshot_progress) - 1) &
                         -_Alignof(struct mshot_progress),
    MSHOT_SAMPLE_BYTES = MSHOT_RING_BYTES - MSHOT_HEADER_BYTES - sizeof(struct mshot_progress) -
                         MSHOT_CRASH_BYTES - MSHOT_STACK_IN_RING_BYTES,
    MSHOT_SHARE_BYTES = MSHOT_SAMPLE_BYTES / (MSHOT_CPUS * MSHOT_LANES * (MSHOT_COMPRESS ? 4 : 1)),
    MSHOT_LANE_BYTES = (MSHOT_COMPRESS && MSHOT_SHARE_BYTES > 8192 ? 8192 : MSHOT_SHARE_BYTES) & ~3,
    MSHOT_SEALED_BYTES = MSHOT_SAMPLE_BYTES - MSHOT_CPUS * MSHOT_LANES * MSHOT_LANE_BYTES,
    MSHOT_TASK_NAME_BYTES = 24,

    /* The most that each takes in a lane. */
    MSHOT_FRAME_BYTES = (sizeof(uintptr_t) * 8 + 6) / 7,
    MSHOT_ROW_BYTES_BESIDES_FRAMES = 16,
    MSHOT_PREAMBLE_BYTES = 100 + sizeof MSHOT_EVENT,
    MSHOT_TASK_BYTES = 6 + MSHOT_TASK_NAME_BYTES,
    MSHOT_IDENTITY_TEXT_BYTES = 32,
    MSHOT_LEAST_LANE_BYTES = sizeof(struct mshot_lane_header) + MSHOT_PREAMBLE_BYTES +
                             MSHOT_TASK_BYTES + MSHOT_ROW_BYTES_BESIDES_FRAMES +
                             MSHOT_MAX_DEPTH_KEPT * MSHOT_FRAME_BYTES,
};

union mshot_lane_memory {
    struct mshot_lane_header header;
    uint8_t bytes[MSHOT_LANE_BYTES];
};

struct mshot_ring {
    struct mshot_ring_header header;
    volatile struct mshot_progress progress;
    union {
        struct mshot_lane_header header;
        uint8_t bytes[MSHOT_CRASH_BYTES];
    } crash;
    union mshot_lane_memory lanes[MSHOT_CPUS][MSHOT_LANES];
    /* The sealed blocks, and then the fault stack. If that overflows, it ruins only sealed blocks.
     */
    uint8_t rest[MSHOT_SEALED_BYTES + MSHOT_STACK_IN_RING_BYTES];
};

/* One CPU's open lane, and the row that it wrote last. */
struct mshot_cpu {
    struct mshot_lane lane;
    uint32_t samples, throttled, ticks;
    uint64_t time;
    uint32_t time_step, weight;
    const char *task;
    uint32_t task_tag, flags;
    uint8_t key, depth, task_count;
    uint8_t name_words; /* that hold the name of `task` */
    bool saves_room;    /* in a crash whose tasks did not fit at the first try */
    uint32_t
        tasks[MSHOT_TASKS]; /* the tags of those that the lane defines; a key is an index + 1 */
    uintptr_t frames[MSHOT_MAX_DEPTH_KEPT]; /* outermost first */
};

/* The value for true in flags that a stray write must not set by chance: a main stack that
 * overflows runs down through .bss. The pattern fits in one Thumb-2 instruction. */
#define MSHOT_YES 0x9d009d00u

struct mshot_run {
    struct mshot_cpu cpus[MSHOT_CPUS];
    const char *reset_reason;             /* NULL until the run has started */
    struct mshot_cpu *crash_writer;       /* while a crash is being stored */
    volatile uint32_t crashing, sampling; /* MSHOT_YES or 0 */
};

extern struct mshot_ring mshot_ring;
extern struct mshot_run mshot_run;

static inline unsigned mshot_cpu_number(void)
{
    return MSHOT_CURRENT_CPU() % MSHOT_CPUS;
}

/* Ends sampling for good, and leaves the ring and the run fit for storing a crash, even if the run
 * has not started or either was overwritten. */
void mshot_prepare_for_crash(void);

/* Each begins a block, with the records that make it stand alone. The first moves a CPU on to its
 * next lane and commits them; the second leaves that to the caller. */
void mshot_open_next_lane(unsigned cpu_number);
void mshot_open_crash_lane(struct mshot_cpu *writer);

/* Stores a crash with its marks and tasks. It uses the writer's time, lane and frames. */
void mshot_put_crash(struct mshot_cpu *writer, const struct mshot_fault *fault);

#if MSHOT_MARKS
/* The first commits as many as fit. */
void mshot_put_marks(struct mshot_lane *lane);
void mshot_clear_marks(void);
#else
#define mshot_put_marks(lane) ((void)0)
#define mshot_clear_marks()   ((void)0)
#endif

void mshot_put_task(struct mshot_lane *lane, unsigned key, const char *name);

/* A text, which may be NULL, is taken as far as it can be read, and up to `limit` bytes. */
size_t mshot_text_bytes(const char *text, size_t limit);
void mshot_put_text(struct mshot_lane *lane, unsigned field, const char *text, size_t limit);

/* Brings the header's count of overwritten blocks up to date. */
void mshot_count_overwritten(void);

#endif
