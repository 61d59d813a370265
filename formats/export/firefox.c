/* A named profile in the Firefox Profiler's processed format: its head, threads and samples. */
#include "formats/export/firefox.h"

#include <inttypes.h>

#include "base/search.h"
#include "base/units.h"
#include "formats/export/firefox_tables.h"
#include "formats/export/json.h"
#include "formats/export/sample_order.h"
#include "formats/profile/trust.h"
#include "formats/profile/wall_clock.h"

/* The profiler upgrades older files as it opens them. This version still has tables for each
 * thread, so only one thread's need be in memory. */
#define PROCESSED_VERSION 48
#define GECKO_VERSION     29

/* The format has no sample that lasts, so waits are cut into about so many pieces in all. */
#define MAX_WAIT_PIECES 500000

#define INSTANT_PHASE 0
#define DUMP_FLAGS    (JSON_COMPACT | JSON_REAL_PRECISION(15))

struct writer {
    struct profile *profile;
    const struct export_options *options;
    struct sample_order order;
    bool timed;
    double interval_ms;
    bool is_wall_clock;
    uint64_t piece; /* the most samples of a wait that one row has */
};

static double milliseconds(uint64_t ns)
{
    return (double)ns / (double)NS_PER_MS;
}

static json_t *describe_categories(bool with_states)
{
    static const struct {
        const char *name, *color;
    } categories[] = {
        [FUNCTION_PROGRAM] = {"Program", "orange"},
        [FUNCTION_LIBRARY] = {"Library", "blue"},
        [FUNCTION_KERNEL] = {"Kernel", "purple"},
        [FUNCTION_JIT] = {"JIT", "green"},
        [FUNCTION_MARKER] = {"Other", "grey"}, /* the grey one is the default */
        [FIREFOX_OTHER_CATEGORY + WALL_RUNNABLE] = {"Runnable", "yellow"},
        [FIREFOX_OTHER_CATEGORY + WALL_WAITING] = {"Idle", "transparent"},
    };
    json_t *list = json_array();
    for (size_t i = 0; i < (with_states ? COUNT_OF(categories) : FIREFOX_OTHER_CATEGORY + 1); i++)
        json_push(list, json_pack("{ss ss s[s]}", "name", categories[i].name, "color",
                                  categories[i].color, "subcategories", "Other"));
    return list;
}

static json_t *describe_marker_schema(void)
{
    return json_pack("[{ss ss ss s[sss] s[{ss ss ss sb}]}]", "name", "Text", "tableLabel",
                     "{marker.name}: {marker.data.name}", "chartLabel", "{marker.data.name}",
                     "display", "marker-chart", "marker-table", "timeline-overview", "data", "key",
                     "name", "label", "Text", "format", "string", "searchable", true);
}

static json_t *describe_meta(const struct writer *writer)
{
    const struct profile *profile = writer->profile;
    json_t *meta = json_object();
    json_put(meta, "version", json_integer(GECKO_VERSION));
    json_put(meta, "preprocessedProfileVersion", json_integer(PROCESSED_VERSION));
    json_put(meta, "product", json_text(writer->options->title));
    json_put(meta, "importedFrom", json_string("microshot"));
    json_put(meta, "interval", json_real(writer->interval_ms));
    json_put(meta, "startTime",
             json_real(milliseconds(profile->sources.items[0].run.start_unix_ns)));
    json_put(meta, "processType", json_integer(0));
    json_put(meta, "stackwalk", json_integer(1));
    json_put(meta, "categories", describe_categories(writer->is_wall_clock));
    json_put(meta, "markerSchema", describe_marker_schema());
    /* These keep it from asking Mozilla's servers for names and sources. */
    json_put(meta, "symbolicated", json_true());
    json_put(meta, "symbolicationNotSupported", json_true());
    json_put(meta, "sourceCodeIsNotOnSearchfox", json_true());
    json_put(meta, "usesOnlyOneStackType", json_true());
    return meta;
}

static json_t *describe_libraries(const struct profile *profile)
{
    json_t *libraries = json_array();
    for (size_t i = 1; i < profile->modules.count; i++) {
        const struct module_description *module = &profile->modules.items[i].description;
        AUTO_BUFFER struct buffer id = {0};
        text_append_hex(&id, module->build_id.bytes, module->build_id.size);
        json_auto_t *path = json_text(module->path);
        json_auto_t *name = json_text(text_base_name(module->path));
        json_push(libraries,
                  json_pack("{sO sO sO sO ss ss ss?}", "name", name, "path", path, "debugName",
                            name, "debugPath", path, "arch", "", "breakpadId", "", "codeId",
                            id.size ? buffer_text(&id) : NULL));
    }
    return libraries;
}

struct row {
    double time_ms, weight;
    size_t stack, order;
};

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->time_ms != b->time_ms ? COMPARE(a->time_ms, b->time_ms) : COMPARE(a->order, b->order);
}

