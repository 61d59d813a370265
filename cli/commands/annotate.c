/* microshot annotate: one function's source lines and instructions, with their samples. */
#include "base/text.h"
#include "cli/output/result_file.h"
#include "cli/support/code.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "viewer/terminal/annotate/listing.h"

struct values {
    struct option_list source_maps;
    const char *output;
    bool no_source, no_asm, no_jumps, intel, all;
    struct input_options input;
};

#define AT(member) offsetof(struct values, member)

static const struct option_spec specs[] = {
    {0, "source-map", OPTION_LIST, AT(source_maps), "OLD=NEW",
     "sources that were built under OLD are now under NEW"},
    {0, "no-source", OPTION_FLAG, AT(no_source), NULL, "show only the instructions"},
    {0, "no-asm", OPTION_FLAG, AT(no_asm), NULL, "show only the source"},
    {0, "no-jumps", OPTION_FLAG, AT(no_jumps), NULL, "draw no arrows for the jumps"},
    {0, "intel", OPTION_FLAG, AT(intel), NULL, "use Intel's syntax for x86, not AT&T's"},
    {0, "all", OPTION_FLAG, AT(all), NULL, "all of a long function, not only around its samples"},
    {'o', "output", OPTION_TEXT, AT(output), "FILE", "write here, not to standard output"},
    {0},
};

static void add_code(struct annotation *annotation, struct symbolizer *symbolizer, bool intel)
{
    struct profile *profile = annotation->profile;
    const struct profile_module *module =
        &profile->modules.items[profile->functions.items[annotation->function].module];
    bool has_all = code_add_to_annotation(annotation, symbolizer, intel);
    if (symbolizer)
        symbolizer_name_profile(symbolizer, profile);
    if (!has_all)
        message("the code of %s is not at hand, so only its sampled addresses are shown%s",
                module->description.path,
                symbolizer && module->description.kind <= MSHOT_MODULE_LIBRARY
                    ? "\n  give the binary with --elf FILE or --debug-dir DIR"
                    : "");
    if (annotation->undecoded)
        message("this Capstone cannot decode the architecture, so instructions are shown as bytes");
}

static struct error *annotate(const struct values *values, struct input *input, const char *name,
                              struct sources *sources, FILE *out)
{
    AUTO_VEC function_list functions = {0};
    TRY(annotation_find_functions(&input->profile, name, &functions));
    struct listing_options options = {.source = !values->no_source,
                                      .instructions = !values->no_asm,
                                      .jumps = !values->no_jumps,
                                      .everything = values->all,
                                      .color = message_use_color(out),
                                      .sources = sources,
                                      .notifier = &message_notifier};
    VEC_FOREACH(function, &functions) {
        const struct profile_function *found = &input->profile.functions.items[*function];
        if (!found->module)
            return error_hint(error_new("the input has no addresses in %s", found->name),
                              "annotate a recording: folded text holds only names");
        AUTO_ANNOTATION struct annotation annotation;
        annotation_init(&annotation, &input->profile, *function);
        add_code(&annotation, input->symbolizer, values->intel);
        AUTO_BUFFER struct buffer text = {0};
        listing_write(&annotation, &options, &text);
        fprintf(out, "%s%s", function == functions.items ? "" : "\n", buffer_text(&text));
    }
    return NULL;
}

static struct error *run(void *untyped, const struct arguments *arguments, int *status)
{
    (void)status;
    struct values *values = untyped;
    const struct option_list *operands = &arguments->operands;
    const char *function = operands->count ? operands->items[operands->count - 1] : "";
    if (!*function || text_ends_with(function, ".mshot") || input_is_perf_data(function))
        return error_usage("name the function to annotate");
    if (values->no_source && values->no_asm)
        return error_usage("--no-source with --no-asm leaves nothing to show");
    CLEANUP(sources_deinit)
    struct sources sources = {.mappings = values->source_maps.items,
                              .mapping_count = values->source_maps.count};
    TRY(sources_check_mappings(&sources));

    AUTO_INPUT struct input input = {0};
    values->input.merging.time = TIME_UNUSED;
    TRY(input_load(&input, &values->input, operands->items, operands->count - 1, INPUT_ALL_EVENTS));
    AUTO_OUTPUT_FILE struct output_file out = {0};
    TRY(result_file_open(&out, values->output, &arguments->operands));
    TRY(annotate(values, &input, function, &sources, out.stream));
    return output_file_commit(&out);
}

const struct command annotate_command = {
    .name = "annotate",
    .summary = "Show a function's source and instructions with their samples",
    .usage = "[OPTIONS] [FILE…] FUNCTION",
    .details =
        "FUNCTION is a name as report shows it, or a part of only one. It may be a function\n"
        "that was inlined. The default file is " DEFAULT_RECORDING ".",
    .topic = TOPIC_READING,
    .options =
        (const struct option_group[]){{"Options", specs, 0}, INPUT_OPTION_GROUPS(AT(input)), {0}},
    .values_size = sizeof(struct values),
    .run = run,
};
