/* microshot list: the events of this machine, or of one counter driver. */
#include <fnmatch.h>
#include <jansson.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "cli/support/command.h"
#include "cli/support/messages.h"
#include "kernel-shim/linux/events/catalog.h"
#include "kernel-shim/linux/events/open.h"
#include "kernel-shim/linux/events/syntax/tracepoint.h"
#include "kernel-shim/registry.h"
#include "sampler/sim/simulation.h"

#define NAME_COLUMNS 36

struct list_options {
    const char *driver;
    bool drivers, all, json;
};

#define AT(member) offsetof(struct list_options, member)

static const struct option_spec specs[] = {
    {0, "driver", OPTION_TEXT, AT(driver), "NAME", "the events of one firmware counter driver"},
    {0, "drivers", OPTION_FLAG, AT(drivers), NULL, "the names of those drivers"},
    {0, "all", OPTION_FLAG, AT(all), NULL, "also the events that cannot be counted here"},
    {0, "json", OPTION_FLAG, AT(json), NULL, "write a list of {name, code, description}"},
    {0},
};

static const struct {
    const char *word, *title;
} sections[CATALOG_SECTIONS] = {
    [CATALOG_HARDWARE] = {"hardware", "Hardware events"},
    [CATALOG_CACHE] = {"cache", "Cache events"},
    [CATALOG_SOFTWARE] = {"software", "Software events"},
    [CATALOG_PMU] = {"pmu", "Events that the kernel names"},
    [CATALOG_VENDOR] = {"vendor", "Events that the CPU's vendor names"},
    [CATALOG_TRACEPOINT] = {"tracepoint", "Tracepoints"},
};

struct listing {
    const struct option_list *patterns;
    json_t *json;      /* or NULL for text */
    const char *title; /* of the section that was printed last */
    size_t count;
};

