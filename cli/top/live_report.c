/* Two reports of a ring that is being written: of its latest samples, and of all so far. */
#include "cli/top/live_report.h"

#include "base/units.h"

#define MAX_STACK_NODES 500000

static void empty_report(struct report *report)
{
    struct report_options options = report->options;
    report_deinit(report);
    report_init(report, &options);
}

void live_report_init(struct live_report *live, const struct input_options *options,
                      enum grouping grouping, struct notifier *notifier)
{
    *live = (struct live_report){.options = options,
                                 .symbolizer = input_symbolizer(&options->naming, notifier)};
    struct report_options view = {
        .grouping = grouping,
        .view = {TRUST_ALL_EVENTS, options->no_inline, .threads = options->threads}};
    report_init(&live->latest.report, &view);
    report_init(&live->all.report, &view);
    view.shape = SHAPE_CALLERS;
    report_init(&live->latest.stacks, &view);
    report_init(&live->all.stacks, &view);
    stack_rules_init(&live->rules, &options->selection);
}

struct error *live_report_open(struct live_report *live, const char *path)
{
    live->read_at_ns = units_now_ns();
    return ring_follower_open(path, &live->follower);
}

static struct error *name_and_select(struct live_report *live, struct profile *profile)
{
    const struct selection_options *selection = &live->options->selection;
    TRY(selection_apply_to_source(selection, profile, 0));
    input_resolve_stacks(live->symbolizer, profile);
    stack_rules_apply(&live->rules, profile, &live->all.report.options.view);
    return NULL;
}

/* The ring's totals count from its start, so the latest span gets their growth. Samples that the
 * ring overwrote count only if we had not read them yet. */
static struct trust update_trust(struct trust *all, const struct trust *now, uint64_t missed)
{
    struct trust latest = {
        .samples = now->samples,
        .truncated = now->truncated,
        .unnamed = now->unnamed,
        .overwritten = missed,
        .lost = now->lost - MIN_OF(all->lost, now->lost),
        .throttlings = now->throttlings - MIN_OF(all->throttlings, now->throttlings),
        .lost_records = now->lost_records,
        .unsampled_threads = now->unsampled_threads,
    };
    if (now->unsampled.balance.used > all->unsampled.balance.used) {
        latest.unsampled = unsampled_since(&now->unsampled, &all->unsampled);
        all->unsampled = now->unsampled;
    }
    all->samples += now->samples;
    all->truncated += now->truncated;
    all->unnamed += now->unnamed;
    all->overwritten += missed;
    all->lost += latest.lost;
    all->throttlings += latest.throttlings;
    all->lost_records = now->lost_records;
    all->unsampled_threads = now->unsampled_threads;
    return latest;
}

static void add_to_span(const struct live_report *live, struct live_span *span,
                        const struct profile *profile, uint64_t duration_ns)
{
    report_add(&span->report, profile);
    span->duration_ns += duration_ns;
    if (!live->keeps_stacks)
        return;
    if (span == &live->latest || span->stacks.tree.nodes.count > MAX_STACK_NODES) {
        empty_report(&span->stacks);
        span->stacks_duration_ns = 0;
    }
    report_add(&span->stacks, profile);
    span->stacks_duration_ns += duration_ns;
}

struct error *live_report_update(struct live_report *live)
{
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    uint64_t now = units_now_ns(), missed;
    TRY(ring_follower_read(live->follower, &profile, &missed));
    TRY(name_and_select(live, &profile));

    struct trust trust = trust_measure(&profile, TRUST_ALL_EVENTS);
    trust = update_trust(&live->all.trust, &trust, missed);
    add_to_span(live, &live->all, &profile, now - live->read_at_ns);
    if (!live->holds_latest) {
        empty_report(&live->latest.report);
        live->latest.duration_ns = 0;
        live->latest.trust = trust;
        add_to_span(live, &live->latest, &profile, now - live->read_at_ns);
    }
    live->read_at_ns = now;
    return NULL;
}

void live_report_deinit(struct live_report *live)
{
    ring_follower_free(live->follower);
    symbolizer_free(live->symbolizer);
    report_deinit(&live->latest.report);
    report_deinit(&live->all.report);
    report_deinit(&live->latest.stacks);
    report_deinit(&live->all.stacks);
    stack_rules_deinit(&live->rules);
}
