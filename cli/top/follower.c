/* Follows a ring that is being written, and keeps a report of its latest samples and of all. */
#include "cli/top/follower.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/units.h"
#include "formats/profile/precise.h"
#include "formats/ring/reader.h"

#define RING_NAME "the live recording"

void follower_init(struct follower *follower, const struct input_options *options,
                   enum grouping grouping, struct notifier *notifier)
{
    *follower = (struct follower){
        .options = options, .symbolizer = input_symbolizer(&options->naming, notifier), .fd = -1};
    struct report_options view = {.grouping = grouping,
                                  .view = {TRUST_ALL_EVENTS, options->no_inline, options->threads}};
    report_init(&follower->latest.report, &view);
    report_init(&follower->all.report, &view);
}

struct error *follower_open(struct follower *follower, const char *path)
{
    follower->read_at_ns = units_now_ns();
    return file_open_regular(path, &follower->fd);
}

static struct error *read_new_samples(struct follower *follower, struct profile *profile)
{
    AUTO_BUFFER struct buffer bytes = {0};
    if (lseek(follower->fd, 0, SEEK_SET) != 0)
        return error_from_errno(errno, "cannot read " RING_NAME);
    TRY(ring_read_fd(follower->fd, RING_NAME, &bytes));
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    TRY(ring_scan_init(&scan, bytes.data, bytes.size));
    return ring_read(
        profile, &scan,
        &(struct ring_read_options){.name = RING_NAME, .skip_samples = follower->received});
}

static struct error *name_and_select(struct follower *follower, struct profile *profile)
{
    const struct selection_options *selection = &follower->options->selection;
    TRY(selection_apply_to_source(selection, profile, 0));
    input_resolve_stacks(follower->symbolizer, profile);
    return selection_apply_patterns(selection, profile, &follower->all.report.options.view);
}

/* The ring's totals are running ones. That it wraps is no loss, unless it did so before we read. */
static void update_trust(struct follower *follower, const struct trust *now, uint64_t missed)
{
    struct trust *all = &follower->all.trust;
    follower->latest.trust = (struct trust){
        .samples = now->samples,
        .truncated = now->truncated,
        .unnamed = now->unnamed,
        .overwritten = missed,
        .lost = now->lost - MIN_OF(all->lost, now->lost),
        .throttlings = now->throttlings - MIN_OF(all->throttlings, now->throttlings),
        .lost_records = now->lost_records,
        .unsampled_threads = now->unsampled_threads,
    };
    all->samples += now->samples;
    all->truncated += now->truncated;
    all->unnamed += now->unnamed;
    all->overwritten += missed;
    all->lost += follower->latest.trust.lost;
    all->throttlings += follower->latest.trust.throttlings;
    all->lost_records = now->lost_records;
    all->unsampled_threads = now->unsampled_threads;
}

struct error *follower_update(struct follower *follower)
{
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    uint64_t now = units_now_ns();
    TRY(read_new_samples(follower, &profile));
    uint64_t received = MAX_OF(profile.sources.items[0].received, follower->received);
    uint64_t fresh = received - follower->received;
    uint64_t missed = fresh - MIN_OF(profile.samples.count, fresh);
    follower->received = received;
    TRY(name_and_select(follower, &profile));

    struct report_options view = follower->latest.report.options;
    report_deinit(&follower->latest.report);
    report_init(&follower->latest.report, &view);
    report_add(&follower->latest.report, &profile);
    report_add(&follower->all.report, &profile);
    struct trust trust = trust_measure(&profile, TRUST_ALL_EVENTS);
    update_trust(follower, &trust, missed);
    follower->latest.duration_ns = now - follower->read_at_ns;
    follower->all.duration_ns += follower->latest.duration_ns;
    follower->read_at_ns = now;
    return NULL;
}

void follower_deinit(struct follower *follower)
{
    cleanup_close(&follower->fd);
    symbolizer_free(follower->symbolizer);
    report_deinit(&follower->latest.report);
    report_deinit(&follower->all.report);
}
