/* Gathers what `info` says of a recording. */
#include "viewer/info/overview.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/signals.h"
#include "base/units.h"
#include "formats/profile/wall_clock.h"

/* Enough to tell a hot function from a stray one, and a fifth of a second at the default rate. */
enum {
    FINAL_SAMPLES = 200
};

/* The tally of the row for `key`, which is added with `number` if new. */
static struct tally *tally_of(overview_rows *rows, struct map *places, uint64_t key,
                              uint32_t number)
{
    struct map_entry *place = map_insert(places, key);
    if (!place->value) {
        VEC_PUSH(rows, (struct overview_row){.number = number});
        place->value = rows->count;
    }
    return &rows->items[place->value - 1].tally;
}

static int compare_rows(const void *left, const void *right)
{
    const struct overview_row *a = left, *b = right;
    return a->tally.weight != b->tally.weight ? COMPARE(b->tally.weight, a->tally.weight)
                                              : COMPARE(a->number, b->number);
}

static const struct profile_location *innermost(const struct profile *profile,
                                                const struct profile_sample *sample)
{
    return &profile->locations.items[profile->stacks.items[sample->stack].location];
}

static void tally_samples(struct overview *overview)
{
    const struct profile *profile = overview->profile;
    CLEANUP(map_deinit) struct map modules = {0};
    CLEANUP(map_deinit) struct map threads = {0};
    for (uint32_t i = 1; i < profile->modules.count; i++)
        if (profile->modules.items[i].description.kind != MSHOT_MODULE_MEMORY)
            tally_of(&overview->modules, &modules, i, i);

    overview->first_ns = overview->trust.samples ? UINT64_MAX : 0;
    VEC_FOREACH(sample, &profile->samples) {
        if (sample->event != overview->event)
            continue;
        uint32_t module = innermost(profile, sample)->module;
        if (module)
            tally_add_sample(tally_of(&overview->modules, &modules, module, module), profile,
                             sample);
        overview->first_ns = MIN_OF(overview->first_ns, sample->time_ns);
        overview->last_ns = MAX_OF(overview->last_ns, wall_clock_last_time(profile, sample));
    }
    VEC_FOREACH(sample, profile->thread_sums.count ? &profile->thread_sums : &profile->samples) {
        const struct profile_thread *thread = &profile->threads.items[sample->thread];
        if (sample->event != overview->event || !thread->process_name)
            continue;
        /* It stays one thread when its process gets another command line or cgroup. */
        uint64_t key = hash_bytes(thread, offsetof(struct profile_thread, command));
        tally_add_sample(tally_of(&overview->threads, &threads, key, sample->thread), profile,
                         sample);
    }
    VEC_SORT(&overview->modules, compare_rows);
    VEC_SORT(&overview->threads, compare_rows);
}

static void find_the_end(struct overview *overview)
{
    const struct profile_moment *killed = NULL;
    VEC_FOREACH(moment, &overview->profile->moments) {
        if (moment->type == MSHOT_RECORD_CRASH && !overview->crash)
            overview->crash = moment;
        /* Of several runs, one that ended well must not hide one that failed. */
        const struct profile_moment *end = overview->exit;
        if (moment->type == MSHOT_RECORD_EXIT && !(end && end->run && (end->signal || end->code)))
            overview->exit = moment;
        if (moment->type == MSHOT_RECORD_EXIT && signal_is_crash(moment->signal) && !killed)
            killed = moment;
    }
    if (!overview->crash || (killed && !overview->crash->stack && !overview->crash->text))
        overview->crash = killed;
}

static bool led_up_to(const struct profile *profile, const struct profile_sample *sample,
                      const struct profile_moment *crash)
{
    if (!crash)
        return true;
    /* A watchdog's reset is noted by the next run, which knows neither its time nor its task. */
    bool same_process =
        crash->thread == PROFILE_NO_THREAD ||
        profile->threads.items[sample->thread].pid == profile->threads.items[crash->thread].pid;
    return same_process && (!crash->time_ns || sample->time_ns <= crash->time_ns);
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct profile_sample *a = *(const struct profile_sample *const *)left;
    const struct profile_sample *b = *(const struct profile_sample *const *)right;
    return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : COMPARE(b, a);
}

