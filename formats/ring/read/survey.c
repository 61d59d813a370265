/* Learns a ring's runs and times, and chooses the runs to read. */
#include "formats/ring/read/survey.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/ring/read/opener.h"

void survey_deinit(struct survey *survey)
{
    free(survey->summaries);
}

/* What a host's only run needs of the ring is in its newest block, so it is not read twice. */
static void look_at_newest(struct survey *survey, const struct opened_block *block)
{
    const uint64_t *run = block->run.numbers;
    survey->is_firmware = run[MSHOT_RUN_ROUTE] == MSHOT_ROUTE_FIRMWARE;
    if (survey->is_firmware)
        return;
    survey->has_host_runs = run[MSHOT_RUN_NUMBER];
    survey->source->is_on_calendar = run[MSHOT_RUN_FLAGS] & MSHOT_RUN_ON_CALENDAR;
    /* A board's times are by its own clock, and may begin before the recording did. */
    if (!survey->has_host_runs && run[MSHOT_RUN_ROUTE] != MSHOT_ROUTE_GDB &&
        run[MSHOT_RUN_START_UNIX_NS] != RUN_WITHOUT_DATE)
        survey->source->zero_unix_ns = MIN_OF(run[MSHOT_RUN_START_UNIX_NS], run_zero_unix_ns(run));
}

/* Opens the annexes, and of each writer the newest block that is intact. Damage is passed over in
 * ever longer steps. */
static void look_at_ends(struct survey *survey, struct loader *loader)
{
    const struct ring_block *blocks = survey->scan->blocks.items;
    size_t count = survey->scan->blocks.count;
    AUTO_FREE uint8_t *uses = alloc_zeroed(count + 1, 1);
    bool has_run = false;
    for (size_t depth = 1; !has_run && depth < 2 * count; depth *= 2) {
        for (size_t i = 0; i < count; i++)
            uses[i] = block_is_annex(&blocks[i]) || i + depth >= count ||
                              blocks[i + depth].writer != blocks[i].writer
                          ? BLOCK_RECORDS
                          : BLOCK_UNUSED;
        AUTO_BLOCK_OPENER struct block_opener *opener = block_opener_new(survey->scan, uses);
        for (const struct opened_block *block; (block = block_opener_next(opener));) {
            if (block->fate != BLOCK_INTACT)
                continue;
            survey->overwritten_blocks =
                MAX_OF(survey->overwritten_blocks, block->totals[MSHOT_TOTALS_OVERWRITTEN_BLOCKS]);
            if (block_is_annex(block->stored)) {
                loader_find_firmware(loader, &block->content);
            } else if (block->has_run) {
                survey->source->zero_unix_ns = 0;
                look_at_newest(survey, block);
                has_run = true;
            }
        }
    }
}

bool survey_ends_run(const struct survey *survey, size_t index)
{
    const struct ring_block *block = &survey->scan->blocks.items[index];
    const struct block_summary *summary = &survey->summaries[index];
    return index + 1 == survey->scan->blocks.count || block[1].writer != block->writer ||
           !summary[1].flags || summary[1].run != summary->run;
}

static int compare_runs(const void *a, const void *b)
{
    return COMPARE(((const struct profile_run *)a)->number,
                   ((const struct profile_run *)b)->number);
}

/* `block` is NULL if it was not opened. */
static void add_to_run(struct survey *survey, struct loader *loader, struct intern_index *index,
                       const struct block_summary *summary, const struct opened_block *block)
{
    struct profile_run key = {.number = survey_run_number(survey, summary->run),
                              .start_unix_ns = summary->zero_unix_ns};
    uint32_t place = INTERN(index, &survey->source->runs, &key, sizeof key.number);
    struct profile_run *run = &survey->source->runs.items[place];
    run->samples += summary->samples;
    run->unread_rows += summary->samples;
    run->start_unix_ns = MIN_OF(run->start_unix_ns, summary->zero_unix_ns);
    if (survey->has_host_runs)
        run->wall_ns = MAX_OF(run->wall_ns, summary->last_ns);
    if (!block)
        return;
    run->wall_ns = MAX_OF(run->wall_ns, block->totals[MSHOT_TOTALS_WALL_NS]);
    run->command = loader_text(loader, block->run.bytes[MSHOT_RUN_COMMAND]);
    if (place && run[-1].number + 1 == run->number)
        run[-1].was_cut_off = block->run.numbers[MSHOT_RUN_FLAGS] & MSHOT_RUN_AFTER_UNCLOSED;
    if (!run->reset_reason)
        run->reset_reason = loader_name(loader, block->run.bytes[MSHOT_RUN_RESET_REASON]);
    bool has_crash = false;
    VEC_FOREACH(record, &block->content.records)
        has_crash |= record->type == MSHOT_RECORD_CRASH;
    run->crashed |= has_crash;
    struct kept_crashes *kept = &survey->kept_crashes;
    uint16_t writer = block->stored->writer;
    if (has_crash && writer)
        *kept = (struct kept_crashes){writer, writer == kept->writer ? kept->count + 1 : 1,
                                      run->number};
}

