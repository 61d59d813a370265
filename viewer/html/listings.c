/* The hot functions' instructions and source, as the page gets them. */
#include "viewer/html/listings.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/export/json.h"
#include "viewer/terminal/annotate/jumps.h"

struct describer {
    struct listings *listings;
    const struct graph *graph;
    struct places *places;
    struct sources *sources;
    uint32_t site_count;
    struct map
        owners; /* of one annotation: the graph's function, by the pointer to its other name */
    json_t *files;
};

/* Overloads share a listing, and each has its own rows in it. */
static uint32_t owner_of(struct describer *describer, const struct profile_line *line)
{
    struct map_entry *entry = map_insert(&describer->owners, (uintptr_t)line->other_name);
    const struct graph *graph = describer->graph;
    for (size_t i = 1; !entry->value && i < graph->functions.count; i++)
        if (graph->functions.items[i].number == line->function &&
            graph->functions.items[i].other_name == line->other_name)
            entry->value = i;
    return (uint32_t)entry->value;
}

static json_t *describe_file(const struct describer *describer, const char *path)
{
    json_t *name = json_text(path);
    json_t *file = json_object_get(describer->files, json_string_value(name));
    if (!file) {
        const struct source_text *source = sources_find(describer->sources, path);
        AUTO_FREE char *caveat = source_text_caveat(source, describer->listings->profile);
        file = json_pack("{s{} so}", "lines", "caveat", json_text(caveat ? caveat : ""));
        json_object_set_new(describer->files, json_string_value(name), file);
    }
    json_decref(name);
    return file;
}

static void add_source(const struct describer *describer, const char *path, uint64_t first,
                       uint64_t last)
{
    json_t *lines = json_object_get(describe_file(describer, path), "lines");
    const struct source_text *source = sources_find(describer->sources, path);
    for (uint64_t number = first; number <= MIN_OF(last, source->line_starts.count); number++) {
        char key[sizeof "18446744073709551615"];
        snprintf(key, sizeof key, "%" PRIu64, number);
        AUTO_BUFFER struct buffer text = {0};
        if (!json_object_get(lines, key) && source_text_line(source, (uint32_t)number, &text))
            json_put(lines, key, json_text(buffer_text(&text)));
    }
}

static uint32_t with_context(uint32_t line)
{
    return line > SOURCE_CONTEXT ? line - SOURCE_CONTEXT : 1;
}

/* All of a short function, and of a long one what lies around its samples. */
static void add_sources(const struct describer *describer, const struct annotation *annotation)
{
    CLEANUP(map_deinit) struct map ranges = {0}; /* by path: the first line, above the last */
    VEC_FOREACH(code, &annotation->code) {
        const struct profile_line *line = annotation_line(annotation, code->location);
        if (!line || !line->file || !line->line)
            continue;
        uint64_t *range = &map_insert(&ranges, (uintptr_t)line->file)->value;
        uint64_t first = *range ? MIN_OF(*range >> 32, line->line) : line->line;
        *range = first << 32 | MAX_OF((uint32_t)*range, line->line);
        if (code->costs)
            add_source(describer, line->file, with_context(line->line),
                       (uint64_t)line->line + SOURCE_CONTEXT);
    }
    VEC_FOREACH(code, &annotation->code) {
        const struct profile_line *line = annotation_line(annotation, code->location);
        uint64_t *range =
            line && code->costs ? &map_insert(&ranges, (uintptr_t)line->file)->value : NULL;
        if (!range || !*range)
            continue;
        uint32_t first = (uint32_t)(*range >> 32), last = (uint32_t)*range;
        if (last - first < SHORT_FUNCTION_LINES)
            add_source(describer, line->file, with_context(first), last);
        *range = 0;
    }
}

