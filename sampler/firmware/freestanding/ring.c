/* Takes over the ring at boot, and begins its blocks. */
#include "sampler/firmware/freestanding/ring.h"

#include "formats/dump/freestanding/device.h"
#include "sampler/firmware/freestanding/walk.h"

_Static_assert(sizeof(struct mshot_ring) == MSHOT_RING_BYTES && MSHOT_RING_BYTES % 16 == 0,
               "MSHOT_RING_BYTES must be a multiple of 16, and MSHOT_CRASH_BYTES of 4");
_Static_assert(MSHOT_LANES > MSHOT_SPARE_LANES, "MSHOT_LANES is too small");

struct mshot_ring mshot_ring __attribute__((section(MSHOT_RING_SECTION), aligned(16)));
struct mshot_run mshot_run;

/* The linker script places it. */
extern const struct {
    uint32_t name_bytes, id_bytes, type;
    char name[4];
    uint8_t id[];
} mshot_build_id_note;

enum {
    /* Otherwise only the crash has the version and the ID. */
    LANES_HAVE_IDENTITY = MSHOT_LANE_BYTES >
                          MSHOT_LEAST_LANE_BYTES + 2 * (2 + MSHOT_IDENTITY_TEXT_BYTES),
};

static const char reasons[][9] = {
    [MSHOT_RESET_UNKNOWN] = "unknown",   [MSHOT_RESET_POWER_ON] = "power-on",
    [MSHOT_RESET_PIN] = "pin",           [MSHOT_RESET_SOFTWARE] = "software",
    [MSHOT_RESET_BROWNOUT] = "brownout", [MSHOT_RESET_WATCHDOG] = "watchdog",
    [MSHOT_RESET_LOCKUP] = "lockup",
};

/* The ID comes from the build ID. Another build may lay the ring out differently, so it must not
 * take over this one's contents. */
static uint32_t ring_id(void)
{
    return mshot_checksum(MSHOT_CHECKSUM_START, mshot_build_id_note.id,
                          mshot_build_id_note.id_bytes);
}

static bool ring_is_ours(void)
{
    return mshot_ring_header_is_valid(&mshot_ring.header) &&
           mshot_ring.header.ring_id == mshot_le32(ring_id());
}

void mshot_count_overwritten(void)
{
    /* Each term of the sum has one writer. If one of those interrupts this, the sum is taken again.
     */
    volatile uint32_t *count = &mshot_ring.header.overwritten_blocks;
    for (;;) {
        uint32_t sum = mshot_ring.progress.evicted + mshot_ring.progress.cleared_crashes;
        for (unsigned cpu = 0; cpu < MSHOT_CPUS; cpu++)
            sum += mshot_ring.progress.cpus[cpu].dropped;
        if (*count == mshot_le32(sum))
            return;
        *count = mshot_le32(sum);
    }
}

size_t mshot_text_bytes(const char *text, size_t limit)
{
    size_t readable = text ? mshot_readable_bytes((uintptr_t)text) : 0, size = 0;
    while (size < limit && size < readable && text[size])
        size++;
    return size;
}

void mshot_put_text(struct mshot_lane *lane, unsigned field, const char *text, size_t limit)
{
    mshot_lane_put_bytes(lane, field, text, mshot_text_bytes(text, limit));
}

void mshot_put_task(struct mshot_lane *lane, unsigned key, const char *name)
{
    mshot_lane_put_byte(lane, MSHOT_RECORD_THREAD);
    mshot_lane_put_number(lane, MSHOT_THREAD_KEY, key);
    if (name && mshot_readable_bytes((uintptr_t)name))
        mshot_put_text(lane, MSHOT_THREAD_NAME, name, MSHOT_TASK_NAME_BYTES);
    else
        mshot_lane_put_text(lane, MSHOT_THREAD_NAME, name ? "[unreadable]" : "main");
    mshot_lane_end_record(lane);
}

