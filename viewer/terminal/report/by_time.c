/* Sorts a profile's samples into intervals. */
#include "viewer/terminal/report/by_time.h"

#include "base/cleanup.h"
#include "base/units.h"
#include "formats/profile/wall_clock.h"

struct builder {
    struct time_report *report;
    const struct profile_view *view;
    struct intern_index index;
};

static size_t row_at(const struct time_report *report, uint64_t time_ns)
{
    return intervals_number(&report->intervals, time_ns) - report->first_number;
}

/* A waiting thread's stack ends in its state, and the function before that says more. */
static const char *innermost_name(const struct builder *builder,
                                  const struct profile_sample *sample)
{
    const struct profile *profile = builder->report->profile;
    const struct profile_stack *node = &profile->stacks.items[sample->stack];
    if (wall_clock_state(sample) != WALL_RUNNING && node->parent)
        node = &profile->stacks.items[node->parent];
    uint32_t count;
    const struct profile_line *line =
        frames_shown_lines(profile, builder->view, node->location, &count);
    return count ? profile->functions.items[line->function].name : FRAME_NAME_UNKNOWN;
}

static void add_sample(struct builder *builder, const struct profile_sample *sample)
{
    struct time_report *report = builder->report;
    const struct profile *profile = report->profile;
    const char *process = profile->threads.items[sample->thread].process_name;
    const char *names[CAUSE_KINDS] = {process ? process : FRAME_NAME_UNKNOWN,
                                      innermost_name(builder, sample)};
    size_t last = row_at(report, wall_clock_last_time(profile, sample));
    for (size_t row = row_at(report, sample->time_ns); row <= last; row++) {
        struct tally tally = tally_of_span(profile, sample, report->rows.items[row].span);
        tally_add(&report->rows.items[row].tally, &tally);
        tally_add(&report->whole, &tally);
        for (uint32_t kind = 0; tally.samples && kind < CAUSE_KINDS; kind++) {
            struct time_cause key = {names[kind], (uint32_t)row, kind, 0};
            uint32_t number =
                INTERN(&builder->index, &report->causes, &key, offsetof(struct time_cause, weight));
            report->causes.items[number].weight += tally.weight;
        }
    }
}

static int compare_causes(const void *left, const void *right)
{
    const struct time_cause *a = left, *b = right;
    return a->row != b->row         ? COMPARE(a->row, b->row)
           : a->kind != b->kind     ? COMPARE(a->kind, b->kind)
           : a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                    : strcmp(a->name, b->name);
}

static void mark_recorded(struct time_report *report, struct time_span span, struct time_span limit)
{
    uint64_t from = MAX_OF(MAX_OF(span.from_ns, limit.from_ns), report->rows.items[0].span.from_ns);
    uint64_t to = MIN_OF(MIN_OF(span.to_ns, limit.to_ns), VEC_LAST(&report->rows).span.to_ns);
    while (from < to) {
        struct time_row *row = &report->rows.items[row_at(report, from)];
        row->recorded_ns += MIN_OF(to, row->span.to_ns) - from;
        from = row->span.to_ns;
    }
}

/* An interval with no samples was idle only if the recorder ran, and the ring still has it. */
static void mark_source(struct time_report *report, const struct profile_source *source)
{
    struct time_span limit = time_span_is_empty(source->span) ? ALL_TIME : source->span;
    if (source->overwritten)
        limit.from_ns = MAX_OF(limit.from_ns, source->extent.from_ns);
    uint64_t zero = source->zero_unix_ns;
    if (!zero) {
        mark_recorded(report, profile_sampled_span(report->profile, TRUST_ALL_EVENTS), limit);
        return;
    }
    if (!source->runs.count) {
        uint64_t start = source->run.start_unix_ns - zero;
        uint64_t end = MAX_OF(start + source->totals[MSHOT_TOTALS_WALL_NS], source->extent.to_ns);
        mark_recorded(report, (struct time_span){start, end}, limit);
    }
    VEC_FOREACH(run, &source->runs) {
        uint64_t start = run->start_unix_ns - zero;
        if (run->was_read)
            mark_recorded(report, (struct time_span){start, start + run->wall_ns}, limit);
    }
}

static struct error *make_rows(struct time_report *report, struct time_span span,
                               uint64_t interval_ns, uint64_t most_rows)
{
    struct intervals *intervals = &report->intervals;
    uint64_t merged_ns = profile_merged_ns(report->profile);
    *intervals = intervals_of(report->zero_unix_ns,
                              interval_ns ? interval_ns : MAX_OF(merged_ns, NS_PER_MS));
    if (!interval_ns)
        intervals_fit(intervals, span, most_rows);
    uint64_t count = intervals_count(intervals, span);
    if (count > TIME_REPORT_MOST_ROWS || merged_ns > intervals->length_ns)
        return error_hint(error_usage("intervals of %s would make more than %s rows",
                                      units_duration(intervals->length_ns).text,
                                      units_count(TIME_REPORT_MOST_ROWS).text),
                          "give a longer --interval, or choose a span with --from and --to");
    report->first_number = intervals_number(intervals, span.from_ns);
    for (uint64_t i = 0; i < count; i++)
        VEC_PUSH(&report->rows,
                 (struct time_row){.span = intervals_span(intervals, report->first_number + i)});
    return NULL;
}

struct error *time_report_init(struct time_report *report, const struct profile *profile,
                               const struct profile_view *view, uint64_t interval_ns,
                               uint64_t most_rows)
{
    *report = (struct time_report){.profile = profile,
                                   .event = &profile->events.items[view->event],
                                   .trust = trust_measure(profile, view->event),
                                   .zero_unix_ns = profile_zero_unix_ns(profile)};
    VEC_FOREACH(source, &profile->sources) {
        if (!source->has_times)
            return error_hint(error_new("%s has no times for --by time", source->name),
                              "use it on the recording that it came from");
    }
    struct time_span span = profile_sampled_span(profile, view->event);
    if (span.to_ns > INT64_MAX || report->zero_unix_ns > INT64_MAX / 2)
        return error_new("the recording's times are centuries from now, so it must be damaged");
    TRY(make_rows(report, span, interval_ns, most_rows));

    struct builder builder = {.report = report, .view = view};
    VEC_FOREACH(sample, &profile->samples) {
        if (sample->event == view->event)
            add_sample(&builder, sample);
    }
    intern_index_deinit(&builder.index);
    VEC_SORT(&report->causes, compare_causes);
    VEC_FOREACH(cause, &report->causes) {
        struct time_row *row = &report->rows.items[cause->row];
        if (!row->cause_counts[cause->kind]++)
            row->causes[cause->kind] = cause;
    }
    for (size_t i = 0; report->rows.count && i < profile->sources.count; i++)
        mark_source(report, &profile->sources.items[i]);
    return NULL;
}

void time_report_deinit(struct time_report *report)
{
    VEC_FREE(&report->rows);
    VEC_FREE(&report->causes);
}
