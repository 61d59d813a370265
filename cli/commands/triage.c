/* microshot triage: groups the crashes in many dumps. */
#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "formats/dump/advice.h"
#include "formats/ring/reader.h"
#include "symbolizer/firmware/signature.h"
#include "viewer/triage/groups.h"

struct values {
    struct naming_options naming;
    bool json;
};

static const struct option_spec specs[] = {
    {0, "json", OPTION_FLAG, offsetof(struct values, json), NULL, "print the groups as JSON"},
    {0},
};

struct job {
    const struct values *values;
    struct symbolizer *symbolizer;
    struct elf_file *only_elf; /* if just one was named */
    struct triage triage;
    struct string_set seen; /* the crashes of the dump in hand */
    size_t readable;
};

static void job_deinit(struct job *job)
{
    symbolizer_free(job->symbolizer);
    elf_file_close(job->only_elf);
    triage_deinit(&job->triage);
    string_set_deinit(&job->seen);
}

static void leave_out(struct job *job, const char *path, const char *reason)
{
    AUTO_FREE char *line = alloc_format("%.*s", (int)strcspn(reason, "\n"), reason);
    triage_add_other(&job->triage, path, line);
    if (job->values->json)
        message("%s is in no group: %s", path, line);
}

static bool has_crash(const struct profile *profile)
{
    VEC_FOREACH(moment, &profile->moments)
        if (moment->type == MSHOT_RECORD_CRASH)
            return true;
    return false;
}

/* A board prints its crash at every boot, until it is cleared. */
static bool is_new(struct job *job, const struct profile *profile,
                   const struct profile_moment *crash, const struct dump_ring *ring)
{
    const struct profile_source *source = profile->sources.items;
    uint64_t marks[] = {ring->ring_id, source->run_number, crash->time_ns, crash->pc,
                        ring->is_made_up ? (uintptr_t)ring : 0};
    AUTO_BUFFER struct buffer key = {0};
    text_append_hex(&key, marks, sizeof marks);
    buffer_append_text(&key, source->run.device_id ? source->run.device_id : "");
    size_t known = job->seen.entries.count;
    string_set_add(&job->seen, key.data, key.size);
    return job->seen.entries.count > known;
}

static struct error *supply_elf(struct job *job, struct profile *profile)
{
    struct module_description *module =
        &profile->modules.items[profile->sources.items->first_module].description;
    if (module->build_id.size || module->file_bytes)
        return NULL;
    if (!job->only_elf)
        return error_new("it has no build ID, so give its firmware as the only --elf");
    *module = elf_file_describe(job->only_elf, job->only_elf->path);
    return NULL;
}

static struct error *take_crashes(struct job *job, const char *path, const struct dump *dump,
                                  const struct dump_ring *ring, struct profile *profile)
{
    if (!has_crash(profile))
        return NULL;
    if (profile->sources.items->first_module)
        TRY(supply_elf(job, profile));
    input_resolve_stacks(job->symbolizer, profile);
    VEC_FOREACH(crash, &profile->moments) {
        if (crash->type != MSHOT_RECORD_CRASH || !is_new(job, profile, crash, ring))
            continue;
        AUTO_FREE char *signature = firmware_signature(job->symbolizer, profile, crash,
                                                       ring->is_made_up && dump->form == DUMP_CORE);
        triage_add_crash(&job->triage, path, signature, profile, crash);
    }
    return NULL;
}

static struct error *read_run(const struct job *job, const struct ring_scan *scan,
                              struct ring_read_options options, struct profile *profile)
{
    profile_init(profile);
    profile->full_names = job->values->naming.full_names;
    return ring_read(profile, scan, &options);
}

/* Crashes before the one that is kept were cleared, and are in a recording of joined dumps. Those
 * after it are a reset loop's. */
static struct error *take_ring(struct job *job, const char *path, const struct dump *dump,
                               const struct dump_ring *ring, size_t *incomplete)
{
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    TRY(ring_scan_init(&scan, ring->bytes.data, ring->bytes.size));
    AUTO_PROFILE struct profile profile;
    TRY(read_run(job, &scan, (struct ring_read_options){.name = path}, &profile));
    const struct profile_source *source = profile.sources.items;
    if (!route_is_of_board(source->run.route))
        return error_new("it is of a Linux process, not of firmware");
    *incomplete += !has_crash(&profile) && (ring->missing_bytes || source->damaged_blocks);
    VEC_FOREACH(run, &source->runs) {
        if (!run->crashed || run->was_read || run->number > source->run_number)
            continue;
        AUTO_PROFILE struct profile earlier;
        TRY(read_run(job, &scan,
                     (struct ring_read_options){.name = path, .has_run = true, .run = run->number},
                     &earlier));
        TRY(take_crashes(job, path, dump, ring, &earlier));
    }
    return take_crashes(job, path, dump, ring, &profile);
}

