/* A named profile as pprof's gzipped protocol buffer. */
#include "formats/export/pprof.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/export/gzip.h"
#include "formats/export/pprof_fields.h"
#include "formats/export/pprof_samples.h"
#include "formats/profile/trust.h"
#include "formats/profile/wall_clock.h"

/* pprof keeps the file with the function, so code from two files is two functions of one name. */
struct function_key {
    uint32_t name, file;
};

/* The writing of one file. */
struct encoder {
    const struct profile *profile;
    const struct pprof_options *options;
    const struct pprof_samples *samples;
    struct buffer file, message, inner, text;
    struct string_set strings;
    VEC(struct function_key) functions;
    struct intern_index function_index;
    bool *location_used; /* by ID */
};

static void encoder_deinit(struct encoder *encoder)
{
    buffer_deinit(&encoder->file);
    buffer_deinit(&encoder->message);
    buffer_deinit(&encoder->inner);
    buffer_deinit(&encoder->text);
    string_set_deinit(&encoder->strings);
    VEC_FREE(&encoder->functions);
    intern_index_deinit(&encoder->function_index);
    free(encoder->location_used);
}

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
    if (!value)
        return;
    buffer_append_varint(out, field << 3 | WIRE_VARINT);
    buffer_append_varint(out, value);
}

static void put_bytes(struct buffer *out, unsigned field, const void *bytes, size_t size)
{
    buffer_append_varint(out, field << 3 | WIRE_BYTES);
    buffer_append_varint(out, size);
    buffer_append(out, bytes, size);
}

/* Leaves `message` empty for the next one. */
static void put_message(struct buffer *out, unsigned field, struct buffer *message)
{
    put_bytes(out, field, buffer_text(message), message->size);
    message->size = 0;
}

/* A protocol buffer's strings must be UTF-8, which a path need not be. NULL is the empty one. */
static uint32_t string_number(struct encoder *encoder, const char *text)
{
    encoder->text.size = 0;
    if (text)
        text_append_printable(&encoder->text, text, strlen(text));
    return string_set_number(&encoder->strings, buffer_text(&encoder->text), encoder->text.size);
}

static uint32_t marker_location(const struct encoder *encoder, enum frame_kind kind)
{
    return (uint32_t)encoder->profile->locations.count + kind;
}

static void put_value_type(struct encoder *encoder, unsigned field, const char *type,
                           const char *unit)
{
    put_number(&encoder->message, VALUE_TYPE, string_number(encoder, type));
    put_number(&encoder->message, VALUE_UNIT, string_number(encoder, unit));
    put_message(&encoder->file, field, &encoder->message);
}

static char *metric_name(const struct event_identity *event)
{
    char *name = alloc_string(event->counted);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return name;
}

static void put_types(struct encoder *encoder, const struct trust *trust)
{
    put_value_type(encoder, PROFILE_SAMPLE_TYPE,
                   encoder->profile->weights_are_thousandths ? "thousandths" : "samples", "count");
    if (encoder->profile->counts_are_weights || !encoder->profile->events.count)
        return;
    const struct event_description *event =
        &encoder->profile->events.items[encoder->options->view.event];
    bool is_time = event->flags & MSHOT_EVENT_IS_TIME;
    AUTO_FREE char *name =
        encoder->options->for_server
            ? metric_name(&encoder->profile->event_identities.items[encoder->options->view.event])
            : alloc_string(event->name);
    const char *type = event_is_wall_clock(event) ? "wall" : is_time ? "cpu" : name;
    const char *unit = is_time ? "nanoseconds" : "count";
    put_value_type(encoder, PROFILE_SAMPLE_TYPE, type, unit);
    put_value_type(encoder, PROFILE_PERIOD_TYPE, type, unit);
    put_number(&encoder->file, PROFILE_PERIOD,
               event->period ? event->period : trust->weight / MAX_OF(trust->samples, 1));
}

static void put_span(struct encoder *encoder, uint64_t delay_ns)
{
    const struct pprof_options *options = encoder->options;
    const struct profile *profile = encoder->profile;
    uint64_t start = profile->sources.count ? profile->sources.items[0].run.start_unix_ns : 0;
    if (start)
        start += encoder->samples->first_ns;
    put_number(&encoder->file, PROFILE_TIME_NS,
               (options->start_unix_ns ? options->start_unix_ns : start) + delay_ns);
    put_number(&encoder->file, PROFILE_DURATION_NS,
               options->duration_ns ? options->duration_ns
                                    : encoder->samples->last_ns - encoder->samples->first_ns);
}

