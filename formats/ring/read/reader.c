/* Reads the blocks that are needed, in order, and accounts for every sample that is missing. */
#include "formats/ring/reader.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/profile/unsampled.h"
#include "formats/ring/read/opener.h"
#include "formats/ring/read/survey.h"

/* What a writer's next block should begin with, going by its blocks so far. */
struct writer_account {
    uint32_t next_sequence;
    uint64_t next_sample; /* firmware counts within a run, and a host on across runs */
    uint64_t passed_over; /* samples of a host's runs that were not chosen */
    bool in_chosen_run;   /* its last block was */
    uint64_t unexplained; /* samples of gaps that hold both overwritten and damaged blocks */
    uint64_t totals[MSHOT_TOTALS_END];
};

struct reader {
    const struct ring_scan *scan;
    const struct ring_read_options *options;
    struct profile_source *source;
    struct loader loader;
    struct survey survey;
    struct merger merger;
    uint64_t overwritten_blocks; /* not yet matched with a gap */
};

static void reader_deinit(struct reader *reader)
{
    loader_finish(&reader->loader);
    survey_deinit(&reader->survey);
}

static bool is_in_span(const struct reader *reader, size_t index)
{
    const struct survey *survey = &reader->survey;
    if (index >= reader->scan->blocks.count)
        return false;
    return survey->is_firmware || !span_is_limited(&reader->options->selection.when) ||
           time_spans_overlap(survey_span_of(survey, index), reader->source->span);
}

/* Totals run on, so a run's last block has them all. The span's neighbours tell what it added. */
static enum block_use use_of(const struct reader *reader, size_t index)
{
    const struct survey *survey = &reader->survey;
    const struct block_summary *summary = &survey->summaries[index];
    if (!(summary->flags & BLOCK_HAS_RUN))
        return block_is_annex(&reader->scan->blocks.items[index]) ? BLOCK_WHOLE : BLOCK_SUMMARY;
    if (!survey_is_chosen(survey, survey_run_number(survey, summary->run)))
        return BLOCK_UNUSED;
    if (is_in_span(reader, index))
        return BLOCK_WHOLE;
    return summary->flags & BLOCK_IS_NEEDED || survey_ends_run(survey, index) ||
                   is_in_span(reader, index - 1) || is_in_span(reader, index + 1)
               ? BLOCK_RECORDS
               : BLOCK_UNUSED;
}

/* Books the blocks and samples that are missing before a block. */
static void account_for_gap(struct reader *reader, struct writer_account *account,
                            uint32_t sequence, uint64_t first, bool chosen)
{
    struct profile_source *source = reader->source;
    uint64_t blocks = sequence - account->next_sequence;
    uint64_t overwritten = MIN_OF(blocks, reader->overwritten_blocks);
    reader->overwritten_blocks -= overwritten;
    source->damaged_blocks += blocks - overwritten;
    account->next_sequence = sequence + 1;

    if (!chosen || first <= account->next_sample)
        return;
    uint64_t *column = !overwritten            ? &source->damaged_samples
                       : overwritten == blocks ? &source->overwritten
                                               : &account->unexplained;
    *column += first - account->next_sample;
    account->next_sample = first;
}

/* A host's totals begin again with each run, but for those that count the whole ring's blocks. */
static void book_totals(struct reader *reader, struct writer_account *account)
{
    for (size_t i = 0; i < MSHOT_TOTALS_END; i++) {
        if (i != MSHOT_TOTALS_FIRST_SAMPLE && i != MSHOT_TOTALS_OVERWRITTEN_BLOCKS &&
            i != MSHOT_TOTALS_OVERWRITTEN_SAMPLES) {
            reader->source->totals[i] += account->totals[i];
            account->totals[i] = 0;
        }
    }
}

static void pass_over(struct writer_account *account, uint64_t next_sample)
{
    account->passed_over += MAX_OF(next_sample, account->next_sample) - account->next_sample;
    account->next_sample = MAX_OF(next_sample, account->next_sample);
}

