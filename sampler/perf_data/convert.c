/* Makes a recording of a perf.data file: sets the assembler up, feeds it in time order, and says
 * what was left out. */
#include "sampler/perf_data/convert.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/perf_data/queue.h"
#include "formats/ring/reader.h"
#include "kernel-shim/linux/perf/registers.h"
#include "sampler/assembler/unwinder.h"
#include "sampler/perf_data/kernel.h"
#include "sampler/perf_data/source.h"

struct conversion {
    struct saved_source source;
    struct saved_target target;
    struct notifier *notifier;
    struct perf_data_queue queue;
    VEC(struct event_description) events;
    uint64_t sample_types; /* of all those events together */
    struct ring_writer *writer;
    struct unwinder *unwinder;
    char *kernel_symbols;
    int kernel_symbols_fd;
    bool awaits_mappings, has_sample, has_trace, has_totals, was_overfull;
};

static void conversion_deinit(struct conversion *conversion)
{
    struct saved_source *source = &conversion->source;
    if (source->assembler)
        assembler_discard(source->assembler);
    if (conversion->writer)
        ring_writer_abandon(conversion->writer);
    unwinder_free(conversion->unwinder);
    free(conversion->kernel_symbols);
    cleanup_close(&conversion->kernel_symbols_fd);
    VEC_FREE(&conversion->events);
    perf_data_queue_deinit(&conversion->queue);
    saved_target_deinit(&conversion->target);
    VEC_FREE(&source->event_numbers);
    saved_stacks_deinit(&source->stacks);
    map_deinit(&source->counts);
    perf_data_deinit(&source->file);
}

static struct event_description describe_event(const struct perf_data_event *event)
{
    bool is_time = event->type == PERF_TYPE_SOFTWARE && event->config <= PERF_COUNT_SW_TASK_CLOCK;
    bool varies = event->has_frequency || event->sample_type & PERF_SAMPLE_READ;
    return (struct event_description){
        .name = event->name,
        .period = varies ? 0 : event->period,
        .frequency_hz = event->has_frequency ? event->period : 0,
        .flags = (is_time ? MSHOT_EVENT_IS_TIME : 0) |
                 (event->excludes_user ? MSHOT_EVENT_NO_USER : 0) |
                 (event->excludes_kernel ? MSHOT_EVENT_NO_KERNEL : 0),
        .precision = event->precision,
    };
}

/* An event that is sampled twice, as in two groups, would count double under one name. */
static const char *distinct_name(struct perf_data *file, const struct perf_data_event *event)
{
    unsigned number = 1;
    for (const struct perf_data_event *other = file->events.items; other < event; other++)
        number += other->type == event->type && other->config == event->config &&
                  strcmp(other->name, event->name) == 0;
    AUTO_FREE char *numbered = alloc_format("%s#%u", event->name, number);
    return number == 1 ? event->name : arena_string(&file->texts, numbered);
}

/* perf adds a dummy event, which takes no samples, to hear of mappings. */
static struct error *list_events(struct conversion *conversion)
{
    struct saved_source *source = &conversion->source;
    VEC_FOREACH(event, &source->file.events) {
        bool is_dummy = event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY &&
                        source->file.events.count > 1;
        VEC_PUSH(&source->event_numbers,
                 is_dummy ? SAVED_EVENT_LEFT_OUT : (uint32_t)conversion->events.count);
        if (is_dummy)
            continue;
        VEC_PUSH(&conversion->events, describe_event(event));
        VEC_LAST(&conversion->events).name = distinct_name(&source->file, event);
        conversion->sample_types |= event->sample_type;
    }
    if (conversion->events.count <= MSHOT_MAX_EVENTS)
        return NULL;
    return error_hint(
        error_new("cannot read %s: it has %zu events, and the limit is %u", source->file.name,
                  conversion->events.count, MSHOT_MAX_EVENTS),
        "record fewer, or turn it into text: perf script -i FILE | microshot flame -");
}

/* The kernel's mapping is named for one of its symbols, whose address it has for an offset. */
static void find_kernel_symbols(struct conversion *conversion)
{
    VEC_FOREACH(queued, &conversion->queue.records) {
        const struct perf_data_record *record = &queued->record;
        struct mapping_report report;
        struct build_id id;
        if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
            !saved_source_parse_mapping(&conversion->source, record, &report, &id) ||
            !text_starts_with(report.path, KERNEL_MAPPING_NAME))
            continue;
        struct saved_kernel kernel = {report.build_id, conversion->target.is_this_machine,
                                      report.path + strlen(KERNEL_MAPPING_NAME), report.offset};
        conversion->target.target.kernel_symbols = conversion->kernel_symbols =
            saved_kernel_find_symbols(&kernel, &conversion->kernel_symbols_fd);
        return;
    }
}