static void put_label(struct encoder *encoder, const char *key, unsigned field, uint64_t value)
{
    if (!value)
        return;
    put_number(&encoder->inner, LABEL_KEY, string_number(encoder, key));
    put_number(&encoder->inner, field, value);
    put_message(&encoder->message, SAMPLE_LABEL, &encoder->inner);
}

static void put_sample(struct encoder *encoder, const struct pprof_sample *group)
{
    const struct profile *profile = encoder->profile;
    const struct pprof_path *paths = encoder->samples->paths.items;
    for (uint32_t at = group->path; at; at = paths[at].parent) {
        buffer_append_varint(&encoder->inner, paths[at].location);
        encoder->location_used[paths[at].location] = true;
    }
    put_message(&encoder->message, SAMPLE_LOCATIONS, &encoder->inner);

    buffer_append_varint(&encoder->inner, group->tally.samples);
    if (!profile->counts_are_weights)
        buffer_append_varint(&encoder->inner, group->tally.weight);
    put_message(&encoder->message, SAMPLE_VALUES, &encoder->inner);

    const struct profile_thread *thread = &profile->threads.items[group->thread];
    put_label(encoder, "process", LABEL_TEXT, string_number(encoder, thread->process_name));
    if (encoder->options->view.threads)
        put_label(encoder, "thread", LABEL_TEXT, string_number(encoder, thread->name));
    /* A server that merges profiles drops their comments, and keeps their labels. */
    const char *model = trust_model(profile, encoder->options->view.event);
    if (model)
        put_label(encoder, "simulated", LABEL_TEXT, string_number(encoder, model));
    if (!encoder->options->for_server) {
        put_label(encoder, "pid", LABEL_NUMBER, thread->pid);
        put_label(encoder, "tid", LABEL_NUMBER, thread->tid);
    }
    put_message(&encoder->file, PROFILE_SAMPLE, &encoder->message);
}

static void put_line(struct encoder *encoder, const char *name, const char *file, uint32_t line)
{
    struct function_key key = {.name = string_number(encoder, name)};
    key.file = string_number(encoder, file);
    uint32_t number = INTERN(&encoder->function_index, &encoder->functions, &key, sizeof key);
    put_number(&encoder->inner, LINE_FUNCTION, number + 1);
    put_number(&encoder->inner, LINE_NUMBER, line);
    put_message(&encoder->message, LOCATION_LINE, &encoder->inner);
}

static void put_location(struct encoder *encoder, uint32_t number)
{
    const struct profile *profile = encoder->profile;
    const struct profile_location *location = &profile->locations.items[number];
    put_number(&encoder->message, LOCATION_ID, number);
    put_number(&encoder->message, LOCATION_MAPPING, location->module);
    if (!encoder->options->for_server)
        put_number(&encoder->message, LOCATION_ADDRESS, location->address);
    uint32_t count;
    const struct profile_line *lines =
        frames_shown_lines(profile, &encoder->options->view, number, &count);
    for (const struct profile_line *line = lines; line < lines + count; line++)
        put_line(encoder, profile->functions.items[line->function].name, line->file, line->line);
    put_message(&encoder->file, PROFILE_LOCATION, &encoder->message);
}

static void put_mapping(struct encoder *encoder, uint32_t number, uint64_t limit)
{
    const struct module_description *module = &encoder->profile->modules.items[number].description;
    AUTO_BUFFER struct buffer build_id = {0};
    text_append_hex(&build_id, module->build_id.bytes, module->build_id.size);
    put_number(&encoder->message, MAPPING_ID, number);
    put_number(&encoder->message, MAPPING_LIMIT, limit);
    put_number(&encoder->message, MAPPING_FILE, string_number(encoder, module->path));
    put_number(&encoder->message, MAPPING_BUILD_ID, string_number(encoder, buffer_text(&build_id)));
    /* These stop pprof from naming the addresses again, from whatever is at the path by now. */
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
        put_number(&encoder->message, field, true);
    put_message(&encoder->file, PROFILE_MAPPING, &encoder->message);
}

static void put_locations_and_mappings(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    AUTO_FREE uint64_t *limits = alloc_zeroed(profile->modules.count, sizeof *limits);
    for (uint32_t i = 1; i < profile->locations.count; i++) {
        if (!encoder->location_used[i])
            continue;
        const struct profile_location *location = &profile->locations.items[i];
        limits[location->module] = MAX_OF(limits[location->module], location->address + 1);
        put_location(encoder, i);
    }
    for (enum frame_kind kind = 0; kind < FRAME_KINDS; kind++) {
        if (!encoder->location_used[marker_location(encoder, kind)])
            continue;
        put_number(&encoder->message, LOCATION_ID, marker_location(encoder, kind));
        put_line(encoder, encoder->samples->marker_names[kind], NULL, 0);
        put_message(&encoder->file, PROFILE_LOCATION, &encoder->message);
    }
    /* pprof takes the first mapping for the main program. */
    for (int programs = 1; programs >= 0; programs--)
        for (uint32_t i = 1; i < profile->modules.count; i++)
            if (limits[i] &&
                (profile->modules.items[i].description.kind == MSHOT_MODULE_PROGRAM) == programs)
                put_mapping(encoder, i, limits[i]);
}

