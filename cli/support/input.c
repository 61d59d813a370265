/* The way from files to a named and filtered profile. */
#include "cli/support/input.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/signals.h"
#include "cli/support/messages.h"
#include "cli/support/selection.h"
#include "formats/import/pprof.h"
#include "formats/profile/precise.h"
#include "formats/profile/trust.h"
#include "formats/ring/reader.h"
#include "formats/text/folded.h"
#include "formats/text/reader.h"
#include "symbolizer/names/demangle.h"

#define NAMING(member) offsetof(struct naming_options, member)

const struct option_spec naming_option_specs[] = {
    {0, "debug-dir", OPTION_LIST, NAMING(debug_dirs), "DIR",
     "also look here for binaries and debug files"},
    {0, "sysroot", OPTION_TEXT, NAMING(sysroot), "DIR", "the root of the machine that recorded"},
    {0, "elf", OPTION_LIST, NAMING(elf_files), "FILE",
     "a binary or a firmware, matched by its build ID"},
    {0, "full-names", OPTION_FLAG, NAMING(full_names), NULL,
     "keep parameters and templates in C++ and Rust names"},
    {0},
};

const struct option_spec frame_option_specs[] = {
    {0, "no-inline", OPTION_FLAG, offsetof(struct input_options, no_inline), NULL,
     "leave inlined functions out"},
    {0, "threads", OPTION_FLAG, offsetof(struct input_options, threads), NULL,
     "put the thread's name after the process's"},
    {0},
};

const struct option_spec perf_reader_specs[] = {
    {'i', "input", OPTION_OPERAND, 0, "FILE", "the same as naming the file"},
    {0, "stdio", OPTION_IGNORED, 0, NULL, "changes nothing"},
    {0},
};

static struct symbolizer_options symbolizer_options_of(const struct naming_options *naming,
                                                       struct notifier *notifier)
{
    return (struct symbolizer_options){
        .debug_dirs = naming->debug_dirs.items,
        .debug_dir_count = naming->debug_dirs.count,
        .elf_files = naming->elf_files.items,
        .elf_file_count = naming->elf_files.count,
        .sysroot = naming->sysroot,
        .full_names = naming->full_names,
        .notifier = notifier,
    };
}

struct symbolizer *input_symbolizer(const struct naming_options *naming, struct notifier *notifier)
{
    struct symbolizer_options options = symbolizer_options_of(naming, notifier);
    return symbolizer_new(&options);
}

struct error *input_check_naming(const struct naming_options *naming)
{
    struct symbolizer_options options = symbolizer_options_of(naming, NULL);
    return symbolizer_check_options(&options);
}

struct error *input_check_options(const struct input_options *options)
{
    TRY(input_check_naming(&options->naming));
    return selection_check(&options->selection);
}

static bool begins_with_ring_magic(const struct buffer *bytes)
{
    const uint32_t magic = mshot_le32(MSHOT_MAGIC_RING);
    return bytes->size >= sizeof magic && memcmp(bytes->data, &magic, sizeof magic) == 0;
}

static struct error *read_ring(struct profile *profile, const char *name,
                               const struct ring_scan *scan, const struct input_options *options,
                               unsigned flags)
{
    if (!scan->blocks.count && (scan->total_blocks || scan->bad_blocks || !scan->closed))
        return error_hint(
            error_new("cannot read %s: it is cut or damaged, and no block of it is intact", name),
            "copy it again, or record again");
    if (scan->has_other_rings)
        message("%s holds several recordings, and only the first is read\n"
                "  to merge them, name each file by itself",
                name);
    CLEANUP(selection_deinit) struct selection selection = {0};
    TRY(selection_parse(&options->selection, &selection));
    TRY(ring_read(profile, scan,
                  &(struct ring_read_options){.name = name,
                                              .has_run = options->selection.run.given,
                                              .run = (uint32_t)options->selection.run.value,
                                              .selection = selection,
                                              .merging = options->merging,
                                              .wants_calendar = flags & INPUT_ONE_CALENDAR,
                                              .notifier = &message_notifier}));
    if (VEC_LAST(&profile->sources).lost_thread_ids)
        message("%s has so many threads that those of one name are shown as one\n"
                "  to tell them apart, choose a part of it with --from, --to or --pid",
                name);
    return selection_check_source(&selection, profile);
}

