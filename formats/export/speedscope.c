/* A named profile in speedscope's own format. It repeats each stack in full, so it is written as
 * it is made and never held in memory. */
#include "formats/export/speedscope.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "formats/export/json.h"
#include "formats/export/sample_order.h"

/* speedscope recognises the format by this address. */
#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

struct writer {
    const struct profile *profile;
    const struct export_options *options;
    FILE *out;
    struct calltree tree;
    struct sample_order order;
    uint32_t *frame_of_function; /* plus one */
    json_t *frames;
    VEC(uint32_t) path;
};

static void writer_deinit(struct writer *writer)
{
    calltree_deinit(&writer->tree);
    sample_order_deinit(&writer->order);
    free(writer->frame_of_function);
    json_decref(writer->frames);
    VEC_FREE(&writer->path);
}

static void write_text(FILE *out, const char *text)
{
    json_auto_t *value = json_text(text);
    json_dumpf(value, out, JSON_ENCODE_ANY);
}

static void write_weight(const struct writer *writer, uint64_t weight)
{
    unsigned unit = profile_count_unit(writer->profile);
    fprintf(writer->out, "%" PRIu64, weight / unit);
    if (weight % unit)
        fprintf(writer->out, ".%03u", (unsigned)(weight % unit));
}

static uint32_t frame_of(struct writer *writer, uint32_t number)
{
    if (!writer->frame_of_function[number]) {
        const struct profile_function *function = &writer->profile->functions.items[number];
        json_t *frame = json_object();
        json_put(frame, "name", json_text(function->name));
        if (function->file)
            json_put(frame, "file", json_text(function->file));
        json_push(writer->frames, frame);
        writer->frame_of_function[number] = (uint32_t)json_array_size(writer->frames);
    }
    return writer->frame_of_function[number] - 1;
}

static void write_stack(struct writer *writer, uint32_t node)
{
    for (const struct calltree_node *nodes = writer->tree.nodes.items; node;
         node = nodes[node].parent)
        VEC_PUSH(&writer->path, frame_of(writer, nodes[node].function));
    for (char separator = '['; writer->path.count; separator = ',')
        fprintf(writer->out, "%c%" PRIu32, separator, writer->path.items[--writer->path.count]);
    putc(']', writer->out);
}

/* Samples in a row that have one stack become one heavier sample, which looks the same. */
static void write_profile(struct writer *writer, const char *name, size_t first, size_t count)
{
    FILE *out = writer->out;
    fputs("{\"type\":\"sampled\",\"name\":", out);
    write_text(out, name);
    fprintf(out, ",\"unit\":\"%s\",\"samples\":[",
            export_weighs_time(writer->profile, writer->options) ? "nanoseconds" : "none");

    AUTO_VEC VEC(uint64_t) weights = {0};
    uint32_t previous = 0;
    for (size_t i = first; i < first + count; i++) {
        uint32_t sample = writer->order.samples.items[i];
        uint32_t node = writer->tree.node_of_sample[sample];
        if (node != previous) {
            fputs(weights.count ? "," : "", out);
            write_stack(writer, node);
            VEC_PUSH(&weights, 0);
            previous = node;
        }
        VEC_LAST(&weights) += export_weight(writer->profile, writer->options,
                                            &writer->profile->samples.items[sample]);
    }

    uint64_t total = 0;
    fputs("],\"weights\":[", out);
    for (size_t i = 0; i < weights.count; i++) {
        fputs(i ? "," : "", out);
        write_weight(writer, weights.items[i]);
        total += weights.items[i];
    }
    fputs("],\"startValue\":0,\"endValue\":", out);
    write_weight(writer, total);
    putc('}', out);
}

static void write_thread(struct writer *writer, const struct sample_track *track)
{
    const struct profile_thread *thread = &writer->profile->threads.items[track->thread];
    AUTO_BUFFER struct buffer name = {0};
    buffer_append_text(&name, sample_order_thread_name(thread));
    if (thread->tid)
        buffer_format(&name, " %" PRIu32, thread->tid);
    write_profile(writer, buffer_text(&name), track->first, track->count);
}

void speedscope_write(struct profile *profile, const struct export_options *options, FILE *out)
{
    CLEANUP(writer_deinit)
    struct writer writer = {
        .profile = profile, .options = options, .out = out, .frames = json_array()};
    calltree_init(&writer.tree, profile, &options->view);
    sample_order_init(&writer.order, profile, options->view.event);
    writer.frame_of_function = alloc_zeroed(profile->functions.count, sizeof(uint32_t));

    fputs("{\"$schema\":\"" SCHEMA "\",\"exporter\":\"microshot@" MICROSHOT_VERSION "\",\"name\":",
          out);
    write_text(out, options->title);
    fputs(",\"profiles\":[", out);
    if (!options->view.threads)
        write_profile(&writer, options->title, 0, writer.order.samples.count);
    for (size_t i = 0; options->view.threads && i < writer.order.tracks.count; i++) {
        fputs(i ? "," : "", out);
        write_thread(&writer, &writer.order.tracks.items[i]);
    }
    fputs("],\"shared\":{\"frames\":", out);
    json_dumpf(writer.frames, out, JSON_COMPACT);
    fputs("}}\n", out);
}
