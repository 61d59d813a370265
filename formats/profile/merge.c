/* Adds up the like samples of a long recording. */
#include "formats/profile/merge.h"

#include "base/signals.h"
#include "formats/profile/wall_clock.h"

enum {
    THRESHOLD = 250000,
    TIMELINE_THRESHOLD = 2000000,
    TIMELINE_SUMS_ONE_IN = 4, /* of that threshold; a sum takes four times the memory of a sample */
    /* A timeline is of no use with fewer intervals, and the page cannot tell more apart. */
    FEWEST_INTERVALS = 32,
    MOST_INTERVALS = 100000,
    MANY_THREADS = 1000,
    ROOM_WITHOUT_TIMES = 8, /* times as much, since no sum is then repeated for each interval */
    ENDING_ONE_IN = 8,      /* of the threshold: the samples that are kept as an ending */
};

#define KEY_BYTES  offsetof(struct merged_samples, first_ns)
#define APART      (UINT64_C(1) << 63)
#define MOST_COUNT (UINT32_MAX / 2)

void merger_init(struct merger *merger, struct profile *profile,
                 const struct merge_options *options)
{
    *merger = (struct merger){
        .profile = profile,
        .options = *options,
        .first_sample = profile->samples.count,
        .first_extra = profile->extras.count,
        .next_moment = profile->moments.count,
    };
    if (!options->threshold)
        merger->options.threshold = options->time == TIME_AS_FITS ? TIMELINE_THRESHOLD : THRESHOLD;
    merger->room = merger->options.threshold / TIMELINE_SUMS_ONE_IN *
                   (options->time == TIME_AS_FITS ? 1 : ROOM_WITHOUT_TIMES);
    if (options->time == TIME_AS_FITS)
        merger->options.most_intervals = MOST_INTERVALS;
    if (options->time == TIME_AS_FITS || options->time == TIME_INTERVAL)
        merger->intervals = intervals_of(VEC_LAST(&profile->sources).zero_unix_ns,
                                         MAX_OF(options->interval_ns, NS_PER_MS));
}

static uint32_t nameless_thread(struct merger *merger, uint32_t number)
{
    while (merger->nameless.count <= number)
        VEC_PUSH(&merger->nameless, 0);
    if (!merger->nameless.items[number]) {
        const struct profile_thread *thread = &merger->profile->threads.items[number];
        struct profile_thread like = {
            .process_name = thread->process_name, .name = thread->name, .run = thread->run};
        merger->nameless.items[number] = profile_thread(merger->profile, &like) + 1;
    }
    return merger->nameless.items[number] - 1;
}

/* A wait that crosses from one interval to another stays as it is. */
static uint64_t interval_of(struct merger *merger, const struct merged_samples *sum)
{
    const struct intervals *intervals = &merger->intervals;
    if (!intervals->length_ns)
        return 0;
    uint64_t number = intervals_number(intervals, sum->first_ns);
    return sum->last_ns == sum->first_ns || intervals_number(intervals, sum->last_ns) == number
               ? number
               : APART | merger->sums.kept_apart++;
}

static bool have_same_key(const struct merged_samples *a, const struct merged_samples *b)
{
    return a->interval == b->interval && a->stack == b->stack && a->thread == b->thread &&
           a->precise_location == b->precise_location && a->data_location == b->data_location &&
           a->allocation_location == b->allocation_location && a->event == b->event &&
           a->flags == b->flags;
}

/* A stack mostly comes with the same thread as the last time, which spares the hashing. */
static uint32_t find_or_add(struct sum_table *table, const struct merged_samples *more)
{
    while (table->latest.count <= more->stack)
        VEC_PUSH(&table->latest, 0);
    uint32_t *latest = &table->latest.items[more->stack];
    if (*latest >= table->list.count || !have_same_key(&table->list.items[*latest], more))
        *latest = INTERN(&table->index, &table->list, more, KEY_BYTES);
    return *latest;
}

