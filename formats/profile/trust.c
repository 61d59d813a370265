/* How far to trust a named profile. */
#include "formats/profile/trust.h"

#include "base/units.h"
#include "formats/profile/wall_clock.h"

static bool is_unnamed(const struct profile *profile, uint32_t stack)
{
    uint32_t location = profile->stacks.items[stack].location;
    return !profile->locations.items[location].line_count ||
           profile->functions.items[profile_lines(profile, location)->function].unnamed;
}

/* Amounts of two events cannot be added, so with all events the first that has a balance is taken.
 */
struct unsampled trust_measure_unsampled(const struct profile *profile, uint32_t event)
{
    struct balance sum = {0};
    uint64_t samples = 0;
    VEC_FOREACH(source, &profile->sources) {
        if (source->balance.used && event == TRUST_ALL_EVENTS)
            event = source->balance.event;
        if (!source->balance.used || source->balance.event != event)
            continue;
        balance_add(&sum, &source->balance);
        samples += source->received;
    }
    return sum.used ? unsampled_of(&sum, &profile->events.items[event], samples)
                    : (struct unsampled){0};
}

static uint64_t count_other_runs(const struct profile_source *source)
{
    uint64_t read = 0, others = 0;
    VEC_FOREACH(run, &source->runs)
        *(run->was_read ? &read : &others) += run->samples;
    return source->run.route == MSHOT_ROUTE_FIRMWARE && others > read ? others : 0;
}

struct trust trust_measure(const struct profile *profile, uint32_t event)
{
    struct trust trust = {.unsampled = trust_measure_unsampled(profile, event),
                          .counts_rows = wall_clock_is_among_events(profile)};
    VEC_FOREACH(sample, &profile->samples) {
        if (event != TRUST_ALL_EVENTS && sample->event != event)
            continue;
        uint64_t count = profile_sample_count(profile, sample);
        trust.samples += count;
        trust.weight += sample->weight;
        trust.truncated += sample->flags & MSHOT_SAMPLE_TRUNCATED ? count : 0;
        trust.by_instructions += sample->flags & MSHOT_SAMPLE_BY_INSTRUCTIONS ? count : 0;
        trust.by_frame_pointer += sample->flags & MSHOT_SAMPLE_FRAME_POINTER ? count : 0;
        trust.walked_in_kernel += sample->flags & MSHOT_SAMPLE_WALKED_IN_KERNEL ? count : 0;
        trust.unnamed += is_unnamed(profile, sample->stack) ? count : 0;
    }
    uint64_t unit = profile_count_unit(profile);
    trust.samples = (trust.samples + unit - 1) / unit;
    trust.truncated = (trust.truncated + unit - 1) / unit;
    trust.unnamed = (trust.unnamed + unit - 1) / unit;
    VEC_FOREACH(source, &profile->sources) {
        trust.lost += source->totals[MSHOT_TOTALS_LOST];
        trust.overwritten += source->overwritten;
        trust.damaged_samples += source->damaged_samples;
        trust.damaged_blocks += source->damaged_blocks;
        trust.throttlings += source->totals[MSHOT_TOTALS_THROTTLED];
        trust.lost_records += source->totals[MSHOT_TOTALS_LOST_RECORDS];
        trust.unsampled_threads += source->totals[MSHOT_TOTALS_UNSAMPLED_THREADS];
        trust.in_other_runs += count_other_runs(source);
    }
    return trust;
}

double trust_doubt(const struct trust *trust)
{
    const struct unsampled *unsampled = &trust->unsampled;
    return (double)unsampled_in_doubt(unsampled) / (double)MAX_OF(unsampled->balance.sampled, 1);
}

const char *trust_model(const struct profile *profile, uint32_t event)
{
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].model && (event == TRUST_ALL_EVENTS || event == i))
            return profile->events.items[i].model;
    return NULL;
}

bool trust_describe(const struct trust *trust, struct buffer *out)
{
    const struct {
        uint64_t count, out_of;
        const char *noun, *fate;
    } findings[] = {
        {trust->lost, trust->lost + trust->samples + trust->overwritten, "sample", "lost"},
        {trust->damaged_blocks, 0, "block", "damaged or cut off"},
        {trust->damaged_samples, 0, "sample", "gone with them"},
        {trust->truncated, trust->samples, "stack", "truncated"},
        {trust->unnamed, trust->samples, "sample", "in unnamed code"},
        {trust->overwritten, 0, trust->counts_rows ? "older row" : "older sample",
         trust->counts_rows ? "overwritten (a row can be a whole wait)" : "overwritten"},
        {trust->throttlings, 0, "spell", "of throttling"},
        {trust->lost_records, 0, "record", "of mappings or threads lost"},
        {trust->unsampled_threads, 0, "thread", "not sampled"},
        {trust->in_other_runs, 0, "sample", "of other runs left out (see --run)"},
    };
    size_t start = out->size;
    if (unsampled_is_notable(&trust->unsampled))
        unsampled_describe(&trust->unsampled, out);
    for (size_t i = 0; i < COUNT_OF(findings); i++) {
        uint64_t count = findings[i].count;
        if (!count)
            continue;
        buffer_format(out, "%s%s %s%s ", out->size > start ? ", " : "", units_count(count).text,
                      findings[i].noun, count == 1 ? "" : "s");
        if (findings[i].out_of)
            buffer_format(out, "(%s) ", units_share(count, findings[i].out_of).text);
        buffer_append_text(out, findings[i].fate);
    }
    return out->size > start;
}