static struct error *take_dump(struct job *job, const char *path, bool was_named)
{
    AUTO_CLOSE int fd = -1;
    TRY(file_open_regular(path, &fd));
    CLEANUP(dump_deinit) struct dump dump = {0};
    TRY(dump_read(&dump, fd));
    if (dump.form == DUMP_PROGRAM && !was_named)
        return NULL;
    if (!dump.rings.count)
        return dump_explain_failure(&dump, "it", NULL);
    job->readable++;
    string_set_deinit(&job->seen);
    job->seen = (struct string_set){0};
    size_t incomplete = dump.lost_dumps;
    struct error *error = NULL;
    VEC_FOREACH(ring, &dump.rings)
        error_keep_first(&error, take_ring(job, path, &dump, ring, &incomplete));
    if (!error && !job->seen.entries.count)
        return error_new("it holds no crash, or none that is intact");
    if (!error && incomplete)
        return error_new(
            "%zu damaged dump%s in it, which may have held a crash; its other crashes are counted",
            incomplete, incomplete == 1 ? "" : "s");
    return error;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static struct error *take_all(struct job *job, const char *path)
{
    FTS *tree =
        fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!tree)
        return error_from_errno(errno, "cannot read %s", path);
    for (FTSENT *entry; (entry = fts_read(tree));) {
        struct error *error = NULL;
        if (entry->fts_level && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_errno)
            error = error_from_errno(entry->fts_errno, "cannot read it");
        else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP && entry->fts_info != FTS_DC)
            error = take_dump(job, entry->fts_path, !entry->fts_level);
        if (error)
            leave_out(job, entry->fts_path, error->message);
        error_free(error);
    }
    fts_close(tree);
    return NULL;
}

static struct error *run(void *untyped, const struct arguments *arguments, int *status)
{
    const struct values *values = untyped;
    const struct option_list *paths = &arguments->operands;
    if (!paths->count)
        return error_usage("triage takes dumps and logs, or folders of them");
    TRY(input_check_naming(&values->naming));

    /* The ELF files may lie among the dumps. */
    AUTO_VEC VEC(const char *) folders = {0};
    for (size_t i = 0; i < values->naming.debug_dirs.count; i++)
        VEC_PUSH(&folders, values->naming.debug_dirs.items[i]);
    struct stat facts;
    for (size_t i = 0; i < paths->count; i++)
        if (stat(paths->items[i], &facts) == 0 && S_ISDIR(facts.st_mode))
            VEC_PUSH(&folders, paths->items[i]);
    struct naming_options naming = values->naming;
    naming.debug_dirs = (struct option_list){folders.items, folders.count};

    CLEANUP(job_deinit)
    struct job job = {values, .symbolizer = input_symbolizer(&naming, &message_notifier)};
    if (naming.elf_files.count == 1)
        TRY(elf_file_open(naming.elf_files.items[0], ELF_COPY, &job.only_elf));
    for (size_t i = 0; i < paths->count; i++)
        TRY(take_all(&job, paths->items[i]));
    (values->json ? triage_write_json : triage_write_text)(&job.triage, stdout);
    *status = job.readable ? EXIT_SUCCESS : EXIT_FAILURE;
    return NULL;
}

const struct command triage_command = {
    .name = "triage",
    .summary = "Group the crashes in many boards' dumps",
    .usage = "DUMP… [--elf FILE] [--debug-dir DIR] [--json]",
    .details =
        "A DUMP is anything that recover reads, or a folder of such. Each one's ELF is found\n"
        "by its build ID: in those folders, through the options, or in the cache. A dump\n"
        "that is bad or has no crash is listed. The status is 1 only if all are bad.",
    .topic = TOPIC_READING,
    .options =
        (const struct option_group[]){
            {"Output", specs, 0},
            {"Names", naming_option_specs, offsetof(struct values, naming)},
            {0},
        },
    .values_size = sizeof(struct values),
    .run = run,
};
