/* How a profile's runs ended, for the page. */
#include "viewer/html/post_mortem.h"

#include "base/cleanup.h"
#include "formats/export/json.h"
#include "viewer/html/annotations.h"
#include "viewer/info/ending.h"
#include "viewer/info/overview.h"

static char *written_by(void (*write)(const struct overview *, FILE *),
                        const struct overview *overview)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out) {
        write(overview, out);
        fclose(out);
    }
    return text;
}

/* Line by line, since a line's end is not printable. */
static json_t *describe_lines(char *text)
{
    json_t *lines = json_array();
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        json_push(lines, json_text(line));
    return lines;
}

static json_t *describe_crash(const struct overview *overview, const struct profile_moment *crash)
{
    const struct profile *profile = overview->profile;
    AUTO_BUFFER struct buffer cause = {0};
    crash_describe(crash, &cause);
    return json_pack("{so so so so}", "cause", json_text(buffer_text(&cause)), "time",
                     json_count(crash->time_ns), "thread",
                     annotations_thread(profile, crash->thread), "facts",
                     overview_describe_crash(overview, crash));
}

json_t *post_mortem_describe(const struct graph *graph, size_t layer)
{
    const struct calltree *tree = &graph->layers.items[layer].tree;
    AUTO_ENDING struct ending ending;
    ending_init(&ending, tree->profile);
    if (!ending.notes.count)
        return json_null();
    CLEANUP(overview_deinit) struct overview overview;
    overview_init(&overview, tree->profile, tree->view.event);
    if (overview.crash)
        overview.source = &tree->profile->sources.items[overview.crash->source];

    json_t *notes = json_array(), *crashes = json_array();
    VEC_FOREACH(note, &ending.notes)
        json_push(notes, json_pack("{ss so sb}", "lead", note->lead, "text", json_text(note->text),
                                   "isGrave", note->is_grave));
    VEC_FOREACH(crash, &ending.crashes)
        json_array_insert_new(crashes, *crash == overview.crash ? 0 : json_array_size(crashes),
                              describe_crash(&overview, *crash));
    AUTO_FREE char *text = written_by(overview_write_text, &overview);
    AUTO_FREE char *json = written_by(overview_write_json, &overview);
    json_t *info = json ? json_loads(json, 0, NULL) : NULL;
    json_object_del(info, "threads"); /* which may be very many, and the page has its own */
    json_object_del(info, "crash");
    return json_pack("{so so so? so}", "notes", notes, "crashes", crashes, "info", info, "text",
                     describe_lines(text));
}