static void put_origin(struct describer *describer, const struct annotation *annotation,
                       uint32_t location, json_t *row)
{
    const struct profile *profile = annotation->profile;
    const struct profile_line *line = profile_lines(profile, location);
    if (!profile->locations.items[location].line_count || !line->file || !line->line)
        return;
    json_put(row, "origin", json_count(places_of_line(describer->places, line)));
    if (line->function != annotation->function)
        json_put(row, "inlined", json_text(profile->functions.items[line->function].name));
    add_source(describer, line->file, line->line, line->line);
}

static json_t *describe_row(struct describer *describer, const struct annotation *annotation,
                            const struct jump_row *shown, const struct site *sites, size_t count)
{
    const struct code_line *code = shown->code;
    const struct profile_line *line = annotation_line(annotation, code->location);
    const struct profile_line *owner =
        line || !count ? line : annotation_line(annotation, sites->location);
    json_t *numbers = json_array();
    for (size_t i = 0; i < count; i++) {
        uint32_t *number = &describer->listings->site_of_location[sites[i].location];
        if (!*number)
            *number = ++describer->site_count;
        json_push(numbers, json_count(*number));
    }
    AUTO_FREE char *text = annotation_instruction_text(annotation, code);
    json_t *row = json_pack(
        "{so so so ss ss sb so so}", "fn", json_count(owner ? owner_of(describer, owner) : 0),
        "address", json_sprintf("%" PRIx64, code->address), "text", json_text(text), "beside",
        shown->beside, "above", shown->above, "followsGap", shown->follows_gap, "sites", numbers,
        "place", json_count(line && line->line ? places_of_line(describer->places, line) : 0));
    put_origin(describer, annotation, code->location, row);
    return row;
}

static void add_rows(struct describer *describer, const struct annotation *annotation, json_t *rows)
{
    CLEANUP(jump_rows_deinit) struct jump_rows shown;
    jump_rows_init(&shown, annotation, false, true);
    map_clear(&describer->owners);
    VEC_FOREACH(row, &shown.list)
        json_push(rows, describe_row(describer, annotation, row,
                                     annotation->sites.items + row->code->first_site,
                                     row->code->site_count));
}

static uint32_t link_to(struct listings *listings, uint32_t outer, uint32_t site)
{
    struct chain_link link = {outer, site};
    return INTERN(&listings->link_index, &listings->links, &link, sizeof link);
}

json_t *listings_init(struct listings *listings, const struct graph *graph,
                      const struct hot_code *code, struct places *places)
{
    const struct profile *profile = graph_profile(graph, 0);
    *listings = (struct listings){
        .profile = profile,
        .site_of_location = alloc_zeroed(profile->locations.count, sizeof(uint32_t)),
        .chain_of_stack = alloc_zeroed(profile->stacks.count, sizeof(uint32_t)),
    };
    struct describer describer = {listings, graph, places, code->sources, .files = json_object()};
    json_t *rows = json_array();
    VEC_FOREACH(annotation, &code->functions) {
        add_rows(&describer, annotation, rows);
        add_sources(&describer, annotation);
    }
    map_deinit(&describer.owners);

    link_to(listings, 0, 0);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        uint32_t outer = listings->chain_of_stack[profile->stacks.items[i].parent];
        uint32_t site = listings->site_of_location[profile->stacks.items[i].location];
        listings->chain_of_stack[i] = site ? link_to(listings, outer, site) : outer;
    }
    return json_pack("{so so}", "instructions", rows, "files", describer.files);
}

uint32_t listings_chain(struct listings *listings, const struct profile_sample *sample)
{
    if (!listings->profile)
        return 0;
    uint32_t chain = listings->chain_of_stack[sample->stack];
    uint32_t location = listings->profile->stacks.items[sample->stack].location;
    return listings->site_of_location[location] ? chain : link_to(listings, chain, 0);
}

void listings_deinit(struct listings *listings)
{
    free(listings->site_of_location);
    free(listings->chain_of_stack);
    VEC_FREE(&listings->links);
    intern_index_deinit(&listings->link_index);
}