/* There is no system name: given one, pprof would shorten C++ names again and merge some. */
static void put_functions(struct encoder *encoder)
{
    for (size_t i = 0; i < encoder->functions.count; i++) {
        put_number(&encoder->message, FUNCTION_ID, i + 1);
        put_number(&encoder->message, FUNCTION_NAME, encoder->functions.items[i].name);
        put_number(&encoder->message, FUNCTION_FILE, encoder->functions.items[i].file);
        put_message(&encoder->file, PROFILE_FUNCTION, &encoder->message);
    }
}

/* What the files of one profile share. */
struct job {
    const struct profile *profile;
    const struct pprof_options *options;
    struct pprof_samples samples;
    struct trust trust;
};

static void job_init(struct job *job, const struct profile *profile,
                     const struct pprof_options *options)
{
    *job = (struct job){profile, options, .trust = trust_measure(profile, options->view.event)};
    pprof_samples_init(&job->samples, profile, options);
}

static void job_deinit(struct job *job)
{
    pprof_samples_deinit(&job->samples);
}

/* A file of `count` samples, not yet compressed. The caller releases it. */
static struct buffer encode(const struct job *job, size_t first, size_t count, uint64_t delay_ns)
{
    const struct profile *profile = job->profile;
    CLEANUP(encoder_deinit)
    struct encoder encoder = {profile, job->options, .samples = &job->samples};
    encoder.location_used = alloc_zeroed(profile->locations.count + FRAME_KINDS, sizeof(bool));
    string_number(&encoder, NULL); /* string 0 must be the empty one */

    put_types(&encoder, &job->trust);
    put_span(&encoder, delay_ns);
    for (size_t i = first; i < first + count; i++)
        put_sample(&encoder, &job->samples.list.items[i]);
    put_locations_and_mappings(&encoder);
    put_functions(&encoder);

    const char *model = trust_model(profile, job->options->view.event);
    AUTO_FREE char *simulated = model ? alloc_format("simulated with %s", model) : NULL;
    if (simulated)
        put_number(&encoder.file, PROFILE_COMMENT, string_number(&encoder, simulated));
    AUTO_BUFFER struct buffer caveats = {0};
    if (trust_describe(&job->trust, &caveats))
        put_number(&encoder.file, PROFILE_COMMENT, string_number(&encoder, buffer_text(&caveats)));
    VEC_FOREACH(string, &encoder.strings.entries)
        put_bytes(&encoder.file, PROFILE_STRING, string->text, string->length);
    struct buffer file = encoder.file;
    encoder.file = (struct buffer){0};
    return file;
}

struct error *pprof_encode(const struct profile *profile, const struct pprof_options *options,
                           struct buffer *out)
{
    CLEANUP(job_deinit) struct job job;
    job_init(&job, profile, options);
    AUTO_BUFFER struct buffer file = encode(&job, 0, job.samples.list.count, 0);
    return gzip_append(out, file.data, file.size);
}

struct error *pprof_encode_parts(const struct profile *profile, const struct pprof_options *options,
                                 struct pprof_limits limits, pprof_parts *parts)
{
    CLEANUP(job_deinit) struct job job;
    job_init(&job, profile, options);
    size_t total = job.samples.list.count, count = limits.samples;
    for (size_t first = 0, made = 0; first < total;) {
        count = MIN_OF(MIN_OF(count, limits.samples), total - first);
        AUTO_BUFFER struct buffer file = encode(&job, first, count, made * NS_PER_MS);
        if (file.size <= limits.plain_bytes || count == 1) {
            struct pprof_part part = {.plain_bytes = file.size};
            for (size_t end = first + count; first < end; first++)
                part.samples += job.samples.list.items[first].tally.samples;
            VEC_PUSH(parts, part);
            TRY(gzip_append(&VEC_LAST(parts).file, file.data, file.size));
            made++;
        }
        /* Size grows more slowly than the count, since stacks share names. So aim a little low. */
        count = MAX_OF(count * limits.plain_bytes / file.size * 7 / 8, 1);
    }
    return NULL;
}