/* Times count from the first sample, so this waits until that is in the sorted queue. The ring's
 * file is removed at once, so that nothing is left if we are interrupted. */
static struct error *open_assembler(struct conversion *conversion)
{
    const struct perf_data *file = &conversion->source.file;
    uint64_t zero_ns = 0;
    VEC_FOREACH(queued, &conversion->queue.records)
        if (!zero_ns && queued->record.type == PERF_RECORD_SAMPLE)
            zero_ns = queued->time_ns;
    if (conversion->target.finder)
        find_kernel_symbols(conversion);

    uint16_t machine = perf_data_machine(file);
    conversion->unwinder = unwinder_new(UNWINDER_RULES);
    if (machine)
        unwinder_set_machine(conversion->unwinder,
                             machine == EM_AARCH64 ? UNWIND_AARCH64 : UNWIND_X86_64);
    /* A file that perf did not finish does not say, and is most likely from here. */
    conversion->source.stacks.machine = file->architecture ? machine : perf_registers.machine;
    conversion->source.stacks.branch_records = file->branch_records;

    AUTO_FREE char *beside = alloc_format("%s/microshot", file_temporary_folder());
    AUTO_FREE char *path = file_temporary_name(beside);
    struct assembler_options options = {
        .ring = {.path = path,
                 .capacity = RING_MAX_CAPACITY,
                 .run = {.route = MSHOT_ROUTE_PERF,
                         .machine = machine,
                         .command = file->command,
                         .host = file->host ? file->host : "",
                         .kernel = file->kernel ? file->kernel : "",
                         .start_unix_ns = file->clock_ns ? file->unix_ns + zero_ns - file->clock_ns
                                                         : RUN_WITHOUT_DATE},
                 .events = conversion->events.items,
                 .event_count = conversion->events.count,
                 .is_disposable = true},
        .zero_ns = MAX_OF(zero_ns, 1),
        .data_addresses = conversion->sample_types & PERF_SAMPLE_ADDR,
        .cpu_numbers = conversion->sample_types & PERF_SAMPLE_CPU,
        .target = &conversion->target.target,
        .unwinder = conversion->unwinder,
        .notifier = conversion->notifier,
    };
    TRY(error_hint(ring_writer_open(&options.ring, &conversion->writer),
                   "reading perf.data needs a temporary file: set TMPDIR to a folder with room"));
    unlink(path);
    options.ring.path = NULL;
    options.writer = conversion->writer;
    return assembler_open(&options, &conversion->source.assembler);
}

static struct error *emit_first(struct conversion *conversion, size_t count)
{
    struct saved_source *source = &conversion->source;
    if (!source->assembler)
        TRY(open_assembler(conversion));
    const struct perf_data_queued *queued = conversion->queue.records.items;
    for (size_t i = 0; i < count; i++) {
        struct perf_data_record record =
            perf_data_queue_get(&conversion->queue, i, source->file.fd);
        TRY(saved_source_take(source, &record, queued[i].time_ns));
    }
    if (count)
        TRY(assembler_catch_up(source->assembler, queued[count - 1].time_ns));
    perf_data_queue_drop(&conversion->queue, count);
    return NULL;
}

/* With these options, perf lists the mappings that were there before it only when it ends. It does
 * so together with its list of threads. */
static bool may_list_mappings_last(const struct perf_data *file)
{
    return file->command &&
           (strstr(file->command, " --overwrite") || strstr(file->command, " --tail-synth"));
}

static struct error *take_record(struct conversion *conversion,
                                 const struct perf_data_record *record)
{
    struct perf_data_queue *queue = &conversion->queue;
    conversion->has_trace |= record->type == PERF_DATA_TRACE;
    conversion->has_totals |= record->type == PERF_DATA_STAT;
    conversion->has_sample |= record->type == PERF_RECORD_SAMPLE;
    conversion->awaits_mappings &= record->type != PERF_DATA_THREAD_MAP;
    if (record->type == PERF_DATA_ROUND_ENDS && conversion->has_sample &&
        !conversion->awaits_mappings)
        return emit_first(conversion, perf_data_queue_end_round(queue));
    if (record->type >= PERF_DATA_ATTRIBUTES)
        return NULL;
    perf_data_queue_add(queue, record, perf_data_record_time(&conversion->source.file, record));
    if (queue->bytes <= PERF_DATA_MAX_QUEUED_BYTES)
        return NULL;
    conversion->was_overfull = true;
    return emit_first(conversion, perf_data_queue_sort(queue) / 2);
}

static struct error *PRINTF_LIKE(3, 4)
    note_if(struct conversion *conversion, bool applies, const char *format, ...)
{
    if (!applies)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *named = alloc_format("%s: %s", conversion->source.file.name, text);
    return assembler_take(conversion->source.assembler,
                          &(struct source_event){.kind = SOURCE_NOTE, .text = named});
}