static bool is_wanted(const struct listing *listing, const char *kind, const char *name)
{
    for (size_t i = 0; i < listing->patterns->count; i++) {
        const char *pattern = listing->patterns->items[i];
        if (strcmp(pattern, kind) == 0 || strcasestr(name, pattern) ||
            fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return true;
    }
    return !listing->patterns->count;
}

static void begin_section(struct listing *listing, const char *title)
{
    if (title != listing->title)
        printf("%s%s:\n", listing->title ? "\n" : "", title);
    listing->title = title;
}

static json_t *add_json(struct listing *listing, const char *name, uint64_t code, const char *text)
{
    json_t *object =
        json_pack("{sssIss}", "name", name, "code", (json_int_t)code, "description", text);
    json_array_append_new(listing->json, object);
    return object;
}

static int widest_code(const struct mshot_pmu_names *names)
{
    int digits = 0;
    const struct mshot_pmu_named_event *event;
    for (size_t i = 0; (event = mshot_pmu_event_at(names, i)); i++)
        digits = MAX_OF(digits, snprintf(NULL, 0, "%llx", (unsigned long long)event->code));
    return digits;
}

static struct error *list_driver(struct listing *listing, const char *driver)
{
    const struct mshot_pmu_names *names;
    TRY(driver_registry_find(driver, &names));
    int digits = widest_code(names);
    const struct mshot_pmu_named_event *event;
    for (size_t i = 0; (event = mshot_pmu_event_at(names, i)); i++) {
        if (!is_wanted(listing, "", event->name))
            continue;
        listing->count++;
        if (listing->json) {
            add_json(listing, event->name, event->code, event->description);
            continue;
        }
        begin_section(listing, names->description);
        printf("  %-*s 0x%0*llx  %s\n", NAME_COLUMNS, event->name, digits,
               (unsigned long long)event->code, event->description);
    }
    return NULL;
}

static void list_drivers(struct listing *listing)
{
    for (const struct mshot_pmu_names *names; (names = driver_registry_at(listing->count));) {
        listing->count++;
        if (listing->json)
            json_array_append_new(listing->json, json_pack("{ssss}", "name", names->driver,
                                                           "description", names->description));
        else
            printf("%-14s %s\n", names->driver, names->description);
    }
}

static struct error *try_counting(const char *name)
{
    AUTO_EVENT_LIST struct event_list list = {0};
    TRY(event_list_parse(&list, name, NULL));
    struct event *event = list.events.items;
    return event_settle(event, &(struct event_use){.pid = event->machine_wide ? -1 : 0}, NULL);
}

static bool can_count(const char *name)
{
    struct error *error = try_counting(name);
    bool can = !error;
    error_free(error);
    return can;
}

/* Vendor names and tracepoints are too many to try, and opening a tracepoint is slow. */
static bool is_available(const struct catalog_entry *entry, bool has_pmu)
{
    if (entry->section == CATALOG_TRACEPOINT)
        return true;
    return entry->section == CATALOG_VENDOR ? has_pmu : can_count(entry->name);
}

static void add_entry(struct listing *listing, const struct catalog_entry *entry, bool available)
{
    listing->count++;
    if (listing->json) {
        json_t *object = add_json(listing, entry->name, entry->code, entry->description);
        json_object_set_new(object, "kind", json_string(sections[entry->section].word));
        json_object_set_new(object, "available", json_boolean(available));
        return;
    }
    begin_section(listing, sections[entry->section].title);
    AUTO_FREE char *names = entry->other_name
                                ? alloc_format("%s, %s", entry->name, entry->other_name)
                                : alloc_string(entry->name);
    if (entry->section == CATALOG_TRACEPOINT)
        printf("  %s\n", names);
    else
        printf("  %-*s %s%s\n", NAME_COLUMNS, names, available ? "" : "[not here] ",
               entry->description);
}

/* They have the names of real events, so a script sees them only if it asks for them. */
static void list_simulated(struct listing *listing, bool all)
{
    struct error *absence = simulation_check_tool();
    bool available = !absence;
    error_free(absence);
    for (enum sim_event code = 0; (available || all) && code < SIM_EVENTS; code++) {
        const struct sim_named_event *event = &sim_events[code];
        if (!is_wanted(listing, "sim", listing->json ? "" : event->name) ||
            (listing->json && !listing->patterns->count))
            continue;
        listing->count++;
        if (listing->json) {
            json_t *object = add_json(listing, event->name, code, event->description);
            json_object_set_new(object, "kind", json_string("sim"));
            json_object_set_new(object, "available", json_boolean(available));
            continue;
        }
        begin_section(listing, "Simulated events, with --via sim");
        printf("  %-*s %s%s\n", NAME_COLUMNS, event->name, available ? "" : "[not here] ",
               event->description);
    }
}

/* A script may give each name to stat, which cannot count this one, so it must ask for it. */
static void list_wall_clock(struct listing *listing)
{
    static const char description[] = "Every thread's time, whether it runs or waits";
    if (!is_wanted(listing, "wall", EVENT_WALL_CLOCK) ||
        (listing->json && !listing->patterns->count))
        return;
    listing->count++;
    if (listing->json) {
        json_t *object = add_json(listing, EVENT_WALL_CLOCK, 0, description);
        json_object_set_new(object, "kind", json_string("wall"));
        json_object_set_new(object, "available", json_true());
        return;
    }
    begin_section(listing, "For record, flame and top");
    printf("  %-*s %s\n", NAME_COLUMNS, EVENT_WALL_CLOCK, description);
}

static void print_other_forms(bool has_pmu)
{
    puts("\nOther forms:");
    if (has_pmu) {
        printf("  %-*s %s\n", NAME_COLUMNS, "rHEX", "A raw code from the CPU's manual");
        printf("  %-*s %s\n", NAME_COLUMNS, "PMU/TERM=VALUE,.../", "A code, field by field");
    }
    printf("  %-*s %s\n", NAME_COLUMNS, "mem:ADDRESS[/LENGTH][:rwx]",
           "Accesses to an address, or to a symbol by name");
    printf("  %-*s %s\n", NAME_COLUMNS, "EVENT:u, EVENT:k", "Only in user code, or in the kernel");
}

static void notice_absence(const char *what, struct error *error)
{
    if (error)
        message("%s are missing: %s\n  %s", what, error->message, error->hint);
    error_free(error);
}

static void list_machine(struct listing *listing, bool all)
{
    AUTO_EVENT_CATALOG struct event_catalog catalog;
    event_catalog_init(&catalog, &event_source_with_vendor_names);
    bool has_pmu = can_count("cycles");
    VEC_FOREACH(entry, &catalog.entries) {
        if (!is_wanted(listing, sections[entry->section].word, entry->name))
            continue;
        bool available = is_available(entry, has_pmu);
        if (available || all)
            add_entry(listing, entry, available);
    }
    list_wall_clock(listing);
    list_simulated(listing, all);
    if (listing->json || listing->patterns->count)
        return;
    print_other_forms(has_pmu);
    if (fflush(stdout) != 0)
        return; /* and errno still says why when the command ends */
    struct error *no_pmu = has_pmu ? NULL : try_counting("cycles");
    notice_absence("hardware events", error_hint(no_pmu, "see: microshot doctor"));
    notice_absence("tracepoints", tracepoint_check_access(NULL));
}

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)status;
    const struct list_options *options = values;
    struct listing listing = {.patterns = &arguments->operands,
                              .json = options->json ? json_array() : NULL};
    struct error *error = NULL;
    if (options->drivers)
        list_drivers(&listing);
    else if (options->driver)
        error = list_driver(&listing, options->driver);
    else
        list_machine(&listing, options->all);

    if (!error && listing.json) {
        json_dumpf(listing.json, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (!error && !listing.count && listing.patterns->count) {
        error = error_hint(error_new("no event here matches '%s'", listing.patterns->items[0]),
                           "microshot list --all shows every name that is known");
    }
    json_decref(listing.json);
    return error;
}

const struct command list_command = {
    .name = "list",
    .summary = "List the events that can be counted",
    .usage = "[OPTIONS] [PATTERN…]",
    .details = "A pattern is a part of a name, a glob, or one of hardware, cache, software, pmu,\n"
               "vendor, tracepoint and sim.",
    .topic = TOPIC_MACHINE,
    .options = (const struct option_group[]){{"Options", specs, 0}, {0}},
    .values_size = sizeof(struct list_options),
    .run = run,
};