/* Sums up the blocks that have no label, and lists the runs unless there is only a host's one. */
static void look_at_all(struct survey *survey, struct loader *loader, bool lists_runs)
{
    const struct ring_block *blocks = survey->scan->blocks.items;
    size_t count = survey->scan->blocks.count;
    AUTO_FREE uint8_t *uses = alloc_zeroed(count + 1, 1);
    for (size_t i = 0; i < count; i++) {
        if (!block_is_annex(&blocks[i]) && !blocks[i].label.flags)
            uses[i] = BLOCK_SUMMARY;
        else if (!block_is_annex(&blocks[i]) && lists_runs &&
                 (blocks[i].label.flags & BLOCK_IS_NEEDED || survey_ends_run(survey, i)))
            uses[i] = BLOCK_RECORDS;
    }
    CLEANUP(intern_index_deinit) struct intern_index index = {0};
    AUTO_BLOCK_OPENER struct block_opener *opener = block_opener_new(survey->scan, uses);
    for (size_t i = 0, done = 0; i < count; i++) {
        const struct opened_block *block = uses[i] ? block_opener_next(opener) : NULL;
        if (block)
            notify_progress(survey->options->notifier, "looking through the recording", ++done,
                            block_opener_count(opener));
        if (block && block->fate != BLOCK_INTACT)
            survey->summaries[i] = (struct block_summary){0};
        else if (block && uses[i] == BLOCK_SUMMARY)
            survey->summaries[i] = block->summary;
        if (lists_runs && survey->summaries[i].flags & BLOCK_HAS_RUN)
            add_to_run(survey, loader, &index, &survey->summaries[i], block);
    }
    VEC_SORT(&survey->source->runs, compare_runs);
}

static struct error *choose_run(const struct survey *survey)
{
    struct profile_source *source = survey->source;
    const struct ring_read_options *options = survey->options;
    if (!source->runs.count)
        return options->has_run && options->run != 1
                   ? error_usage("--run chooses among several runs, and %s holds only one",
                                 source->name)
                   : NULL;
    if (survey->has_host_runs && !options->has_run) {
        source->run_number = source->runs.items[0].number;
        return NULL;
    }
    if (survey->kept_crashes.count > 1 && !options->has_run) {
        source->run_number = survey->kept_crashes.last_run;
        return NULL;
    }

    VEC_FOREACH(run, &source->runs) {
        source->run_number = run->number;
        if (options->has_run ? run->number == options->run : run->crashed)
            return NULL;
    }
    if (options->has_run)
        return error_hint(error_new("%s holds no run %" PRIu32, source->name, options->run),
                          "microshot info lists its runs");
    size_t ended = source->runs.count - 1;
    while (ended && !source->runs.items[ended - 1].samples)
        ended--;
    if (ended)
        source->run_number = source->runs.items[ended - 1].number;
    return NULL;
}

bool survey_is_chosen(const struct survey *survey, uint32_t run)
{
    return run == survey->source->run_number ||
           (survey->has_host_runs && !survey->options->has_run);
}

/* The repeats of a command each count from their own start, unless the calendar is asked for. */
static bool runs_share_calendar(const struct survey *survey)
{
    const struct ring_read_options *options = survey->options;
    const struct span_request *when = &options->selection.when;
    return survey->has_host_runs &&
           (survey->source->is_on_calendar || options->has_run || span_is_on_calendar(when) ||
            survey->source->runs.count == 1 || (options->wants_calendar && !span_is_limited(when)));
}

int64_t survey_shift_ns(const struct survey *survey, uint64_t zero_unix_ns)
{
    uint64_t zero = survey->source->zero_unix_ns;
    return zero ? (int64_t)(zero_unix_ns - zero) : 0;
}

struct time_span survey_span_of(const struct survey *survey, size_t index)
{
    const struct block_summary *summary = &survey->summaries[index];
    int64_t shift = survey_shift_ns(survey, summary->zero_unix_ns);
    struct time_span span = {0};
    if (summary->flags & BLOCK_HAS_TIMES)
        time_span_cover(&span, time_shifted(summary->first_ns, shift),
                        time_shifted(summary->last_ns, shift));
    return span;
}

struct error *survey_init(struct survey *survey, struct loader *loader,
                          const struct ring_scan *scan, const struct ring_read_options *options)
{
    struct profile_source *source = &VEC_LAST(&loader->profile->sources);
    *survey = (struct survey){
        .scan = scan,
        .options = options,
        .source = source,
        .overwritten_blocks = scan->overwritten_blocks,
        .summaries = alloc_zeroed(scan->blocks.count + 1, sizeof *survey->summaries),
    };
    for (size_t i = 0; i < scan->blocks.count; i++)
        if (!block_is_annex(&scan->blocks.items[i]))
            survey->summaries[i] = scan->blocks.items[i].label;
    look_at_ends(survey, loader);
    bool lists_runs = survey->is_firmware || survey->has_host_runs;
    if (lists_runs || span_is_limited(&options->selection.when))
        look_at_all(survey, loader, lists_runs);
    TRY(choose_run(survey));

    VEC_FOREACH(run, &source->runs) {
        run->was_read = survey_is_chosen(survey, run->number);
        if (run->was_read && runs_share_calendar(survey) &&
            (!source->zero_unix_ns || run->start_unix_ns < source->zero_unix_ns))
            source->zero_unix_ns = run->start_unix_ns;
    }
    for (size_t i = 0; !survey->is_firmware && i < scan->blocks.count; i++) {
        struct time_span span = survey_span_of(survey, i);
        if (!time_span_is_empty(span) &&
            survey_is_chosen(survey, survey_run_number(survey, survey->summaries[i].run)))
            time_span_cover(&source->extent, span.from_ns, span.to_ns - 1);
    }
    return NULL;
}
