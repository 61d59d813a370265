/* Takes apart a sample of a perf.data file. */
#include "formats/perf_data/sample.h"

/* Newer than some systems' headers. */
#define BRANCHES_HAVE_INDEX  (1u << 17)
#define BRANCHES_HAVE_COUNTS (1u << 19)

static uint64_t words_for(uint64_t fields)
{
    return (uint64_t)__builtin_popcountll(fields);
}

static uint64_t word_if(struct cursor *cursor, uint64_t is_there)
{
    return is_there ? cursor_number(cursor, 8) : 0;
}

static struct cursor take_words(struct cursor *cursor, uint64_t count, uint64_t words_each)
{
    return cursor_take(cursor, count > UINT16_MAX ? UINT64_MAX : count * words_each * 8);
}

static uint64_t word_at(struct cursor body, uint64_t index)
{
    take_words(&body, index, 1);
    return cursor_number(&body, 8);
}

/* Counts from 1. */
static uint64_t word_from_end(struct cursor body, uint64_t index)
{
    return word_at(body, cursor_left(&body) / 8 - index);
}

/* perf sees to it that all events have their ID in one place. What it makes up itself has ID 0. */
static const struct perf_data_event *event_of(const struct perf_data *file,
                                              const struct perf_data_record *record)
{
    const struct perf_data_event *first = file->events.items;
    uint64_t type = first->sample_type, id = 0;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    if (file->events.count == 1 || (!is_sample && !first->has_trailers))
        return first;
    if (type & PERF_SAMPLE_IDENTIFIER)
        id = is_sample ? word_at(record->body, 0) : word_from_end(record->body, 1);
    else if (type & PERF_SAMPLE_ID && is_sample)
        id = word_at(record->body, words_for(type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                     PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)));
    else if (type & PERF_SAMPLE_ID)
        id = word_from_end(record->body,
                           1 + words_for(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
    const struct map_entry *known = map_find(&file->event_numbers, id);
    return known ? &first[known->value] : id ? NULL : first;
}

uint64_t perf_data_record_time(const struct perf_data *file, const struct perf_data_record *record)
{
    const struct perf_data_event *event = event_of(file, record);
    uint64_t type = event ? event->sample_type : 0;
    if (!(type & PERF_SAMPLE_TIME))
        return 0;
    if (record->type == PERF_RECORD_SAMPLE)
        return word_at(record->body, words_for(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
                                                       PERF_SAMPLE_TID)));
    uint64_t after =
        PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    return event->has_trailers ? word_from_end(record->body, 1 + words_for(type & after)) : 0;
}

static uint64_t words_of_times(uint64_t format)
{
    return words_for(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

/* A group has its times once, before its counts. A single counter has them after its count. */
static struct cursor take_counts(struct cursor *body, uint64_t format)
{
    uint64_t words = 1 + words_for(format & (PERF_FORMAT_ID | PERF_DATA_FORMAT_LOST));
    if (!(format & PERF_FORMAT_GROUP))
        return take_words(body, 1, words + words_of_times(format));
    uint64_t count = cursor_number(body, 8);
    take_words(body, words_of_times(format), 1);
    return take_words(body, count, words);
}

bool perf_data_take_count(struct perf_data_sample *sample, uint64_t *id, uint64_t *count)
{
    uint64_t format = sample->event->read_format;
    if (!cursor_has_more(&sample->counts))
        return false;
    *count = cursor_number(&sample->counts, 8);
    take_words(&sample->counts, format & PERF_FORMAT_GROUP ? 0 : words_of_times(format), 1);
    *id = word_if(&sample->counts, format & PERF_FORMAT_ID);
    word_if(&sample->counts, format & PERF_DATA_FORMAT_LOST);
    return true;
}

static struct cursor take_branches(struct cursor *body, uint64_t type)
{
    uint64_t count = cursor_number(body, 8);
    word_if(body, type & BRANCHES_HAVE_INDEX);
    struct cursor branches = take_words(body, count, 3);
    take_words(body, type & BRANCHES_HAVE_COUNTS ? count : 0, 1);
    return branches;
}

static void take_stack(struct cursor *body, struct perf_data_sample *sample)
{
    uint64_t reserved = cursor_number(body, 8);
    struct cursor room = cursor_take(body, reserved);
    uint64_t copied = word_if(body, reserved);
    sample->stack = cursor_take(&room, copied);
    sample->stack_was_cut = copied == reserved;
    body->failed |= room.failed;
}

bool perf_data_parse_sample(const struct perf_data *file, const struct perf_data_record *record,
                            struct perf_data_sample *sample)
{
    const struct perf_data_event *event = event_of(file, record);
    if (!event)
        return false;
    const struct cursor none = cursor_over(NULL, 0);
    *sample = (struct perf_data_sample){event,
                                        record->misc & PERF_RECORD_MISC_CPUMODE_MASK,
                                        .pid = -1,
                                        .tid = -1,
                                        .counts = none,
                                        .chain = none,
                                        .branches = none,
                                        .registers = none,
                                        .stack = none};
    struct cursor body = record->body;
    uint64_t type = event->sample_type;
    word_if(&body, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = word_if(&body, type & PERF_SAMPLE_IP);
    if (type & PERF_SAMPLE_TID) {
        sample->pid = (int32_t)cursor_number(&body, 4);
        sample->tid = (int32_t)cursor_number(&body, 4);
    }
    sample->time_ns = word_if(&body, type & PERF_SAMPLE_TIME);
    sample->data_address = word_if(&body, type & PERF_SAMPLE_ADDR);
    take_words(&body, words_for(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)), 1);
    if (type & PERF_SAMPLE_CPU) {
        sample->cpu = (uint32_t)cursor_number(&body, 4);
        cursor_skip(&body, 4);
    }
    sample->period = type & PERF_SAMPLE_PERIOD ? cursor_number(&body, 8) : event->period;
    if (type & PERF_SAMPLE_READ)
        sample->counts = take_counts(&body, event->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->chain = take_words(&body, cursor_number(&body, 8), 1);
    if (type & PERF_SAMPLE_RAW)
        cursor_skip(&body, cursor_number(&body, 4));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        sample->branches = take_branches(&body, event->branch_sample_type);
    sample->register_abi = word_if(&body, type & PERF_SAMPLE_REGS_USER);
    if (sample->register_abi)
        sample->registers = take_words(&body, words_for(event->user_registers), 1);
    if (type & PERF_SAMPLE_STACK_USER)
        take_stack(&body, sample);
    return !body.failed;
}