struct error *input_read_bytes(const char *path, const struct naming_options *naming,
                               struct buffer *bytes)
{
    struct symbolizer_options finding = symbolizer_options_of(naming, &message_notifier);
    CLEANUP(input_bytes_deinit) struct input_bytes input;
    TRY(input_bytes_init(&input, path, &finding));
    *bytes = input.bytes;
    input.bytes = (struct buffer){0};
    return input.fd < 0 ? NULL : ring_read_fd(input.fd, input_name(path), bytes);
}

static struct error *read_file(struct profile *profile, const char *path,
                               const struct input_options *options, unsigned flags)
{
    const char *name = input_name(path);
    struct symbolizer_options finding = symbolizer_options_of(&options->naming, &message_notifier);
    CLEANUP(input_bytes_deinit) struct input_bytes input;
    TRY(input_bytes_init(&input, path, &finding));
    const struct buffer *bytes = &input.bytes;
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    struct error *scan_error = input.fd < 0 ? ring_scan_init(&scan, bytes->data, bytes->size)
                                            : ring_scan_live_file(&scan, input.fd);
    /* A recording whose header is damaged is still known by its blocks. */
    if (input.fd >= 0 || scan.blocks.count || begins_with_ring_magic(bytes)) {
        TRY(error_wrap(scan_error, "cannot read %s", name));
        TRY(read_ring(profile, name, &scan, options, flags));
        VEC_LAST(&profile->sources).foreign_format = input.was_perf_data ? "perf.data" : NULL;
    } else {
        error_free(scan_error);
        size_t first_sample = profile->samples.count;
        TRY((pprof_detect(bytes) ? pprof_read : text_read_profile)(
            profile, name, bytes, name_demangle, &message_notifier));
        TRY(selection_apply_to_source(&options->selection, profile, first_sample));
    }
    VEC_LAST(&profile->sources).file_bytes = input.size;
    return NULL;
}

void input_resolve_stacks(struct symbolizer *symbolizer, struct profile *profile)
{
    symbolizer_unwind_firmware(symbolizer, profile);
    symbolizer_name_profile(symbolizer, profile);
    profile_apply_precise_pcs(profile);
}

static void name_profile(struct input *input, const struct naming_options *naming)
{
    bool any_recording = false;
    VEC_FOREACH(source, &input->profile.sources)
        any_recording |= source->format_version != 0;
    bool lacks_names = false; /* as a pprof file may */
    for (size_t i = 1; i < input->profile.locations.count; i++)
        lacks_names |= !input->profile.locations.items[i].line_count;
    if (!any_recording && !lacks_names)
        return;
    input->symbolizer = input_symbolizer(naming, &message_notifier);
    input_resolve_stacks(input->symbolizer, &input->profile);
    symbolizer_check_named_files(input->symbolizer, &input->profile);
}

/* The symbolizer has already reported missing names. A few truncated stacks need no warning, since
 * each is marked in the output. */
static void warn_of_losses(const struct input *input)
{
    enum {
        NOTABLE_ONE_IN = 100
    };
    const char *model = trust_model(&input->profile, input->view.event);
    if (model)
        message("these samples were simulated with %s", model);
    struct trust trust = trust_measure(&input->profile, input->view.event);
    trust.unnamed = 0;
    if (trust.truncated * NOTABLE_ONE_IN < trust.samples || input->profile.counts_are_weights)
        trust.truncated = 0;
    AUTO_BUFFER struct buffer text = {0};
    if (trust_describe(&trust, &text))
        message("%s", buffer_text(&text));
}

static bool crashed_before_sampling(const struct profile *profile)
{
    VEC_FOREACH(source, &profile->sources)
        if (source->samples)
            return false;
    VEC_FOREACH(moment, &profile->moments)
        if (moment->type == MSHOT_RECORD_CRASH ||
            (moment->type == MSHOT_RECORD_EXIT && signal_is_crash(moment->signal)))
            return true;
    return false;
}