static void add_samples(const struct writer *writer, const struct sample_track *track,
                        struct firefox_tables *tables, json_t *thread)
{
    const struct profile *profile = writer->profile;
    bool weighs_time = export_weighs_time(profile, writer->options);
    double unit = weighs_time ? (double)NS_PER_MS : profile_count_unit(profile);
    AUTO_VEC VEC(struct row) rows = {0};
    for (size_t i = 0; i < track->count; i++) {
        const struct profile_sample *sample =
            &profile->samples.items[writer->order.samples.items[track->first + i]];
        size_t stack = firefox_tables_stack(tables, sample);
        uint64_t step = wall_clock_step(profile, sample);
        uint64_t count = step ? profile_sample_count(profile, sample) : 1;
        double each =
            (double)export_weight(profile, writer->options, sample) / unit / (double)count;
        for (uint64_t done = 0; done < count; done += writer->piece) {
            /* The format needs times, so samples that have none are set one after the other. */
            double time = writer->timed ? milliseconds(sample->time_ns + done * step)
                                        : (double)rows.count * writer->interval_ms;
            VEC_PUSH(&rows, (struct row){time, each * (double)MIN_OF(writer->piece, count - done),
                                         stack, rows.count});
        }
    }
    if (writer->is_wall_clock)
        VEC_SORT(&rows, compare_rows);
    json_t *samples = firefox_table(thread, "samples", FIREFOX_COLUMNS("stack", "time", "weight"));
    VEC_FOREACH(row, &rows)
        firefox_row(samples,
                    json_pack("[o f f]", json_count(row->stack), row->time_ms, row->weight));
    json_put(samples, "weightType", json_string(weighs_time ? "tracing-ms" : "samples"));
}

/* The moment's own thread; or the first, if that one has no samples. */
static const struct sample_track *track_of(const struct writer *writer,
                                           const struct profile_moment *moment)
{
    const struct profile_thread *threads = writer->profile->threads.items;
    const struct sample_track *tracks = writer->order.tracks.items;
    if (moment->thread == PROFILE_NO_THREAD)
        return tracks;
    const struct profile_thread *own = &threads[moment->thread];
    size_t up_to_own =
        SEARCH_COUNT_WHILE(i, writer->order.tracks.count,
                           sample_order_compare_threads(&threads[tracks[i].thread], own) <= 0);
    const struct sample_track *track = &tracks[up_to_own ? up_to_own - 1 : 0];
    return sample_order_compare_threads(&threads[track->thread], own) == 0 ? track : tracks;
}

static void add_markers(const struct writer *writer, const struct sample_track *track,
                        struct firefox_tables *tables, json_t *thread)
{
    json_t *markers =
        firefox_table(thread, "markers",
                      FIREFOX_COLUMNS("name", "startTime", "endTime", "phase", "category", "data"));
    if (!writer->timed)
        return;
    VEC_FOREACH(moment, &writer->profile->moments) {
        bool is_crash = moment->type == MSHOT_RECORD_CRASH;
        if ((!is_crash && moment->type != MSHOT_RECORD_MARK) || track_of(writer, moment) != track)
            continue;
        size_t name = firefox_tables_string(tables, is_crash ? "Crash" : "Mark");
        firefox_row(markers,
                    json_pack("[o f n i i {ss so}]", json_count(name),
                              milliseconds(moment->time_ns), INSTANT_PHASE, FIREFOX_OTHER_CATEGORY,
                              "type", "Text", "name", json_text(moment->text ? moment->text : "")));
    }
}

static json_t *describe_thread(const struct writer *writer, const struct sample_track *track,
                               struct firefox_tables *tables)
{
    const struct profile_thread *own = &writer->profile->threads.items[track->thread];
    json_t *thread =
        json_pack("{ss si sn si sn s[]}", "processType", "default", "processStartupTime", 0,
                  "processShutdownTime", "registerTime", 0, "unregisterTime", "pausedRanges");
    json_put(thread, "name", json_text(sample_order_thread_name(own)));
    if (own->process_name)
        json_put(thread, "processName", json_text(own->process_name));
    json_put(thread, "isMainThread", json_boolean(own->pid == own->tid));
    json_put(thread, "pid", json_sprintf("%" PRIu32, own->pid));
    json_put(thread, "tid", json_count(own->tid));

    firefox_tables_begin_thread(tables, thread);
    add_samples(writer, track, tables, thread);
    add_markers(writer, track, tables, thread);
    return thread;
}

/* The mean time that a sample stands for, where the event says. */
static double interval_ms(const struct profile *profile, uint32_t number)
{
    const struct event_description *event = &profile->events.items[number];
    struct trust trust = trust_measure(profile, number);
    if (event->flags & MSHOT_EVENT_IS_TIME && trust.weight)
        return milliseconds(trust.weight) / (double)trust.samples;
    return event->frequency_hz ? milliseconds(NS_PER_SECOND) / (double)event->frequency_hz : 1;
}

static void write_and_release(json_t *value, FILE *out)
{
    json_dumpf(value, out, DUMP_FLAGS);
    json_decref(value);
}

void firefox_write(struct profile *profile, const struct export_options *options, FILE *out)
{
    struct writer writer = {.profile = profile,
                            .options = options,
                            .timed = true,
                            .interval_ms = interval_ms(profile, options->view.event)};
    writer.is_wall_clock = event_is_wall_clock(&profile->events.items[options->view.event]);
    writer.piece = trust_measure(profile, options->view.event).samples / MAX_WAIT_PIECES + 1;
    VEC_FOREACH(source, &profile->sources)
        writer.timed &= source->has_times;
    sample_order_init(&writer.order, profile, options->view.event);
    CLEANUP(firefox_tables_deinit) struct firefox_tables tables;
    firefox_tables_init(&tables, profile, &options->view);

    fputs("{\"meta\":", out);
    write_and_release(describe_meta(&writer), out);
    fputs(",\"libs\":", out);
    write_and_release(describe_libraries(profile), out);
    fputs(",\"threads\":[", out);
    for (size_t i = 0; i < writer.order.tracks.count; i++) {
        fputs(i ? "," : "", out);
        write_and_release(describe_thread(&writer, &writer.order.tracks.items[i], &tables), out);
    }
    fputs("]}\n", out);
    sample_order_deinit(&writer.order);
}
