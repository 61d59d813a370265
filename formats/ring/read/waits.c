/* Reads the records that prolong and end a block's waits. */
#include "formats/ring/read/waits.h"

void block_waits_read(struct block_waits *waits, const struct content *content)
{
    waits->all = (struct waits_progress){0};
    waits->periods.count = 0;
    map_clear(&waits->ends);
    VEC_FOREACH(record, &content->records) {
        struct record_fields fields;
        if (record->type != MSHOT_RECORD_WAITS)
            continue;
        record_read_fields(record, &fields);
        waits->all.until = MAX_OF(waits->all.until, fields.numbers[MSHOT_WAITS_UNTIL]);
        if (!fields.numbers[MSHOT_WAITS_PERIODS])
            continue;
        map_insert(&waits->ends, fields.numbers[MSHOT_WAITS_SAMPLE])->value = waits->all.ends++;
        VEC_PUSH(&waits->periods, fields.numbers[MSHOT_WAITS_PERIODS]);
    }
}

void block_waits_deinit(struct block_waits *waits)
{
    map_deinit(&waits->ends);
    VEC_FREE(&waits->periods);
}

uint64_t block_waits_periods(const struct block_waits *waits, const struct stored_wait *wait,
                             size_t ends, uint64_t until_ns)
{
    const struct map_entry *end = map_find(&waits->ends, wait->index);
    if (end && end->value < ends)
        return waits->periods.items[end->value];
    if (until_ns < wait->time_ns)
        return wait->periods;
    return MAX_OF(wait->periods, (until_ns - wait->time_ns) / wait->period_ns + 1);
}