static void put_preamble(struct mshot_cpu *cpu, uint32_t first_sample)
{
    struct mshot_lane *lane = &cpu->lane;
    mshot_lane_put_byte(lane, MSHOT_RECORD_RUN);
    mshot_lane_put_number(lane, MSHOT_RUN_NUMBER, mshot_ring.progress.run);
    mshot_lane_put_number(lane, MSHOT_RUN_ROUTE, MSHOT_ROUTE_FIRMWARE);
    mshot_lane_put_number(lane, MSHOT_RUN_CLOCK_HZ, MSHOT_CLOCK_HZ);
    mshot_lane_put_number(lane, MSHOT_RUN_MACHINE, MSHOT_PORT_MACHINE);
    mshot_lane_put_text(lane, MSHOT_RUN_RESET_REASON, mshot_run.reset_reason);
    mshot_lane_put_number(lane, MSHOT_RUN_WORD_BYTES, sizeof(uintptr_t));
    /* Once in each turn through the lanes is enough for every dump to have them. */
    if (lane->header == &mshot_ring.crash.header ||
        (LANES_HAVE_IDENTITY && mshot_le32(lane->header->id.sequence) % MSHOT_LANES == 0)) {
        mshot_put_text(lane, MSHOT_RUN_FIRMWARE_VERSION, mshot_firmware_version,
                       MSHOT_IDENTITY_TEXT_BYTES);
        mshot_put_text(lane, MSHOT_RUN_DEVICE_ID, mshot_device_id, MSHOT_IDENTITY_TEXT_BYTES);
    }
    mshot_lane_end_record(lane);

    mshot_lane_put_byte(lane, MSHOT_RECORD_TOTALS);
    mshot_lane_put_number(lane, MSHOT_TOTALS_FIRST_SAMPLE, first_sample);
    mshot_lane_put_number(lane, MSHOT_TOTALS_OVERWRITTEN_BLOCKS,
                          mshot_le32(mshot_ring.header.overwritten_blocks));
    mshot_lane_put_number(lane, MSHOT_TOTALS_THROTTLED, cpu->throttled);
    mshot_lane_put_number(lane, MSHOT_TOTALS_BASE_TIME, cpu->time);
    mshot_lane_end_record(lane);

    mshot_lane_put_byte(lane, MSHOT_RECORD_EVENT);
    mshot_lane_put_text(lane, MSHOT_EVENT_NAME, MSHOT_EVENT);
    mshot_lane_put_number(lane, MSHOT_EVENT_PERIOD, MSHOT_PERIOD);
    mshot_lane_put_number(lane, MSHOT_EVENT_FLAGS, MSHOT_EVENT_TRAIT);
    mshot_lane_end_record(lane);

    mshot_lane_put_byte(lane, MSHOT_RECORD_MODULE);
    mshot_lane_put_bytes(lane, MSHOT_MODULE_BUILD_ID, mshot_build_id_note.id,
                         mshot_build_id_note.id_bytes);
    mshot_lane_end_record(lane);
}

/* The indices have survived a reset and may be damaged, so each is taken modulo the lanes. */
static unsigned next_lane(volatile struct mshot_cpu_progress *progress)
{
    unsigned lane = (progress->lane + 1u) % MSHOT_LANES;
    if (!mshot_has_crash()) {
        progress->lane_at_crash = (uint16_t)lane;
        return lane;
    }
    unsigned first_spare = (progress->lane_at_crash + 1u) % MSHOT_LANES;
    bool is_spare = (lane + MSHOT_LANES - first_spare) % MSHOT_LANES < MSHOT_SPARE_LANES;
    return is_spare ? lane : first_spare;
}