static void add_to_span_balance(struct reader *reader, const struct balance *before)
{
    struct unsampled added = unsampled_since(&(struct unsampled){.balance = reader->loader.balance},
                                             &(struct unsampled){.balance = *before});
    if (added.balance.used)
        balance_add(&reader->source->span_balance, &added.balance);
}

static void load_block(struct reader *reader, struct writer_account *account,
                       const struct opened_block *block, size_t index)
{
    const struct survey *survey = &reader->survey;
    struct profile *profile = reader->loader.profile;
    uint32_t run = survey_run_number(survey, block->run.numbers[MSHOT_RUN_NUMBER]);
    if (survey->has_host_runs && !block_is_annex(block->stored) && block->has_run &&
        run != reader->loader.run) {
        book_totals(reader, account);
        loader_begin_run(&reader->loader, run);
    }
    if (block->has_run)
        reader->loader.shift_ns = survey_shift_ns(survey, run_zero_unix_ns(block->run.numbers));
    uint64_t first = block->totals[MSHOT_TOTALS_FIRST_SAMPLE], skip = reader->options->first_sample;
    size_t first_sample = profile->samples.count, first_extra = profile->extras.count;
    struct balance before = reader->loader.balance;
    loader_add_block(&reader->loader, &block->content, skip > first ? skip - first : 0);
    for (size_t i = 0; i < MSHOT_TOTALS_END; i++)
        account->totals[i] = MAX_OF(account->totals[i], block->totals[i]);
    if (survey->is_firmware)
        return;
    if (is_in_span(reader, index) || is_in_span(reader, index - 1))
        add_to_span_balance(reader, &before);
    size_t loaded = profile->samples.count;
    profile_select_samples(profile, first_sample, &reader->options->selection);
    if (profile->samples.count < loaded)
        profile_drop_unused_extras(profile, first_sample, first_extra);
    merger_take(&reader->merger);
}

/* `block` is NULL if it is known only by its summary. */
static void read_block(struct reader *reader, struct writer_account *account, size_t index,
                       const struct opened_block *block, enum block_use use)
{
    const struct survey *survey = &reader->survey;
    const struct ring_block *stored = &reader->scan->blocks.items[index];
    struct block_summary *summary = &survey->summaries[index];
    if (use == BLOCK_SUMMARY)
        *summary = block->summary;
    bool is_annex = block_is_annex(stored), is_of_host_run = survey->has_host_runs && !is_annex;
    bool has_run = block ? block->has_run : true;
    uint64_t run = block ? block->run.numbers[MSHOT_RUN_NUMBER] : summary->run;
    uint64_t first = block ? block->totals[MSHOT_TOTALS_FIRST_SAMPLE] : summary->first_sample;
    uint64_t samples = use >= BLOCK_WHOLE ? block->content.samples.count : summary->samples;
    bool chosen = !has_run || survey_is_chosen(survey, survey_run_number(survey, run));

    /* What is missing between two of a host's runs may be of either. */
    if (!is_annex)
        account_for_gap(reader, account, stored->sequence, first,
                        chosen || (is_of_host_run && account->in_chosen_run));
    account->in_chosen_run = chosen;
    if (!chosen && is_of_host_run)
        pass_over(account, first + samples);
    if (!chosen)
        return;
    account->next_sample = MAX_OF(account->next_sample, first + samples);
    if (block)
        load_block(reader, account, block, index);
    if (use < BLOCK_WHOLE) {
        reader->source->samples += samples;
        reader->source->has_unread_blocks |= samples != 0;
    }
    struct time_span span = survey_span_of(survey, index);
    if (!survey->is_firmware && !time_span_is_empty(span))
        time_span_cover(&reader->source->extent, span.from_ns, span.to_ns - 1);
}

