/* Emits the records of a perf.data file as events. */
#include <string.h>

#include "base/hash.h"
#include "sampler/perf_data/source.h"

/* Bits of a record's `misc` that are newer than some systems' headers. */
enum {
    FORK_IS_MADE_UP = 1 << 13, /* for a process that was there before perf */
    MAPPING_HAS_BUILD_ID = 1 << 14,
    SAMPLES_WERE_FILTERED = 1 << 15,
};

enum {
    BUILD_ID_BYTES = 20
};

static struct error *emit_sample(struct saved_source *source, const struct perf_data_sample *parsed,
                                 size_t event, struct source_sample *sample)
{
    sample->event = source->event_numbers.items[event];
    if (sample->event == SAVED_EVENT_LEFT_OUT) {
        source->unreadable_samples++;
        return NULL;
    }
    source->samples++;
    return assembler_take(source->assembler,
                          &(struct source_event){.kind = SOURCE_SAMPLE,
                                                 .time_ns = parsed->time_ns,
                                                 .task = {.pid = parsed->pid, .tid = parsed->tid},
                                                 .sample = sample});
}

/* A group that its leader samples, {a,b}:S, gives a sample to each member that has counted since
 * the last. Where threads inherit a counter, each has its own count. */
static struct error *emit_counts(struct saved_source *source, struct perf_data_sample *parsed,
                                 struct source_sample *sample)
{
    for (uint64_t id, count; perf_data_take_count(parsed, &id, &count);) {
        const struct map_entry *event = map_find(&source->file.event_numbers, id);
        uint64_t key = hash_u64(id) ^ (parsed->event->inherits ? (uint32_t)parsed->tid : 0);
        struct map_entry *last = map_insert(&source->counts, key);
        sample->weight = count - MIN_OF(last->value, count);
        last->value = count;
        source->unreadable_samples += !event;
        if (event && sample->weight)
            TRY(emit_sample(source, parsed, event->value, sample));
    }
    return NULL;
}

static struct error *take_sample(struct saved_source *source, const struct perf_data_record *record)
{
    struct perf_data_sample parsed;
    if (!perf_data_parse_sample(&source->file, record, &parsed)) {
        source->unreadable_samples++;
        return NULL;
    }
    struct source_sample sample = {.cpu = parsed.cpu,
                                   .weight = parsed.period,
                                   .pc = parsed.ip,
                                   .data_address = parsed.data_address,
                                   .stack = saved_stacks_take(&source->stacks, &parsed)};
    /* The assembler knows a precise PC in the kernel by its top bit, which 32 bits do not have. */
    if (parsed.mode == PERF_RECORD_MISC_KERNEL && parsed.ip <= INT64_MAX)
        sample.pc = 0;
    source->kernel_samples += sample.stack.kernel_depth > 0;
    source->guest_samples += parsed.mode > PERF_RECORD_MISC_USER;
    if (parsed.event->sample_type & PERF_SAMPLE_READ && parsed.event->read_format & PERF_FORMAT_ID)
        return emit_counts(source, &parsed, &sample);
    return emit_sample(source, &parsed, (size_t)(parsed.event - source->file.events.items),
                       &sample);
}

bool saved_source_parse_mapping(struct saved_source *source, const struct perf_data_record *record,
                                struct mapping_report *report, struct build_id *id)
{
    struct cursor body = record->body;
    cursor_skip(&body, 2 * sizeof(uint32_t));
    *report = (struct mapping_report){.executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA)};
    report->start = cursor_number(&body, 8);
    report->end = report->start + cursor_number(&body, 8);
    report->offset = cursor_number(&body, 8);
    *id = (struct build_id){0};
    if (record->type == PERF_RECORD_MMAP2) {
        struct cursor identity = cursor_take(&body, 4 + BUILD_ID_BYTES);
        cursor_skip(&body, 2 * sizeof(uint32_t));
        if (record->misc & MAPPING_HAS_BUILD_ID && !body.failed) {
            id->size = MIN_OF(*identity.at, BUILD_ID_BYTES);
            memcpy(id->bytes, identity.at + 4, id->size);
        } else {
            cursor_skip(&identity, 2 * sizeof(uint32_t));
            report->inode = cursor_number(&identity, 8);
            report->generation = cursor_number(&identity, 8);
        }
    }
    report->path = cursor_string(&body);
    bool is_kernel = strncmp(report->path, KERNEL_MAPPING_NAME, strlen(KERNEL_MAPPING_NAME)) == 0;
    const struct build_id *noted =
        perf_data_build_id(&source->file, is_kernel ? KERNEL_MAPPING_NAME : report->path);
    if (noted && !id->size)
        *id = *noted;
    report->build_id = id->size ? id : NULL;
    report->device = saved_target_identify(report);
    return !body.failed;
}

static struct error *take_mapping(struct saved_source *source,
                                  const struct perf_data_record *record, struct source_event event)
{
    struct mapping_report report;
    struct build_id id;
    if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
        !saved_source_parse_mapping(source, record, &report, &id))
        return NULL;
    event.kind = SOURCE_MAP;
    event.mapping = &report;
    return assembler_take(source->assembler, &event);
}

static struct error *take_task(struct saved_source *source, const struct perf_data_record *record,
                               uint64_t time_ns)
{
    struct cursor body = record->body;
    struct source_task parent = {0};
    struct source_event event = {.kind =
                                     record->type == PERF_RECORD_FORK ? SOURCE_FORK : SOURCE_EXIT,
                                 .time_ns = time_ns,
                                 .parent = &parent};
    event.task.pid = (pid_t)cursor_number(&body, 4);
    parent.pid = (pid_t)cursor_number(&body, 4);
    event.task.tid = (pid_t)cursor_number(&body, 4);
    parent.tid = (pid_t)cursor_number(&body, 4);
    bool is_thread = event.task.pid != event.task.tid;
    if (is_thread && parent.pid != event.task.pid)
        parent.pid = parent.tid = event.task.pid;
    if (body.failed || (event.kind == SOURCE_FORK && !is_thread && record->misc & FORK_IS_MADE_UP))
        return NULL;
    return assembler_take(source->assembler, &event);
}

struct error *saved_source_take(struct saved_source *source, const struct perf_data_record *record,
                                uint64_t time_ns)
{
    /* Most records begin with these two, or with an ID or a count in their place. */
    struct cursor body = record->body, words = record->body;
    struct source_event event = {.time_ns = time_ns};
    event.task.pid = (pid_t)cursor_number(&body, 4);
    event.task.tid = (pid_t)cursor_number(&body, 4);
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return take_sample(source, record);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return take_mapping(source, record, event);
    case PERF_RECORD_COMM:
        event.kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? SOURCE_EXEC : SOURCE_RENAME;
        event.text = cursor_string(&body);
        return body.failed ? NULL : assembler_take(source->assembler, &event);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return take_task(source, record, time_ns);
    case PERF_RECORD_LOST:
        source->lost_in_buffers += cursor_number(&body, 8);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        if (!(record->misc & SAMPLES_WERE_FILTERED))
            source->lost_by_events += cursor_number(&words, 8);
        break;
    case PERF_RECORD_THROTTLE:
        source->throttles++;
        break;
    default:
        break;
    }
    return NULL;
}