static struct error *no_samples(const struct profile *profile)
{
    uint64_t read = 0;
    VEC_FOREACH(source, &profile->sources)
        read += source->samples;
    const char *name = profile->sources.count == 1 ? profile->sources.items[0].name : "the input";
    const struct profile_source *only = profile->sources.items;
    if (read && profile->sources.count == 1 && only->zero_unix_ns &&
        (only->span.from_ns || only->span.to_ns || only->is_one_span || only->has_unread_blocks))
        return error_hint(
            error_new("no samples in %s match the selection", name),
            "it runs from %s to %s; microshot report --by time shows when it was busy",
            units_date(only->zero_unix_ns + only->extent.from_ns).text,
            units_date(only->zero_unix_ns + only->extent.to_ns).text);
    if (read)
        return error_hint(error_new("no samples in %s match the selection", name),
                          "microshot info shows its events, threads and span of time");
    if (crashed_before_sampling(profile))
        return error_hint(error_new("%s holds no samples", name),
                          "it has a crash, which microshot info and microshot flame show");
    return error_hint(error_new("%s holds no samples", name), "%s",
                      profile->counts_are_weights
                          ? "a folded line is: outer;inner COUNT"
                          : "the program hardly ran: give it more work, or sample faster with -F");
}

struct error *input_load(struct input *input, const struct input_options *options,
                         const char *const *paths, size_t count, unsigned flags)
{
    struct profile *profile = &input->profile;
    *input = (struct input){.view = {.no_inline = options->no_inline, .threads = options->threads}};
    profile_init(profile);
    profile->full_names = options->naming.full_names;
    profile->keeps_both_names = input->view.tells_functions_apart = flags & INPUT_BOTH_NAMES;
    TRY(input_check_options(options));
    stack_rules_init(&input->rules, &options->selection);
    /* Sums by thread have no stacks to match, and must hold all the samples. */
    struct input_options reading = *options;
    if (reading.merging.threads == THREADS_SUMMED &&
        (count > 1 || options->selection.focus || options->selection.ignore))
        reading.merging.threads = THREADS_EACH;
    AUTO_VEC VEC(size_t) first_samples = {0};
    for (size_t i = 0; i < MAX_OF(count, 1); i++) {
        VEC_PUSH(&first_samples, profile->samples.count);
        TRY(read_file(profile, count ? paths[i] : DEFAULT_RECORDING, &reading, flags));
    }
    if (flags & INPUT_ONE_CALENDAR)
        profile_join_calendars(profile, first_samples.items);

    enum event_use use = flags & INPUT_COUNT_EVENTS ? EVENTS_COUNT_ALL
                         : flags & INPUT_ALL_EVENTS ? EVENTS_SHOW_CHOSEN
                                                    : EVENTS_SHOW_ONE;
    TRY(selection_choose_event(&options->selection, profile, use, &input->view.event));
    if (profile->counts_are_weights)
        input->view.event = folded_unify(profile, input->view.event);
    uint32_t shown = flags & INPUT_ALL_EVENTS ? TRUST_ALL_EVENTS : input->view.event;
    if (flags & INPUT_ALLOW_CRASH && crashed_before_sampling(profile))
        flags |= INPUT_ALLOW_EMPTY;
    name_profile(input, &options->naming);
    if (!(flags & INPUT_DEFER_RULES)) {
        stack_rules_warn_of_slips(&input->rules, profile);
        stack_rules_apply(&input->rules, profile, &input->view);
    }

    if (!(flags & INPUT_QUIET))
        warn_of_losses(input);
    return flags & INPUT_ALLOW_EMPTY || trust_measure(profile, shown).samples ? NULL
                                                                              : no_samples(profile);
}

void input_deinit(struct input *input)
{
    stack_rules_deinit(&input->rules);
    symbolizer_free(input->symbolizer);
    profile_deinit(&input->profile);
}