static void add(struct sum_table *table, const struct merged_samples *more)
{
    size_t count = table->list.count;
    uint32_t number = find_or_add(table, more);
    if (number == count)
        return;
    struct merged_samples *sum = &table->list.items[number];
    /* An entry's count has 32 bits, so a full one is set apart under a new key. */
    if (sum->tally.samples > MOST_COUNT || more->tally.samples > MOST_COUNT) {
        struct merged_samples full = *sum;
        *sum = *more;
        full.interval = APART | table->kept_apart++;
        INTERN(&table->index, &table->list, &full, KEY_BYTES);
        return;
    }
    sum->first_ns = MIN_OF(sum->first_ns, more->first_ns);
    sum->last_ns = MAX_OF(sum->last_ns, more->last_ns);
    sum->is_several = true;
    tally_add(&sum->tally, &more->tally);
}

/* Sums only move down the array, which is read ahead of where it is written. */
static void merge_again(struct merger *merger)
{
    size_t count = merger->sums.list.count;
    merger->sums.list.count = 0;
    intern_index_deinit(&merger->sums.index);
    for (size_t i = 0; i < count; i++) {
        struct merged_samples sum = merger->sums.list.items[i];
        if (!sum.stays)
            sum.interval = interval_of(merger, &sum);
        if (!sum.stays && merger->options.threads == THREADS_BY_NAME)
            sum.thread = nameless_thread(merger, sum.thread);
        add(&merger->sums, &sum);
    }
}

static void fit_threads(struct merger *merger)
{
    if (merger->options.threads != THREADS_AS_FITS || merger->sums.list.count <= merger->room ||
        merger->profile->threads.count < MANY_THREADS)
        return;
    merger->options.threads = THREADS_BY_NAME;
    VEC_LAST(&merger->profile->sources).lost_thread_ids = true;
    merge_again(merger);
}

static void fit_intervals(struct merger *merger)
{
    struct intervals *intervals = &merger->intervals;
    uint64_t length = intervals->length_ns;
    if (merger->options.most_intervals)
        intervals_fit(intervals, merger->seen, merger->options.most_intervals);
    if (intervals->length_ns != length)
        merge_again(merger);
    while (merger->options.time == TIME_AS_FITS && merger->sums.list.count > merger->room) {
        struct intervals longer = {intervals_longer_length(intervals->length_ns),
                                   intervals->origin_ns};
        if (intervals_count(&longer, merger->seen) < FEWEST_INTERVALS)
            break;
        *intervals = longer;
        merge_again(merger);
    }
}

static void add_sample(struct merger *merger, const struct profile_sample *sample, bool stays)
{
    const struct profile *profile = merger->profile;
    const struct profile_extra *extra = &profile->extras.items[sample->extra];
    struct merged_samples sum = {
        .stack = sample->stack,
        .thread = sample->thread,
        .precise_location = extra->precise_location,
        .data_location = extra->data_location,
        .allocation_location = extra->allocation_location,
        .event = sample->event,
        .flags = sample->flags,
        .stays = stays,
        .first_ns = sample->time_ns,
        .last_ns = extra->periods ? wall_clock_last_time(profile, sample) : sample->time_ns,
    };
    tally_add_sample(&sum.tally, profile, sample);
    time_span_cover(&merger->seen, sum.first_ns, sum.last_ns);
    enum thread_detail threads = merger->options.threads;
    if (threads == THREADS_SUMMED)
        add(&merger->thread_sums, &(struct merged_samples){.thread = sum.thread,
                                                           .event = sum.event,
                                                           .flags = sum.flags & MSHOT_SAMPLE_STATE,
                                                           .first_ns = sum.first_ns,
                                                           .last_ns = sum.last_ns,
                                                           .tally = sum.tally});
    if (!stays && (threads == THREADS_BY_NAME || threads == THREADS_SUMMED))
        sum.thread = nameless_thread(merger, sum.thread);
    sum.interval = stays ? APART | merger->sums.kept_apart++ : interval_of(merger, &sum);
    add(&merger->sums, &sum);
}

static size_t ending_length(const struct merge_options *options)
{
    return options->keeps_endings ? MIN_OF(options->threshold, (size_t)THRESHOLD) / ENDING_ONE_IN
                                  : 0;
}

static bool is_in_early_ending(const struct merger *merger, size_t sample)
{
    for (size_t i = 0; !merger->has_begun && i < merger->early_ending_count; i++)
        if (sample < merger->early_endings[i].end &&
            sample + ending_length(&merger->options) >= merger->early_endings[i].first)
            return true;
    return false;
}