static struct error *note_what_is_left_out(struct conversion *conversion)
{
    const struct saved_source *source = &conversion->source;
    bool has_branches = false;
    VEC_FOREACH(event, &source->file.events)
        has_branches |= event->sample_type & PERF_SAMPLE_BRANCH_STACK && !branches_are_calls(event);
    TRY(note_if(
        conversion, conversion->has_trace || conversion->sample_types & PERF_SAMPLE_AUX,
        "its processor trace is left out\n"
        "  perf can make samples of it: perf inject --itrace=i100usg --strip -i FILE -o NEW"));
    TRY(note_if(conversion, has_branches,
                "its branch records are left out\n  perf report -b shows them"));
    TRY(note_if(conversion, conversion->has_totals,
                "the totals of perf stat are left out\n  perf stat report shows them"));
    TRY(note_if(conversion, source->stacks.met_foreign_copy,
                "its copies of stacks are left out: only those of x86 and arm64 are unwound\n"
                "  where it was recorded, run: perf script >FILE.txt"));
    TRY(note_if(conversion, source->guest_samples,
                "%s samples fell in a guest or a hypervisor, and have no names",
                units_count(source->guest_samples).text));
    TRY(note_if(
        conversion, source->kernel_samples && !conversion->kernel_symbols,
        "kernel functions have no names: %s",
        source->file.is_unfinished
            ? "only the missing end says which kernel ran\n"
              "  stop perf with Ctrl-C or SIGTERM, so that it can finish the file"
            : "neither /proc/kallsyms nor ~/.debug lists that kernel's\n"
              "  read it where it was recorded, as root; or unpack what perf archive makes there"));
    return note_if(conversion,
                   source->samples && !(conversion->sample_types & PERF_SAMPLE_CALLCHAIN),
                   "its samples have no callers\n  for stacks, record with perf record -g");
}

static struct error *tell_losses(struct conversion *conversion,
                                 const struct perf_data_records *records)
{
    const struct saved_source *source = &conversion->source;
    TRY(note_if(conversion, records->damage, "only its first %s were read: %s",
                units_size(records->offset).text, records->damage));
    TRY(note_if(conversion, source->file.is_unfinished,
                "its end is missing, and with it the build IDs: perf was killed or still runs, or "
                "the copy is cut"));
    TRY(note_if(conversion, source->unreadable_samples,
                "%s samples are damaged or of no known event, and count as lost",
                units_count(source->unreadable_samples).text));
    TRY(note_if(conversion, conversion->was_overfull,
                "over %s of it had to be sorted at once, so some samples may have wrong names",
                units_size(PERF_DATA_MAX_QUEUED_BYTES).text));
    /* A perf that reads each event's losses at its end counts those of the buffers again. */
    uint64_t lost = source->file.events.items->read_format & PERF_DATA_FORMAT_LOST
                        ? MAX_OF(source->lost_in_buffers, source->lost_by_events)
                        : source->lost_in_buffers + source->lost_by_events;
    struct source_losses losses = {.samples = lost + source->unreadable_samples,
                                   .throttles = source->throttles};
    return assembler_take(source->assembler,
                          &(struct source_event){.kind = SOURCE_LOSSES, .losses = &losses});
}

struct error *perf_data_convert(int fd, const char *name, struct binary_finder *finder,
                                struct notifier *notifier, FILE *out)
{
    CLEANUP(conversion_deinit)
    struct conversion conversion = {.notifier = notifier, .kernel_symbols_fd = -1};
    struct perf_data *file = &conversion.source.file;
    TRY(perf_data_init(file, fd, name));
    TRY(list_events(&conversion));
    saved_target_init(&conversion.target, file, finder);
    conversion.awaits_mappings = may_list_mappings_last(file);

    CLEANUP(perf_data_records_deinit) struct perf_data_records records;
    perf_data_records_init(&records, file, true);
    for (struct perf_data_record record; perf_data_records_next(&records, &record);) {
        TRY(take_record(&conversion, &record));
        if (record.type == PERF_DATA_ROUND_ENDS && records.offset < file->records_end)
            notify_progress(notifier, "reading perf.data", records.offset, file->records_end);
    }
    notify_progress(notifier, "reading perf.data", file->records_end, file->records_end);
    TRY(emit_first(&conversion, perf_data_queue_sort(&conversion.queue)));
    TRY(tell_losses(&conversion, &records));
    TRY(note_what_is_left_out(&conversion));
    TRY(assembler_close(TAKE(conversion.source.assembler), NULL));
    return ring_writer_copy(conversion.writer, out);
}
