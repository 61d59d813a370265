/* microshot diff: what grew and shrank between two profiles. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "cli/output/picture_file.h"
#include "cli/output/result_file.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "formats/profile/runs.h"
#include "formats/profile/trust.h"
#include "viewer/diff/change_json.h"
#include "viewer/diff/change_text.h"

#define DEFAULT_ROWS 30

static const struct option_list default_paths = {(const char *[]){DEFAULT_RECORDING}, 1};

struct diff_options {
    const char *output, *fail_above;
    const char *spans[2]; /* by layer */
    struct option_number limit;
    bool normalize, json;
    struct picture_options picture;
    struct input_options input;
};

static struct error *parse_percent(const char *text, double *percent)
{
    char *end;
    *percent = strtod(text, &end);
    if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(*percent) || *percent < 0)
        return error_usage("--fail-above takes a percentage, such as 5 or 2.5, not '%s'", text);
    return NULL;
}

/* If the files have several events, the later file shows the one that the earlier file shows. */
static void choose_same_event(const struct input *before, struct input *after)
{
    const char *name = before->profile.events.items[before->view.event].name;
    const struct event_description *events = after->profile.events.items;
    for (uint32_t i = 0; i < after->profile.events.count; i++)
        if (strcmp(events[after->view.event].name, name) != 0 &&
            events_are_alike(&after->profile.event_identities.items[i],
                             &before->profile.event_identities.items[before->view.event]))
            after->view.event = i;
}

/* If only one of two folded files has decimal counts, the other must take its unit. */
static struct error *match_fractions(struct profile *profile, const struct profile *other)
{
    if (!profile->counts_are_weights || profile->weights_are_thousandths ||
        !other->weights_are_thousandths)
        return NULL;
    unsigned unit = profile_count_unit(other);
    if (trust_measure(profile, TRUST_ALL_EVENTS).weight > UINT64_MAX / unit)
        return error_new("the counts in %s are too large to compare with decimal ones",
                         profile->sources.items[0].name);
    VEC_FOREACH(sample, &profile->samples)
        sample->weight *= unit;
    profile->weights_are_thousandths = true;
    return NULL;
}

static bool has_samples(const struct input *input)
{
    return trust_measure(&input->profile, input->view.event).samples;
}

static struct error *load_side(const struct diff_options *options, const struct option_list *paths,
                               size_t layer, unsigned flags, struct input *input)
{
    struct input_options own = options->input;
    const char *span = options->spans[layer], *dots = span ? strstr(span, "..") : NULL;
    AUTO_FREE char *from = dots && dots > span ? alloc_copy(span, (size_t)(dots - span)) : NULL;
    if (dots) {
        own.selection.from = from;
        own.selection.to = dots[2] ? dots + 2 : NULL;
    }
    struct error *error =
        input_load(input, &own, &paths->items[MIN_OF(layer, paths->count - 1)], 1, flags);
    if (error || !span)
        return span ? error_wrap(error, "--%s %s", layer == LAYER_BEFORE ? "before" : "after", span)
                    : error;
    struct profile_source *source = input->profile.sources.items;
    AUTO_FREE char *name = alloc_format("%s, %s", source->name, span);
    source->is_one_span |= profile_run_count(&input->profile) == 1;
    source->name = profile_text(&input->profile, name);
    return NULL;
}

/* How much of the span the recording reaches over. */
static uint64_t length_of_span(const struct input *input)
{
    const struct profile_source *source = input->profile.sources.items;
    struct time_span span = time_span_is_empty(source->span) ? ALL_TIME : source->span;
    return MIN_OF(span.to_ns, source->extent.to_ns) - MAX_OF(span.from_ns, source->extent.from_ns);
}

/* What makes the two sides unlike. The terminal and the picture both say it. */
struct cautions {
    const char *texts[3];
    size_t count;
    struct arena arena;
};

static void cautions_deinit(struct cautions *cautions)
{
    arena_deinit(&cautions->arena);
}

static void add_caution(struct cautions *cautions, const char *cause, const char *advice)
{
    message("%s, which will look like a change\n  %s", cause, advice);
    AUTO_FREE char *text = alloc_format("%s, which will look like a change; %s", cause, advice);
    cautions->texts[cautions->count++] = arena_string(&cautions->arena, text);
}

static void warn_of_unequal_spans(const struct input *before, const struct input *after,
                                  struct cautions *cautions)
{
    enum {
        NOTABLE_ONE_IN = 20
    };
    uint64_t first = length_of_span(before), second = length_of_span(after);
    if (MAX_OF(first, second) - MIN_OF(first, second) <= MAX_OF(first, second) / NOTABLE_ONE_IN)
        return;
    AUTO_FREE char *cause = alloc_format("the recording has %s of one span and %s of the other",
                                         units_duration(first).text, units_duration(second).text);
    add_caution(cautions, cause,
                "choose spans of equal length, or compare shares with --normalize");
}

/* What --focus picks may be new or gone, so it may leave one side empty. Any other empty side is
 * a mistake, which must not pass for a gain. */
