/* Sums up a block, and reads and writes its label. */
#include "formats/ring/codec/summary.h"

#include <endian.h>
#include <string.h>

#include "base/units.h"
#include "formats/ring/freestanding/lane.h"
#include "formats/ring/read/waits.h"

struct label {
    uint32_t magic, frame_bytes;
    uint32_t checksum; /* of the block's size and ID, and of all that follows here */
    uint32_t flags, run, samples;
    uint64_t first_sample, zero_unix_ns, first_ns, last_ns;
};

_Static_assert(sizeof(struct label) == BLOCK_LABEL_BYTES, "a label has no padding");

struct summarizer {
    struct block_summary summary;
    uint64_t clock_hz, base_time;
    uint64_t wall_periods[MSHOT_MAX_EVENTS]; /* 0 for other events */
};

uint64_t clock_ticks_to_ns(uint64_t clock_hz, uint64_t ticks)
{
    if (!clock_hz)
        return ticks;
    if (NS_PER_SECOND % clock_hz == 0)
        return ticks * (NS_PER_SECOND / clock_hz);
    return (uint64_t)((unsigned __int128)ticks * NS_PER_SECOND / clock_hz);
}

static void cover(struct block_summary *summary, uint64_t first_ns, uint64_t last_ns)
{
    summary->first_ns =
        summary->flags & BLOCK_HAS_TIMES ? MIN_OF(summary->first_ns, first_ns) : first_ns;
    summary->last_ns = MAX_OF(summary->last_ns, last_ns);
    summary->flags |= BLOCK_HAS_TIMES;
}

/* Whatever is not known to end with its block is needed, so a new kind of record is never missed.
 */
static bool is_needed(enum mshot_record_type type, const uint64_t *numbers)
{
    switch (type) {
    case MSHOT_RECORD_RUN:
    case MSHOT_RECORD_TOTALS:
    case MSHOT_RECORD_EVENT:
    case MSHOT_RECORD_MODULE:
    case MSHOT_RECORD_THREAD:
    case MSHOT_RECORD_MARK:
    case MSHOT_RECORD_WAITS:
        return false;
    case MSHOT_RECORD_SYMBOL:
        return !numbers[MSHOT_SYMBOL_BASE];
    case MSHOT_RECORD_BALANCE:
        return numbers[MSHOT_BALANCE_PID];
    default:
        return true;
    }
}

static void take_record(struct summarizer *self, const struct content_record *record)
{
    struct block_summary *summary = &self->summary;
    struct record_fields fields;
    record_read_fields(record, &fields);
    const uint64_t *numbers = fields.numbers;
    summary->flags |= is_needed(record->type, numbers) ? BLOCK_IS_NEEDED : 0;
    if (record->type == MSHOT_RECORD_RUN) {
        summary->flags |= BLOCK_HAS_RUN;
        summary->run = (uint32_t)numbers[MSHOT_RUN_NUMBER];
        summary->zero_unix_ns = run_zero_unix_ns(numbers);
        self->clock_hz = numbers[MSHOT_RUN_CLOCK_HZ];
    } else if (record->type == MSHOT_RECORD_TOTALS) {
        summary->first_sample = MAX_OF(summary->first_sample, numbers[MSHOT_TOTALS_FIRST_SAMPLE]);
        self->base_time = self->base_time ? self->base_time : numbers[MSHOT_TOTALS_BASE_TIME];
    } else if (record->type == MSHOT_RECORD_EVENT) {
        self->wall_periods[numbers[MSHOT_EVENT_INDEX] % MSHOT_MAX_EVENTS] =
            numbers[MSHOT_EVENT_FLAGS] & MSHOT_EVENT_WALL_CLOCK ? numbers[MSHOT_EVENT_PERIOD] : 0;
    } else if (record->type >= MSHOT_RECORD_MARK && record->type <= MSHOT_RECORD_NOTE) {
        uint64_t time_ns = clock_ticks_to_ns(self->clock_hz, numbers[MSHOT_MOMENT_TIME]);
        cover(summary, time_ns, time_ns);
    }
}

struct block_summary block_summarize(const struct content *content)
{
    struct summarizer self = {.summary.samples = (uint32_t)content->samples.count};
    VEC_FOREACH(record, &content->records)
        take_record(&self, record);

    struct block_waits waits = {0};
    block_waits_read(&waits, content);
    uint64_t until_ns = clock_ticks_to_ns(self.clock_hz, waits.all.until);
    for (size_t i = 0; i < content->samples.count; i++) {
        const struct content_sample *sample = &content->samples.items[i];
        struct stored_wait wait = {i,
                                   clock_ticks_to_ns(self.clock_hz, self.base_time + sample->time),
                                   self.wall_periods[sample->event], 1};
        if (wait.period_ns)
            wait.periods = MAX_OF((sample->weight + wait.period_ns / 2) / wait.period_ns, 1);
        if (wait.period_ns && sample->flags & MSHOT_SAMPLE_GOES_ON)
            wait.periods = block_waits_periods(&waits, &wait, waits.all.ends, until_ns);
        cover(&self.summary, wait.time_ns, wait.time_ns + (wait.periods - 1) * wait.period_ns);
    }
    block_waits_deinit(&waits);
    return self.summary;
}

static uint32_t checksum_of(const struct label *label, const struct mshot_block_id *id,
                            size_t payload_bytes)
{
    uint32_t size = htole32((uint32_t)payload_bytes);
    uint32_t sum = mshot_checksum(MSHOT_CHECKSUM_START, &size, sizeof size);
    sum = mshot_checksum(sum, id, sizeof *id);
    return htole32(mshot_checksum(sum, (const char *)label + offsetof(struct label, flags),
                                  sizeof *label - offsetof(struct label, flags)));
}

void block_label_write(const struct block_summary *summary, const struct mshot_block_id *id,
                       size_t payload_bytes, uint8_t bytes[BLOCK_LABEL_BYTES])
{
    struct label label = {
        .magic = htole32(MSHOT_MAGIC_LABEL),
        .frame_bytes = htole32(sizeof label - offsetof(struct label, checksum)),
        .flags = htole32(summary->flags),
        .run = htole32(summary->run),
        .samples = htole32(summary->samples),
        .first_sample = htole64(summary->first_sample),
        .zero_unix_ns = htole64(summary->zero_unix_ns),
        .first_ns = htole64(summary->first_ns),
        .last_ns = htole64(summary->last_ns),
    };
    label.checksum = checksum_of(&label, id, payload_bytes);
    memcpy(bytes, &label, sizeof label);
}

bool block_label_read(const uint8_t bytes[BLOCK_LABEL_BYTES], const struct mshot_block_id *id,
                      size_t payload_bytes, struct block_summary *summary)
{
    struct label label;
    memcpy(&label, bytes, sizeof label);
    if (le32toh(label.magic) != MSHOT_MAGIC_LABEL ||
        label.checksum != checksum_of(&label, id, payload_bytes))
        return false;
    *summary = (struct block_summary){
        .flags = le32toh(label.flags),
        .run = le32toh(label.run),
        .samples = le32toh(label.samples),
        .first_sample = le64toh(label.first_sample),
        .zero_unix_ns = le64toh(label.zero_unix_ns),
        .first_ns = le64toh(label.first_ns),
        .last_ns = le64toh(label.last_ns),
    };
    return true;
}