static void keep_newest(struct overview *overview)
{
    VEC_SORT(&overview->final_samples, compare_newest_first);
    overview->final_samples.count = MIN_OF(overview->final_samples.count, FINAL_SAMPLES);
}

static void tally_final_samples(struct overview *overview)
{
    const struct profile *profile = overview->profile;
    for (size_t i = profile->samples.count; i--;) {
        const struct profile_sample *sample = &profile->samples.items[i];
        bool too_old = overview->final_samples.count >= FINAL_SAMPLES &&
                       sample->time_ns < overview->final_samples.items[FINAL_SAMPLES - 1]->time_ns;
        if (sample->event != overview->event || too_old ||
            profile->extras.items[sample->extra].is_merged ||
            !led_up_to(profile, sample, overview->crash))
            continue;
        VEC_PUSH(&overview->final_samples, sample);
        if (overview->final_samples.count % FINAL_SAMPLES == 0)
            keep_newest(overview);
    }
    keep_newest(overview);

    CLEANUP(map_deinit) struct map places = {0};
    VEC_FOREACH(sample, &overview->final_samples) {
        const struct profile_location *location = innermost(profile, *sample);
        overview->final_weight += (*sample)->weight;
        if (!location->line_count)
            continue;
        uint32_t function = profile->lines.items[location->first_line].function;
        tally_add_sample(tally_of(&overview->final_functions, &places, function, function), profile,
                         *sample);
    }
    VEC_SORT(&overview->final_functions, compare_rows);
}

void overview_init(struct overview *overview, const struct profile *profile, uint32_t event)
{
    *overview = (struct overview){
        .profile = profile,
        .source = profile->sources.items,
        .event = event,
        .trust = trust_measure(profile, event),
    };
    cuts_init(&overview->cuts, profile, event);
    tally_samples(overview);
    find_the_end(overview);
    if (overview->source->format_version)
        tally_final_samples(overview);
}

/* A recorder that was killed has samples from after the last total that it stored. */
uint64_t overview_wall_ns(const struct profile_source *source)
{
    uint64_t sum_ns = 0;
    VEC_FOREACH(run, &source->runs)
        sum_ns += source->is_on_calendar && run->was_read ? run->wall_ns : 0;
    return MAX_OF(sum_ns, source->totals[MSHOT_TOTALS_WALL_NS]);
}

void overview_deinit(struct overview *overview)
{
    cuts_deinit(&overview->cuts);
    VEC_FREE(&overview->modules);
    VEC_FREE(&overview->threads);
    VEC_FREE(&overview->final_samples);
    VEC_FREE(&overview->final_functions);
}

const char *overview_route(const struct profile_source *source)
{
    static const char *const names[] = {
        [MSHOT_ROUTE_PERF] = "perf",     [MSHOT_ROUTE_BPF] = "bpf",
        [MSHOT_ROUTE_SIGNAL] = "signal", [MSHOT_ROUTE_FIRMWARE] = "firmware",
        [MSHOT_ROUTE_SIM] = "sim",       [MSHOT_ROUTE_PROC] = "proc",
        [MSHOT_ROUTE_GDB] = "gdb",
    };
    size_t route = source->run.route;
    return source->foreign_format             ? source->foreign_format
           : !source->format_version          ? "text"
           : route && route < COUNT_OF(names) ? names[route]
                                              : "unknown";
}

uint64_t overview_period(const struct event_description *event, const struct trust *trust)
{
    return event->period || !trust->samples ? event->period : trust->weight / trust->samples;
}

double overview_rate_hz(const struct event_description *event, const struct trust *trust)
{
    bool is_time = event->flags & MSHOT_EVENT_IS_TIME;
    if (!is_time || !trust->weight)
        return 0;
    double rate = (double)trust->samples * (double)NS_PER_SECOND / (double)trust->weight;
    /* Periods that were skipped lower the rate, although each sample stands for just one. */
    const struct balance *balance = &trust->unsampled.balance;
    double skipped = (double)balance->causes[MSHOT_UNSAMPLED_SKIPPED];
    return unsampled_is_notable(&trust->unsampled) && skipped
               ? rate * (double)balance->sampled / ((double)balance->sampled + skipped)
               : rate;
}