static struct error *load_sides(const struct diff_options *options, const struct option_list *paths,
                                struct input *before, struct input *after)
{
    unsigned flags = INPUT_QUIET | INPUT_DEFER_RULES;
    TRY(load_side(options, paths, LAYER_BEFORE, flags, before));
    TRY(load_side(options, paths, LAYER_AFTER, flags | INPUT_ALL_EVENTS, after));
    stack_rules_meet(&before->rules, &after->profile, &after->view);
    stack_rules_apply(&before->rules, &before->profile, &before->view);
    stack_rules_apply(&before->rules, &after->profile, &after->view);
    choose_same_event(before, after);
    if (!has_samples(before) && !has_samples(after))
        return error_hint(error_new("no samples in either file match the selection"),
                          "microshot report lists the functions of each");
    profile_average_runs(&before->profile);
    profile_average_runs(&after->profile);
    TRY(match_fractions(&before->profile, &after->profile));
    return match_fractions(&after->profile, &before->profile);
}

static void warn_of_unlike_modes(const struct graph *graph, struct cautions *cautions)
{
    uint32_t before = graph_event(graph, LAYER_BEFORE)->flags;
    uint32_t unlike = before ^ graph_event(graph, LAYER_AFTER)->flags;
    uint32_t mode = unlike & MSHOT_EVENT_NO_KERNEL ? MSHOT_EVENT_NO_KERNEL : MSHOT_EVENT_NO_USER;
    if (!(unlike & mode))
        return;
    AUTO_FREE char *cause = alloc_format("only one of the two includes %s mode (%s lacks it)",
                                         mode == MSHOT_EVENT_NO_KERNEL ? "kernel" : "user",
                                         before & mode ? "before" : "after");
    add_caution(cautions, cause, "record both as the same user, or both with -e EVENT:u");
}

static void warn_of_unlike_caches(const struct graph *graph, struct cautions *cautions)
{
    const char *before = graph_event(graph, LAYER_BEFORE)->model;
    const char *after = graph_event(graph, LAYER_AFTER)->model;
    if (before && after && strcmp(before, after) != 0)
        add_caution(cautions, "the two were simulated with different caches",
                    "to compare programs, record both with the same --sim-cache");
}

static struct error *regression_error(const struct comparison *comparison,
                                      const struct regression *regression, double limit)
{
    if (isinf(regression->percent))
        return error_new("what was selected is new, which is above any --fail-above");
    const char *measure = comparison->normalize  ? " points of share"
                          : regression->function ? "% of the total before"
                                                 : "%";
    bool is_exact = comparison->is_exact && !regression->function;
    return error_new("%s grew by %.1f%s, which is %s%s and above --fail-above %g",
                     regression->function ? regression->function->name : "the total",
                     regression->percent, measure, is_exact ? "exact" : "beyond ",
                     is_exact ? "" : change_text_noise(comparison), limit);
}

static struct error *ending_error(const struct comparison *comparison)
{
    size_t layer = comparison->bad_endings[LAYER_AFTER] ? LAYER_AFTER : LAYER_BEFORE;
    return error_hint(error_new("--fail-above cannot pass: in %s (%s), %s",
                                graph_profile(comparison->graph, layer)->sources.items[0].name,
                                layer == LAYER_AFTER ? "after" : "before",
                                comparison->bad_endings[layer]),
                      "a run that ends in another way may have done less work: record it again");
}

static struct error *write_words(const struct diff_options *options, struct output_file *file,
                                 bool table, const struct comparison *comparison,
                                 const struct regression *regression)
{
    if (options->json) {
        change_json_write(comparison, options->limit.value, regression, file->stream);
    } else {
        change_text_write_totals(comparison, file->stream);
        if (table)
            change_text_write_table(comparison,
                                    options->limit.given ? options->limit.value : DEFAULT_ROWS,
                                    message_use_color(file->stream), file->stream);
    }
    return output_file_commit(file);
}

static bool wants_picture(const struct diff_options *options, const char *output)
{
    return options->picture.format ||
           !(strcmp(output, "-") == 0 || text_ends_with(output, ".json") ||
             text_ends_with(output, ".txt"));
}