static void close_account(struct reader *reader, struct writer_account *account, uint16_t writer)
{
    struct profile_source *source = reader->source;
    const struct ring_scan *scan = reader->scan;
    /* Only the summary of a closed file knows of blocks after the last one found. */
    if (writer == 0 && scan->total_blocks > account->next_sequence)
        source->damaged_blocks += scan->total_blocks - account->next_sequence;
    if (writer == 0 && scan->total_samples > account->next_sample) {
        source->damaged_samples += scan->total_samples - account->next_sample;
        account->next_sample = scan->total_samples;
    }
    /* Firmware does not count its overwritten samples. We cannot show that any of its missing ones
     * were damaged, so they all count as overwritten. */
    uint64_t counted = account->totals[MSHOT_TOTALS_OVERWRITTEN_SAMPLES];
    bool is_firmware = source->run.route == MSHOT_ROUTE_FIRMWARE;
    uint64_t overwritten = MIN_OF(account->unexplained, is_firmware ? UINT64_MAX : counted);
    source->overwritten += overwritten;
    source->damaged_samples += account->unexplained - overwritten;
    source->received += account->next_sample - account->passed_over;
    for (size_t i = 0; i < MSHOT_TOTALS_END; i++)
        source->totals[i] += account->totals[i];
}

static void read_blocks(struct reader *reader)
{
    const struct ring_scan *scan = reader->scan;
    reader->overwritten_blocks = reader->survey.overwritten_blocks;
    AUTO_FREE uint8_t *uses = alloc_zeroed(scan->blocks.count + 1, 1);
    for (size_t i = 0; i < scan->blocks.count; i++)
        uses[i] = use_of(reader, i);
    AUTO_BLOCK_OPENER struct block_opener *opener = block_opener_new(scan, uses);
    struct writer_account account = {.next_sequence = reader->options->first_sequence,
                                     .next_sample = reader->options->first_sample};
    uint16_t writer = 0;
    uint64_t bad_blocks = scan->bad_blocks;
    for (size_t i = 0, done = 0; i < scan->blocks.count; i++) {
        const struct ring_block *stored = &scan->blocks.items[i];
        if (stored->writer != writer) {
            close_account(reader, &account, writer);
            account = (struct writer_account){0};
            writer = stored->writer;
        }
        const struct opened_block *block = uses[i] ? block_opener_next(opener) : NULL;
        if (!block || block->fate == BLOCK_INTACT)
            read_block(reader, &account, i, block, uses[i]);
        else
            ++*(block->fate == BLOCK_OVERWRITTEN ? &reader->overwritten_blocks : &bad_blocks);
        if (block)
            notify_progress(reader->options->notifier, "reading the recording", ++done,
                            block_opener_count(opener));
    }
    close_account(reader, &account, writer);
    /* A bad block was already counted as a gap in the sequence, unless it was its writer's last. */
    reader->source->damaged_blocks = MAX_OF(reader->source->damaged_blocks, bad_blocks);
}

struct error *ring_read(struct profile *profile, const struct ring_scan *scan,
                        const struct ring_read_options *options)
{
    VEC_PUSH(&profile->sources,
             (struct profile_source){
                 .name = profile_text(profile, options->name ? options->name : "the recording"),
                 .format_version = scan->version,
                 .word_bytes = scan->word_bytes,
                 .big_endian = scan->big_endian,
                 .closed_cleanly = scan->closed,
                 .capacity = scan->capacity,
             });
    CLEANUP(reader_deinit)
    struct reader reader = {
        .scan = scan,
        .options = options,
        .source = &VEC_LAST(&profile->sources),
        .loader = {.profile = profile, .waits.given = options->waits},
    };
    TRY(survey_init(&reader.survey, &reader.loader, scan, options));
    const struct selection *selection = &options->selection;
    bool is_firmware = reader.survey.is_firmware;
    bool chooses_span = !is_firmware && span_is_limited(&selection->when);
    if (chooses_span)
        TRY(span_choose(&selection->when, reader.source));

    size_t first_sample = profile->samples.count;
    merger_init(&reader.merger, profile, &options->merging);
    read_blocks(&reader);
    merger_finish(&reader.merger);
    if (chooses_span)
        profile_select_marks(profile);
    if (reader.source->zero_unix_ns)
        reader.source->run.start_unix_ns = reader.source->zero_unix_ns;
    else if (reader.source->run.start_unix_ns == RUN_WITHOUT_DATE)
        reader.source->run.start_unix_ns = 0;
    /* A device's ring is small, and its blocks' times are not known until they are read. */
    return is_firmware ? profile_select(profile, first_sample, selection) : NULL;
}
