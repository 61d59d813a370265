/* microshot cache: shows or shrinks the build-ID cache. */
#include "formats/elf/cache.h"

#include "base/cleanup.h"
#include "base/units.h"
#include "cli/support/command.h"

static const struct option_spec specs[] = {
    {0, "prune", OPTION_SIZE, 0, "SIZE",
     "remove the files used longest ago, down to SIZE; 0 empties it"},
    {0},
};

static void print_amount(const char *label, struct cache_amount amount)
{
    printf("%-9s%s in %s file%s\n", label, units_size(amount.bytes).text,
           units_count(amount.files).text, amount.files == 1 ? "" : "s");
}

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)status;
    const struct option_number *prune = values;
    if (arguments->operands.count)
        return error_usage("unexpected '%s'", arguments->operands.items[0]);
    AUTO_FREE char *folder = build_cache_folder();
    if (!folder)
        return error_hint(error_new("there is no folder for a cache"),
                          "set HOME or XDG_CACHE_HOME to an absolute path");
    struct cache_survey survey;
    TRY(build_cache_prune(folder, prune->given ? prune->value : BUILD_CACHE_KEEP_ALL, &survey));
    printf("%-9s%s\n", "Folder", folder);
    if (prune->given)
        print_amount("Removed", survey.removed);
    print_amount("Holds", survey.kept);
    printf("%-9s%s (MICROSHOT_CACHE_SIZE)\n", "Limit", units_size(build_cache_capacity()).text);
    if (survey.kept.files)
        printf("%-9slast used %s\n", "Oldest", units_date(survey.oldest_use_ns).text);
    return NULL;
}

const struct command cache_command = {
    .name = "cache",
    .summary = "Show or shrink the cache of sampled binaries",
    .usage = "[--prune SIZE]",
    .details =
        "record keeps a copy of each sampled binary, so that a recording still has its names\n"
        "after an upgrade or a rebuild. microshot pack puts them in the recording for good.",
    .topic = TOPIC_MACHINE,
    .options = (const struct option_group[]){{"Options", specs, 0}, {0}},
    .values_size = sizeof(struct option_number),
    .run = run,
};