static struct error *check_sides(const struct diff_options *options,
                                 const struct option_list *paths)
{
    const struct selection_options *selection = &options->input.selection;
    const char *const *spans = options->spans;
    for (size_t layer = LAYER_BEFORE; layer <= LAYER_AFTER; layer++) {
        if (spans[layer] && (!strstr(spans[layer], "..") || strcmp(spans[layer], "..") == 0))
            return error_usage("a span is FROM..TO, such as 15:00..15:10 or 0..30s, not '%s'",
                               spans[layer]);
        if (spans[layer] && (selection->from || selection->to || selection->last.given))
            return error_usage("--before and --after take the place of --from, --to and --last");
    }
    if (paths->count == 2)
        return strcmp(paths->items[0], "-") == 0 && strcmp(paths->items[1], "-") == 0
                   ? error_usage("only one of BEFORE and AFTER can be standard input")
                   : NULL;
    if (paths->count != 1 || !spans[LAYER_BEFORE] || !spans[LAYER_AFTER])
        return error_usage("diff takes two files: BEFORE and AFTER; or one, with --before FROM..TO "
                           "and --after FROM..TO");
    struct stat status;
    if (strcmp(paths->items[0], "-") == 0 ||
        (stat(paths->items[0], &status) == 0 && S_ISFIFO(status.st_mode)))
        return error_usage("two spans cannot be read from a pipe: save it to a file first");
    return NULL;
}

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)status;
    struct diff_options *options = values;
    const struct option_list *paths = &arguments->operands;
    if (!paths->count && options->spans[LAYER_BEFORE])
        paths = &default_paths;
    TRY(check_sides(options, paths));
    double limit = INFINITY;
    if (options->fail_above)
        TRY(parse_percent(options->fail_above, &limit));

    const char *output = options->output ? options->output : "-";
    options->json |= text_ends_with(output, ".json");
    bool draws = wants_picture(options, output);
    AUTO_PICTURE_FILE struct picture_file file = {0};
    AUTO_OUTPUT_FILE struct output_file words = {0};
    if (draws)
        TRY(picture_file_open(&file, &options->picture, output, paths));
    /* When a picture goes to a file, the totals still go to standard output. */
    if (!draws || strcmp(output, "-") != 0)
        TRY(result_file_open(&words, draws ? "-" : output, paths));

    /* A page can be narrowed to one process or thread. */
    options->input.merging = (struct merge_options){
        TIME_UNUSED, .threads = draws && !file.is_svg ? THREADS_AS_FITS : THREADS_BY_NAME};
    AUTO_INPUT struct input before = {0};
    AUTO_INPUT struct input after = {0};
    TRY(load_sides(options, paths, &before, &after));

    AUTO_GRAPH struct graph graph = {0};
    graph_add_layer(&graph, &before.profile, &before.view);
    graph_add_layer(&graph, &after.profile, &after.view);
    graph_merge(&graph, GRAPH_OTHER_BUILD);
    AUTO_COMPARISON struct comparison comparison = {0};
    TRY(comparison_init(&comparison, &graph, options->normalize));
    CLEANUP(cautions_deinit) struct cautions cautions = {0};
    if (options->spans[LAYER_BEFORE] && options->spans[LAYER_AFTER] && !options->normalize)
        warn_of_unequal_spans(&before, &after, &cautions);
    warn_of_unlike_modes(&graph, &cautions);
    warn_of_unlike_caches(&graph, &cautions);

    struct regression regression;
    bool fails = comparison_find_regression(&comparison, limit, &regression);
    if (draws) {
        AUTO_BUFFER struct buffer selection = {0};
        selection_describe(&options->input.selection, &selection);
        file.picture.selection = buffer_text(&selection);
        file.picture.cautions = cautions.texts;
        file.picture.caution_count = cautions.count;
        file.picture.graph = &graph;
        file.picture.comparison = &comparison;
        TRY(picture_file_commit(&file));
    }
    if (words.stream)
        TRY(write_words(options, &words, !draws, &comparison, fails ? &regression : NULL));
    if (options->fail_above && comparison.noise.gains_are_false)
        return ending_error(&comparison);
    return fails ? regression_error(&comparison, &regression, limit) : NULL;
}

#define AT(member) offsetof(struct diff_options, member)

static const struct option_spec comparison_specs[] = {
    {'o', "output", OPTION_TEXT, AT(output), "FILE",
     "a differential flame graph (.html or .svg), or the table (.txt or .json)"},
    {0, "before", OPTION_TEXT, AT(spans[LAYER_BEFORE]), "FROM..TO",
     "the earlier span, in the times of --from: 15:00..15:10"},
    {0, "after", OPTION_TEXT, AT(spans[LAYER_AFTER]), "FROM..TO", "the later span"},
    {0, "normalize", OPTION_FLAG, AT(normalize), NULL,
     "compare shares, for runs of unequal length"},
    {0, "fail-above", OPTION_TEXT, AT(fail_above), "PERCENT",
     "exit with 1 on growth beyond noise and above this part of the total"},
    {'n', "limit", OPTION_COUNT, AT(limit), "N", "functions to list (default: 30; 0 lists all)"},
    {0, "json", OPTION_FLAG, AT(json), NULL, "print one JSON object"},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .summary = "Show what grew and shrank between two profiles",
    .usage = "[OPTIONS] BEFORE AFTER\n[OPTIONS] [FILE] --before FROM..TO --after FROM..TO",
    .details = "Compares absolute cost, so a program that got slower everywhere shows as slower.\n"
               "A change is marked only if noise does not explain it. For a machine whose speed\n"
               "varies, record each side several times (record -r 5), and the spread counts too.",
    .topic = TOPIC_READING,
    .options = (const struct option_group[]){{"Comparison", comparison_specs, 0},
                                             {"Picture", picture_option_specs, AT(picture)},
                                             INPUT_OPTION_GROUPS(AT(input)),
                                             {0}},
    .values_size = sizeof(struct diff_options),
    .run = run,
};
