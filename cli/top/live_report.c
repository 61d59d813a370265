/* Two reports of a ring that is being written: of its latest samples, and of all so far. */
#include "cli/top/live_report.h"

#include "base/units.h"

void live_report_init(struct live_report *live, const struct input_options *options,
                      enum grouping grouping, struct notifier *notifier)
{
    *live = (struct live_report){.options = options,
                                 .symbolizer = input_symbolizer(&options->naming, notifier)};
    struct report_options view = {.grouping = grouping,
                                  .view = {TRUST_ALL_EVENTS, options->no_inline, options->threads}};
    report_init(&live->latest.report, &view);
    report_init(&live->all.report, &view);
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
    return selection_apply_patterns(selection, profile, &live->all.report.options.view);
}

/* The ring's totals count from its start, so the latest span gets their growth. Samples that the
 * ring overwrote count only if we had not read them yet. */
static void update_trust(struct live_report *live, const struct trust *now, uint64_t missed)
{
    struct trust *all = &live->all.trust;
    live->latest.trust = (struct trust){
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
        live->latest.trust.unsampled = unsampled_since(&now->unsampled, &all->unsampled);
        all->unsampled = now->unsampled;
    }
    all->samples += now->samples;
    all->truncated += now->truncated;
    all->unnamed += now->unnamed;
    all->overwritten += missed;
    all->lost += live->latest.trust.lost;
    all->throttlings += live->latest.trust.throttlings;
    all->lost_records = now->lost_records;
    all->unsampled_threads = now->unsampled_threads;
}

struct error *live_report_update(struct live_report *live)
{
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    uint64_t now = units_now_ns(), missed;
    TRY(ring_follower_read(live->follower, &profile, &missed));
    TRY(name_and_select(live, &profile));

    struct report_options view = live->latest.report.options;
    report_deinit(&live->latest.report);
    report_init(&live->latest.report, &view);
    report_add(&live->latest.report, &profile);
    report_add(&live->all.report, &profile);
    struct trust trust = trust_measure(&profile, TRUST_ALL_EVENTS);
    update_trust(live, &trust, missed);
    live->latest.duration_ns = now - live->read_at_ns;
    live->all.duration_ns += live->latest.duration_ns;
    live->read_at_ns = now;
    return NULL;
}

void live_report_deinit(struct live_report *live)
{
    ring_follower_free(live->follower);
    symbolizer_free(live->symbolizer);
    report_deinit(&live->latest.report);
    report_deinit(&live->all.report);
}