/* Takes all but the last `left` samples out of the profile. With `stay`, none is merged. */
static void merge(struct merger *merger, size_t left, bool stay)
{
    enum {
        BATCH = 4096
    };
    struct profile *profile = merger->profile;
    struct profile_sample *samples = profile->samples.items + merger->first_sample;
    size_t count = profile->samples.count - merger->first_sample;
    for (size_t i = 0; i + left < count; i++) {
        add_sample(merger, &samples[i], stay || is_in_early_ending(merger, i));
        if (i % BATCH && i + left + 1 < count)
            continue;
        fit_threads(merger);
        if (merger->intervals.length_ns)
            fit_intervals(merger);
    }
    memmove(samples, samples + count - left, left * sizeof *samples);
    profile->samples.count = merger->first_sample + left;
    profile_drop_unused_extras(profile, merger->first_sample, merger->first_extra);
    merger->has_begun = true;
}

/* `info` tells of the first crash, or of the first exit by a signal such as SIGSEGV. */
static bool meets_first_crash(struct merger *merger)
{
    const struct profile *profile = merger->profile;
    bool had_crash = merger->has_met_crash, had_kill = merger->has_met_kill;
    for (size_t i = merger->next_moment; i < profile->moments.count; i++) {
        const struct profile_moment *moment = &profile->moments.items[i];
        merger->has_met_crash |= moment->type == MSHOT_RECORD_CRASH;
        merger->has_met_kill |=
            moment->type == MSHOT_RECORD_EXIT && signal_is_crash(moment->signal);
    }
    merger->next_moment = profile->moments.count;
    return merger->has_met_crash != had_crash || merger->has_met_kill != had_kill;
}

void merger_take(struct merger *merger)
{
    const struct merge_options *options = &merger->options;
    size_t count = merger->profile->samples.count - merger->first_sample;
    size_t ending = ending_length(options);
    if (options->time == TIME_OF_EACH)
        return;
    bool meets_crash = ending && meets_first_crash(merger) && count;
    /* A timeline must not turn coarse only because the program crashed. */
    if (meets_crash && options->time == TIME_AS_FITS && !merger->has_begun) {
        merger->early_endings[merger->early_ending_count].first = merger->last_count;
        merger->early_endings[merger->early_ending_count++].end = count;
        meets_crash = false;
    }
    merger->last_count = count;
    if (meets_crash)
        merge(merger, 0, true);
    else if (count > (merger->has_begun ? 2 * ending : options->threshold))
        merge(merger, ending, false);
}

static struct profile_sample entry_of(struct profile *profile, const struct merged_samples *sum)
{
    struct profile_sample sample = {.time_ns = sum->first_ns,
                                    .weight = sum->tally.weight,
                                    .stack = sum->stack,
                                    .thread = sum->thread,
                                    .event = sum->event,
                                    .flags = sum->flags};
    if (sum->tally.samples == 1 && !sum->precise_location && !sum->data_location &&
        !sum->allocation_location)
        return sample;
    sample.extra = (uint32_t)profile->extras.count;
    VEC_PUSH(&profile->extras, (struct profile_extra){
                                   .precise_location = sum->precise_location,
                                   .data_location = sum->data_location,
                                   .allocation_location = sum->allocation_location,
                                   .cpu = -1,
                                   .periods = (uint32_t)sum->tally.samples,
                                   .is_merged = sum->is_several,
                                   .lasted_ns = sum->last_ns - sum->first_ns,
                                   .squares = sum->tally.squares,
                               });
    return sample;
}

static void put_back(struct profile *profile, struct sum_table *table, sample_list *samples)
{
    intern_index_deinit(&table->index);
    VEC_FREE(&table->latest);
    VEC_FOREACH(sum, &table->list)
        VEC_PUSH(samples, entry_of(profile, sum));
    VEC_FREE(&table->list);
}

void merger_finish(struct merger *merger)
{
    struct profile *profile = merger->profile;
    if (!merger->has_begun)
        return;
    merge(merger, 0, merger->options.keeps_endings);
    put_back(profile, &merger->sums, &profile->samples);
    put_back(profile, &merger->thread_sums, &profile->thread_sums);
    VEC_FREE(&merger->nameless);
    VEC_LAST(&profile->sources).merged_ns =
        merger->intervals.length_ns ? merger->intervals.length_ns : UINT64_MAX;
}