void mshot_open_next_lane(unsigned cpu_number)
{
    struct mshot_cpu *cpu = &mshot_run.cpus[cpu_number];
    volatile struct mshot_cpu_progress *progress = &mshot_ring.progress.cpus[cpu_number];
    unsigned index = next_lane(progress);
    struct mshot_lane_header *header = &mshot_ring.lanes[cpu_number][index].header;
    if (header->commit && mshot_le32(header->id.sequence) >= progress->first_unsealed) {
        progress->dropped++;
        mshot_count_overwritten();
    }

    uint32_t sequence = progress->next_sequence;
    mshot_lane_open(&cpu->lane, header, MSHOT_LANE_BYTES, mshot_le32(mshot_ring.header.ring_id),
                    (uint16_t)cpu_number, sequence);
    put_preamble(cpu, cpu->samples);
    mshot_lane_commit(&cpu->lane);
    /* These are stored last. If a reset comes before, the same lane is opened again with the same
     * sequence number. */
    progress->next_sequence = sequence + 1;
    progress->lane = (uint16_t)index;

    cpu->time_step = cpu->weight = cpu->flags = 0;
    cpu->key = cpu->depth = cpu->task_count = 0;
}

void mshot_open_crash_lane(struct mshot_cpu *writer)
{
    mshot_lane_open(&writer->lane, &mshot_ring.crash, MSHOT_CRASH_BYTES,
                    mshot_le32(mshot_ring.header.ring_id), MSHOT_CRASH_WRITER,
                    mshot_ring.progress.cleared_crashes);
    writer->throttled = 0; /* readers add up the writers' totals */
    put_preamble(writer, 0);
}

bool mshot_has_crash(void)
{
    return mshot_lane_committed_bytes(&mshot_ring.crash.header);
}

void mshot_clear_crash(void)
{
    if (!mshot_has_crash())
        return;
    mshot_ring.progress.cleared_crashes++;
    mshot_count_overwritten();
    mshot_store_word(&mshot_ring.crash.header.commit, 0);
}

/* The whole ring is erased: after a short loss of power, old blocks may be intact although the
 * header is not. */
static void erase_ring(void)
{
    for (size_t i = 0; i < (MSHOT_RING_BYTES - MSHOT_STACK_IN_RING_BYTES) / 4; i++)
        ((volatile uint32_t *)&mshot_ring)[i] = 0;
    mshot_ring_header_init(&mshot_ring.header, ring_id(), MSHOT_RING_BYTES);
}

/* Stores a crash for a run that a reset ended, with no handler to store one. */
static void keep_reset_as_crash(const char *reason)
{
    struct mshot_lane *lane = &mshot_run.cpus[0].lane;
    mshot_open_crash_lane(&mshot_run.cpus[0]);
    mshot_lane_put_byte(lane, MSHOT_RECORD_CRASH);
    mshot_lane_put_text(lane, MSHOT_MOMENT_TEXT, reason);
    mshot_lane_end_record(lane);
    mshot_lane_commit(lane);
    mshot_put_marks(lane);
}

void mshot_start(enum mshot_reset reason)
{
    if ((unsigned)reason > MSHOT_RESET_LOCKUP)
        reason = MSHOT_RESET_UNKNOWN;

    if (!ring_is_ours())
        erase_ring();
    else if (reason >= MSHOT_RESET_WATCHDOG && !mshot_has_crash())
        keep_reset_as_crash(reasons[reason]);

    mshot_clear_marks();
    mshot_ring.progress.run++;
    mshot_run.reset_reason = reasons[reason];
    for (unsigned cpu = 0; cpu < MSHOT_CPUS; cpu++)
        mshot_open_next_lane(cpu);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    mshot_resume();
}

void mshot_prepare_for_crash(void)
{
    mshot_pause();
    uintptr_t reason = (uintptr_t)mshot_run.reset_reason;
    if (mshot_run.crashing || reason - (uintptr_t)reasons >= sizeof reasons) {
        for (size_t i = 0; i < sizeof mshot_run; i++)
            ((volatile uint8_t *)&mshot_run)[i] = 0;
    }
    mshot_run.crashing = MSHOT_YES;
    if (!reason || !ring_is_ours())
        mshot_start(MSHOT_RESET_UNKNOWN);
}

void mshot_pause(void)
{
    mshot_run.sampling = 0;
}

void mshot_resume(void)
{
    mshot_run.sampling = mshot_run.reset_reason && !mshot_run.crashing ? MSHOT_YES : 0;
}
